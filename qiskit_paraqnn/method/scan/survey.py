"""A first look at every trace on a grid of decay times or frequencies, from which the fit starts.

On the grid a curve is linear in its level and its sizes. Those get a Gaussian prior that is learned
from the scan, so that half a fringe is read with the contrast of the traces next to it.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d
from scipy.special import logsumexp

from ...errors import InputError
from ..priors import LEAST_VARIANCE, VISIBLE_TIMES
from . import priors
from .chain import Chain, smooth
from .stack import Stack

MOST_WORK = 1e9
"""Distinct points times frequencies. It takes about a minute."""

# The share of the prior that is spread over the whole grid, for a value that no other trace has.
_ANYWHERE = 0.02
# Keeps the learned prior of the sizes from closing on one point.
_LEAST_SPREAD = 0.01
# Enough to choose among envelopes.
_FEW_TRACES = 24
# A grid of more frequencies than this ends at this multiple of the highest that a sample shows.
_MANY_FREQUENCIES, _HEADROOM = 1000, 2.0
# Mirror images are sought in this many points, and are alike to this degree.
_MIRROR_POINTS, _MIRRORED = 200, 0.98


@dataclass(frozen=True, eq=False)
class Survey:
    """What a first look shows.

    Attributes:
        channels: A guess for each trace that heeds its neighbours, shape `(traces, 4 or 6)`.
        alone: The best value of the tracked channel for each trace by itself.
        doubt: The probability that a trace has quite another frequency.
        noise: The variance of a point of weight one.
        reach: The largest value on the grid.
        log_evidence: Of the traces that it learned from.
    """

    channels: np.ndarray
    alone: np.ndarray
    doubt: np.ndarray
    noise: float
    reach: float
    log_evidence: float


class _Belief(NamedTuple):
    mean: np.ndarray
    covariance: np.ndarray
    noise: float


class _Projections:
    """Traces against the curves of a grid: of log decay times, or of frequencies under one."""

    def __init__(self, stack: Stack, grid: np.ndarray, log_time: float | None) -> None:
        self.stack, self.layout = stack, _layouts(stack)
        size = 2 if log_time is None else 3
        self.gram = np.empty((self.layout.max() + 1, grid.size, size, size))
        self.overlap = np.empty((len(stack), grid.size, size))
        weighted = stack.weights * stack.values
        for layout, first in enumerate(np.unique(self.layout, return_index=True)[1]):
            x, sign = stack.x[first], stack.polarity[first]
            basis = np.ones((grid.size, size, x.size))
            if log_time is None:
                basis[:, 1] = sign * np.exp(-x * np.exp(-grid[:, None]))
            else:
                cosine, sine = _cosine_and_sine(grid, x, stack.phase[first])
                height = sign * np.exp(-x * math.exp(-log_time))
                basis[:, 1], basis[:, 2] = height * cosine, -height * sine
            self.gram[layout] = (basis * stack.weights[first]) @ basis.mT
            rows = self.layout == layout
            overlap = weighted[rows] @ basis.reshape(-1, x.size).T
            self.overlap[rows] = overlap.reshape(-1, grid.size, size)
        self.power = (weighted * stack.values).sum(1)

    def given(self, belief: _Belief) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the log likelihood on the grid, and there the sizes and their covariance."""
        precision = np.linalg.inv(belief.covariance)
        information = self.gram / belief.noise + precision
        spread = np.linalg.inv(information)
        pull = self.overlap / belief.noise + precision @ belief.mean
        if len(spread) == 1:
            sizes = (pull.swapaxes(0, 1) @ spread[0]).swapaxes(0, 1)
        else:
            sizes = np.einsum("kgi,kgij->kgj", pull, spread[self.layout])
        volume = np.linalg.slogdet(information)[1] + np.linalg.slogdet(belief.covariance)[1]
        own = self.power / belief.noise + self.stack.counts * math.log(belief.noise)
        cost = volume[self.layout] + own[:, None] + belief.mean @ precision @ belief.mean
        return (np.einsum("kgi,kgi->kg", pull, sizes) - cost) / 2, sizes, spread

    def vague(self) -> _Belief:
        """Return a belief that knows only the noise, from what the best curves leave."""
        size, stack = self.gram.shape[-1], self.stack
        belief = _Belief(np.eye(size)[0] / 2, np.eye(size) / 2, 1e-3 * stack.weights.max())
        left = self.power - np.einsum("kgi,kgi->kg", self.overlap, self.given(belief)[1]).max(1)
        noise = np.median(left / np.maximum(stack.counts - size - 1, 1))
        return belief._replace(noise=max(float(noise), LEAST_VARIANCE))

    def learned(self, rounds: int) -> tuple[_Belief, np.ndarray, float]:
        """Return the belief and the odds on the grid that suit these traces, and their evidence."""
        belief, odds = self.vague(), np.full(self.gram.shape[1], 1 / self.gram.shape[1])
        rows, evidence = np.arange(len(self.stack)), -math.inf
        for _ in range(rounds):
            log_likelihood, sizes, spread = self.given(belief)
            scores = log_likelihood + np.log(odds)
            totals = logsumexp(scores, axis=1, keepdims=True)
            chances, evidence = np.exp(scores - totals), float(totals.sum())
            best = scores.argmax(1)
            own, doubt, gram = (
                sizes[rows, best],
                spread[self.layout, best],
                self.gram[self.layout, best],
            )
            left = self.power - 2 * (own * self.overlap[rows, best]).sum(1)
            left += np.einsum("kij,kij->k", gram, doubt + own[:, None] * own[..., None])
            covariance = np.cov(own.T) + doubt.mean(0) + _LEAST_SPREAD**2 * np.eye(own.shape[1])
            noise = max(float(left.sum() / (self.stack.counts - 1).sum()), LEAST_VARIANCE)
            belief = _Belief(own.mean(0), covariance, noise)
            odds = (1 - _ANYWHERE) * gaussian_filter1d(chances.mean(0), 1.0) + _ANYWHERE / odds.size
        return belief, odds, evidence


def survey(stack: Stack, *, fringes: bool) -> Survey:
    """Find roughly where each trace's decay time lies, or its frequency."""
    picked = np.linspace(0, len(stack) - 1, min(len(stack), priors.SURVEYED_TRACES)).astype(int)
    sample = stack[picked]
    step = _finest_step(sample)
    grid, log_time = np.arange(math.log(step / 4), math.log(4), priors.TIME_STEP), None
    if fringes:
        grid, log_time = _frequencies(stack, sample, step)
    belief, odds, evidence = _Projections(sample, grid, log_time).learned(priors.SURVEY_ROUNDS)

    chunks = list(stack.chunks(grid.size))
    log_likelihood = np.concatenate(
        [_Projections(stack[rows], grid, log_time).given(belief)[0] for rows in chunks]
    )
    chain = Chain(np.full(grid.size, priors.SURVEY_RATE), odds)
    chances = smooth(chain, log_likelihood, stack.gaps).chances
    best, sizes = chances.argmax(1), []
    for rows in chunks:
        used, own = np.unique(best[rows], return_inverse=True)
        found = _Projections(stack[rows], grid[used], log_time).given(belief)[1]
        sizes.append(found[np.arange(own.size), own])
    level, cosine, *sine = np.concatenate(sizes).T

    channels, doubt = [level, cosine, 0 * level, grid[best]], np.zeros(len(stack))
    if log_time is not None:
        # The sign goes with the gain, since a reader may have turned some traces over.
        size = cosine + 1j * sine[0]
        axis = np.angle((size**2).sum()) / 2
        phase = axis + np.angle((size * np.exp(-1j * axis)) ** 2) / 2
        gain = (size * np.exp(-1j * phase)).real
        channels = [level, gain, 0 * level, np.full(len(stack), log_time), grid[best], phase]
        is_far = np.abs(grid - grid[best, None]) * duration(log_time) > priors.SAME_FRINGES
        doubt = (chances * is_far).sum(1)
    alone = grid[(log_likelihood + np.log(odds)).argmax(1)]
    return Survey(np.stack(channels, 1), alone, doubt, belief.noise, float(grid[-1]), evidence)


def duration(log_time: float) -> float:
    """Return the time, in sweeps, over which a signal's frequency is in effect measured."""
    return min(1.0, VISIBLE_TIMES * math.exp(min(log_time, 0.0)))


def _frequencies(stack: Stack, sample: Stack, step: float) -> tuple[np.ndarray, float]:
    """Return a grid up to the Nyquist frequency, and the log decay time that suits most traces."""

    def grid(log_time: float) -> np.ndarray:
        spacing = max(priors.FREQUENCY_STEP / duration(log_time), high / priors.MOST_FREQUENCIES)
        return np.arange(low + spacing / 2, high, spacing)

    few = sample[:: max(1, len(sample) // _FEW_TRACES)]
    low, high = _unmirrored(few, math.pi / step) if stack.is_signed else (0.0, math.pi / step)
    if grid(0.0).size > _MANY_FREQUENCIES:
        # Dense delays reach far past any fringes that they hold.
        look = _Projections(few if _layouts(sample).any() else sample, grid(0.0), 0.0)
        reach = _HEADROOM * np.abs(grid(0.0)[look.given(look.vague())[0].argmax(1)]).max()
        reach = max(reach, _MANY_FREQUENCIES * priors.FREQUENCY_STEP)
        low, high = max(low, -reach), min(high, reach)
    work = (_layouts(stack).max() + 1) * stack.x.shape[1] * grid(0.0).size
    if work > MOST_WORK:
        raise InputError(
            f"Too many different delays to search for fringes: {work:.1e} points times "
            f"frequencies, and the limit is {MOST_WORK:.0e}. Use the same delays in each trace, "
            f"or split the scan."
        )
    times = np.linspace(math.log(min(2.5 * step, 0.3)), math.log(3), priors.SURVEYED_ENVELOPES)
    best = max(times, key=lambda each: _Projections(few, grid(each), each).learned(2)[2])
    return grid(best), float(best)


def _unmirrored(stack: Stack, limit: float) -> tuple[float, float]:
    """Return the frequencies about zero of which no two give the same points.

    Fringes at `w` and at `s - w` do so where `s x - 2 phase` is the same at every point, as when X
    and Y take turns on an even grid.
    """
    is_swept = stack.polarity != 0
    x, phase = np.unique([stack.x[is_swept], stack.phase[is_swept]], axis=1)[:, :_MIRROR_POINTS]
    sums = np.linspace(-2 * limit, 2 * limit, min(int(8 * limit), priors.MOST_FREQUENCIES))
    likeness = np.hypot(*(each.mean(1) for each in _cosine_and_sine(sums, x, 2 * phase)))
    mirrors = sums[(likeness > _MIRRORED) & (likeness == maximum_filter1d(likeness, 3))] / 2
    return mirrors[mirrors <= 0].max(initial=-limit), mirrors[mirrors > 0].min(initial=limit)


def _cosine_and_sine(
    frequencies: np.ndarray, x: np.ndarray, phase: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return them in single precision, which is far quicker, and enough within one turn."""
    turns = np.outer(frequencies / math.tau, x)
    turns -= phase / math.tau
    turns -= np.rint(turns)
    angles = math.tau * turns.astype(np.float32)
    return np.cos(angles), np.sin(angles)


def _finest_step(stack: Stack) -> float:
    """Return the spacing of the delays where they are dense."""
    steps = [
        np.diff(np.unique(x[sign != 0])) for x, sign in zip(stack.x, stack.polarity, strict=True)
    ]
    return float(np.quantile([np.quantile(each, 0.3) for each in steps], 0.1))


def _layouts(stack: Stack) -> np.ndarray:
    """Number the traces so that those with the same delays, phases and shots have one number."""
    numbers: dict[bytes, int] = {}
    rows = np.concatenate([stack.x, stack.phase, stack.polarity, stack.weights], axis=1)
    return np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in rows])
