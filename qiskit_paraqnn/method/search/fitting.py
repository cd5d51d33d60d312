"""Train rivals on the self-consistent loss, and weigh each against every drift."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import priors
from ..evidence import gram_of, log_evidence
from ..problem import Problem
from ..rivals import Rivals
from ..truth import tones_of


@dataclass(frozen=True, eq=False)
class Fit:
    """Rivals of one form at their best parameters. Arrays have the axes `(drifts, rivals)`.

    Attributes:
        grams: With the prior; see `evidence`.
        log_weights: The log of prior times evidence.
        variances: The expected square of the factor on the noise.
    """

    problem: Problem
    rivals: Rivals
    grams: np.ndarray
    log_weights: np.ndarray
    variances: np.ndarray

    @cached_property
    def scores(self) -> np.ndarray:
        """The log weight of each rival, over all drifts."""
        peaks = self.log_weights.max(0)
        return peaks + np.log(np.exp(self.log_weights - peaks).sum(0))

    @cached_property
    def total(self) -> float:
        return float(np.logaddexp.reduce(self.scores))

    @cached_property
    def drift(self) -> int:
        """The likeliest drift."""
        return int(np.exp(self.log_weights - self.total).sum(1).argmax())

    def best(self, count: int = 1, margin: float = math.inf) -> Rivals:
        """Return the likeliest rivals, within a margin of the first."""
        if count == 1:
            return self.rivals.take(self.scores.argmax(0, keepdims=True))
        rows = (-self.scores).argsort(kind="stable")[:count]
        return self.rivals.take(rows[self.scores[rows] >= self.scores[rows[0]] - margin])

    def take(self, rows: np.ndarray) -> Fit:
        arrays = (each[:, rows] for each in (self.grams, self.log_weights, self.variances))
        return Fit(self.problem, self.rivals.take(rows), *arrays)


def fit(rivals: Rivals, problem: Problem, *, solve_sizes: bool = True) -> Fit:
    """Take Gauss-Newton steps until the rest of the way is as good as linear.

    Args:
        solve_sizes: Whether to solve for the linear parameters first, as a rough start needs.
    """
    room = max(priors.MOST_NUMBERS // (problem.root.size * (rivals.size + 1)), 1)
    if len(rivals) > room:
        halves = np.array_split(np.arange(len(rivals)), 2)
        one, other = (fit(rivals.take(rows), problem, solve_sizes=solve_sizes) for rows in halves)
        pairs = zip(*((f.grams, f.log_weights, f.variances) for f in (one, other)), strict=True)
        arrays = (np.concatenate(pair, axis=1) for pair in pairs)
        return Fit(problem, one.rivals.joined(other.rivals), *arrays)

    solve_sizes = solve_sizes and not rivals.form.fold
    rivals, columns, gram, unreached = _descend(rivals, problem, solve_sizes)
    steady = gram_of(columns, rivals.offsets) if problem.drift else gram
    grams = steady - problem.drifts.absorbed(columns)
    evidence, variances = log_evidence(grams, problem.scale, problem.drifts.floors[:, None])
    # A gain that the steps could not realize is no evidence.
    weights = evidence + _log_prior(rivals, problem) - unreached / variances / 2
    weights += problem.drifts.log_priors[:, None] + problem.constant
    return Fit(problem, rivals, grams, weights, variances)


def stepped(rivals: Rivals, problem: Problem, columns: np.ndarray) -> Rivals:
    """Take one step, from columns like those of `truth.evaluate`."""
    steps = _newton(_gram(rivals, problem, columns))[0]
    return rivals.moved(_bounded(rivals, rivals.widths * steps))


def with_sizes(rivals: Rivals, problem: Problem) -> Rivals:
    """Solve for the linear parameters."""
    return rivals.moved(_size_steps(rivals, _linearized(rivals, problem)[1]))


def promised_gain(rivals: Rivals, problem: Problem) -> float:
    """Return by how much one step would lower the chi-squared of the rival that gains most."""
    return float(_newton(_linearized(rivals, problem)[1])[1].max())


def promising(rivals: Rivals, problem: Problem) -> Rivals:
    """Take one step, and keep the rivals that it promises to bring near the best."""
    gram = _linearized(rivals, problem)[1]
    steps, gain = _newton(gram)
    goal = gram[:, -1, -1] - gain
    rows = np.flatnonzero(goal < goal.min() + priors.HOPELESS * _unit(goal.min(), problem))
    rivals = rivals.take(rows)
    return rivals.moved(_bounded(rivals, rivals.widths * steps[rows]))


def _descend(
    rivals: Rivals, problem: Problem, solve_sizes: bool
) -> tuple[Rivals, np.ndarray, np.ndarray, np.ndarray]:
    """Return the rivals moved, their whitened columns and grams, and the gain still promised."""
    linear = np.array(rivals.form.linear)
    columns, gram = _linearized(rivals, problem)
    if solve_sizes:
        change = _size_steps(rivals, gram)
        moved, size = (np.abs(each[:, linear[1:]]).sum(1) for each in (change, rivals.values))
        # The other derivatives scale with the sizes, so a lone part may change a little.
        if len(rivals.form.parts) > 1 or (moved > priors.SETTLED_SIZE * size).any():
            rivals = rivals.moved(change)
            columns, gram = _linearized(rivals, problem)
    # A copy, since the steps are written into it.
    rivals = rivals.moved(0)
    loss, stride = gram[:, -1, -1].copy(), np.ones(len(rivals))
    for _ in range(priors.MOST_STEPS):
        steps, gain = _newton(gram)
        goal = gram[:, -1, -1] - gain
        unit = _unit(least := goal.min(), problem)
        # The further behind a rival will end, the less its exact place matters.
        enough = priors.LAGGING * goal + (unit * priors.CONVERGED - priors.LAGGING * least)
        rows = (gain * stride > enough).nonzero()[0]
        if rows.size and len(rivals) > 1:
            hope = (loss - priors.HOPE * (loss - goal))[rows]
            rows = rows[hope < loss.min() + unit * priors.HOPELESS]
        if not rows.size:
            break
        trial = rivals.take(rows)
        trial.values[...] += _bounded(trial, stride[rows, None] * trial.widths * steps[rows])
        trial_columns, trial_gram = _linearized(trial, problem)
        # Along a curved valley, a good step looks bad until the sizes have followed.
        trial_loss = trial_gram[:, -1, -1] - _newton(trial_gram, linear)[1]
        is_better = trial_loss < loss[rows]
        stride[rows] = np.where(is_better, np.minimum(2 * stride[rows], 1), stride[rows] / 4)
        rows = rows[is_better]
        rivals.values[rows], loss[rows] = trial.values[is_better], trial_loss[is_better]
        columns[rows], gram[rows] = trial_columns[is_better], trial_gram[is_better]
    else:
        gain = _newton(gram)[1]
    promised = loss - (gram[:, -1, -1] - gain)
    return rivals, columns, gram, np.maximum(promised - enough, 0)


def _size_steps(rivals: Rivals, gram: np.ndarray) -> np.ndarray:
    linear, steps = np.array(rivals.form.linear), np.zeros(rivals.values.shape)
    steps[:, linear] = _newton(gram, linear)[0]
    return rivals.widths * steps


def _unit(least_loss: float, problem: Problem) -> float:
    """Misfit that no rival explains is noise, so losses are counted in units of it."""
    return max(least_loss / problem.root.size, 1)


def _linearized(rivals: Rivals, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    columns = rivals.evaluate(problem.network, problem.points)
    return columns, _gram(rivals, problem, columns)


def _gram(rivals: Rivals, problem: Problem, columns: np.ndarray) -> np.ndarray:
    """Whiten columns in place, and return their gram with the prior."""
    problem.whiten(columns)[:, :-1] *= rivals.widths[..., None]
    return problem.gram(columns, rivals.offsets)


def _newton(gram: np.ndarray, among: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Return the best step in some or all parameters, and by how much it lowers the loss."""
    if among is None:
        curvature, slope = gram[:, :-1, :-1], gram[:, :-1, -1:]
    else:
        curvature, slope = gram[:, among[:, None], among], gram[:, among, -1:]
    steps = np.linalg.solve(curvature, slope)[..., 0]
    return steps, np.vecdot(steps, slope[..., 0])


def _bounded(rivals: Rivals, steps: np.ndarray) -> np.ndarray:
    """Shorten steps that would change a decay time too much, or take a switch past another."""
    times = [part.log_time for part in rivals.form.parts]
    excess = np.abs(steps[:, times]).max(1, initial=0) / priors.LONGEST_STEP
    if switches := rivals.form.switches:
        gaps = np.diff(rivals.values[:, switches], prepend=0, append=1)
        closing = -np.diff(steps[:, switches], prepend=0, append=0)
        excess = np.maximum(excess, (2 * closing / np.maximum(gaps, 1e-9)).max(1))
    return steps / np.maximum(excess, 1)[:, None]


def _log_prior(rivals: Rivals, problem: Problem) -> np.ndarray:
    """Add the odds of each rival's shape, and of its fringes starting at an extremum or not."""
    if not rivals.form.parts:
        return rivals.log_odds
    network, main = problem.network, rivals.form.parts[0]
    log_odds = rivals.log_odds + network.shape_log_odds(problem.sweep.trace.kind)[rivals.shapes]
    if main.sine is None:
        return log_odds
    if tick := problem.sweep.tick:
        # A fit that has strayed past the Nyquist limit only repeats one within it.
        tones = tones_of([main], rivals.values)[0]
        highest = max(math.pi / tick, problem.sweep.band(main.segment)[1])
        log_odds = log_odds - priors.HOPELESS * (np.abs(tones) > highest + math.pi).any(0)
    extremum = network.log_odds(priors.Feature.EXTREMUM)
    return log_odds + extremum * rivals.starts_at_extremum - np.logaddexp(0, extremum)
