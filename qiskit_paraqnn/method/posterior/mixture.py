"""The whole posterior, as a mixture of Gaussians: one for each rival under each noise."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.special import ndtr

from .. import priors
from ..noise import Noise
from ..problem import Problem
from ..rivals import Rivals
from ..search.account import Account
from ..search.fitting import Fit
from ..truth import LEVEL, Form

Quantity = Callable[[Form, np.ndarray], np.ndarray]
"""Maps parameter vectors `(rows, p)` to one or several numbers each, `(rows,)` or `(k, rows)`."""

_NUDGE = 1e-6
_EDGES = np.array(priors.READOUT_EDGES)


@dataclass(frozen=True, eq=False)
class Cells:
    """The Gaussians of one form under one reading of the noise, a row each.

    Attributes:
        rows: Which of `rivals` each belongs to.
        drifts: Which drift each assumes.
        chances: Their posterior probabilities.
        shifts: From the rival's parameters to the mean, shape `(cells, p)`.
        variances: The expected square of the factor on the noise.
    """

    problem: Problem
    rivals: Rivals
    rows: np.ndarray
    drifts: np.ndarray
    chances: np.ndarray
    shifts: np.ndarray
    covariances: np.ndarray
    variances: np.ndarray

    @property
    def form(self) -> Form:
        return self.rivals.form

    @property
    def noise(self) -> Noise:
        return self.problem.noise

    @cached_property
    def chance(self) -> float:
        return float(self.chances.sum())

    @cached_property
    def values(self) -> np.ndarray:
        """The parameters of the likeliest cell."""
        best = self.chances.argmax()
        return self.rivals.values[self.rows[best]] + self.shifts[best]

    def chance_that(self, holds: np.ndarray | bool) -> float:
        """Return the probability of a statement about all the cells, or about each."""
        return float(self.chances @ holds if isinstance(holds, np.ndarray) else self.chance * holds)

    def moments(self, quantity: Quantity) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean and standard deviation of a quantity in each cell, `(k, cells)`."""
        centres, slopes = _linearized(quantity, self.rivals, self.rows)
        variances = np.vecdot(slopes @ self.covariances, slopes).T
        means = centres + (slopes @ self.shifts[..., None])[..., 0]
        return means.T, np.sqrt(np.maximum(variances, 1e-30))


def mixture(accounts: Sequence[Account]) -> list[Cells]:
    """Return all that has weight, likeliest first."""
    fits = [each for account in accounts for each in account.fits]
    bar = max(each.log_weights.max() for each in fits) - priors.RULED_OUT
    parts = [_cells(each, bar) for each in fits if each.log_weights.max() >= bar]
    bar = max(weights.max() for _, _, _, weights, *_ in parts) - priors.NEGLIGIBLE_NATS
    total = sum(np.exp(weights[weights >= bar] - bar).sum() for _, _, _, weights, *_ in parts)
    found = []
    for fit, rows, drifts, weights, shifts, covariances in parts:
        if (kept := weights >= bar).any():
            rows, drifts = rows[kept], drifts[kept]
            is_used = np.bincount(rows) > 0
            found.append(
                Cells(
                    fit.problem,
                    fit.rivals.take(is_used.nonzero()[0]),
                    is_used.cumsum()[rows] - 1,
                    drifts,
                    np.exp(weights[kept] - bar) / total,
                    shifts[kept],
                    covariances[kept],
                    fit.variances[drifts, rows],
                )
            )
    return sorted(found, key=lambda each: -each.chance)


def levels(form: Form, values: np.ndarray) -> np.ndarray:
    """Return where the truth ends, and the furthest from there that it can be at time zero."""
    start = values[:, LEVEL].copy()
    for part in form.parts:
        size = values[:, part.cosine]
        if part.sine is not None:
            size = np.copysign(np.hypot(size, values[:, part.sine]), size)
        start += size * (1 + sum(values[:, each.share] for each in part.sidebands))
    return np.array([values[:, LEVEL], start])


def _cells(fit: Fit, bar: float) -> tuple:
    drifts, rows = np.nonzero(fit.log_weights >= bar)
    grams, widths = fit.grams[drifts, rows], fit.rivals.widths[rows]
    inverse = np.linalg.inv(grams[:, :-1, :-1])
    shifts = widths * (inverse @ grams[:, :-1, -1:])[..., 0]
    widths = widths * np.sqrt(fit.variances[drifts, rows, None])
    covariances = inverse * widths[:, None] * widths[..., None]
    weights, sweep, form = fit.log_weights[drifts, rows], fit.problem.sweep, fit.rivals.form
    if sweep.is_population and form.parts and not form.switches:
        centres, slopes = _linearized(levels, fit.rivals, rows)
        ends, start = _readout(sweep.trace.kind)
        starts_high = (centres[:, 1] > _EDGES[-2]).astype(int)
        for k, steps in enumerate((ends.take(starts_high, axis=0), start)):
            weights = weights + _condition(shifts, covariances, centres[:, k], slopes[:, k], steps)
    # A rival that is barely held by the data must not be taken to an impossible decay time.
    reach = np.abs(shifts[:, [part.log_time for part in form.parts]]).max(1, initial=0)
    shifts /= np.maximum(reach / priors.LONGEST_STEP, 1)[:, None]
    return fit, rows, drifts, weights, shifts, covariances


@cache
def _readout(kind: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Return by how much the prior density of a level steps up at each edge.

    The first is for the end, after a poor start and after a good one. The second is for the start.
    """
    relaxation = np.array(
        [priors.RELAXATION_END, priors.END_AFTER_GOOD_START, priors.RELAXATION_START]
    )
    coherence = np.array([priors.COHERENCE_END, priors.COHERENCE_END, priors.COHERENCE_START])
    masses = {"t1": relaxation, None: (relaxation + coherence) / 2}.get(kind, coherence)
    outside = priors.BEYOND_LIMITS
    steps = np.diff(masses / np.diff(_EDGES), prepend=outside, append=outside)
    return steps[:2], steps[2]


def _condition(
    shifts: np.ndarray,
    covariances: np.ndarray,
    centre: np.ndarray,
    slope: np.ndarray,
    steps: np.ndarray,
) -> np.ndarray:
    """Multiply Gaussians by a stepped prior on one level, in place; return their log mass."""
    along = np.vecdot(covariances, slope[:, None])
    spread = np.sqrt(np.vecdot(along, slope) + 1e-30)[:, None]
    z = ((centre + np.vecdot(slope, shifts))[:, None] - _EDGES) / spread
    mass = priors.BEYOND_LIMITS + np.maximum(np.vecdot(ndtr(z), steps), 0)
    # Far out the density is nil, and an exponential that underflows is slow.
    density = np.exp(np.minimum(z * z, 200) / -2)
    share = 1 / (math.sqrt(math.tau) * mass)
    pull = np.vecdot(density, steps) * share
    shrink = np.minimum(pull * pull + np.vecdot(z * density, steps) * share, 0.99)
    along /= spread
    shifts += along * pull[:, None]
    covariances -= (shrink[:, None] * along)[:, None] * along[..., None]
    return np.log(mass)


def _linearized(
    quantity: Quantity, rivals: Rivals, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return a quantity `(cells, k)` and its gradient `(cells, k, p)` at these rivals."""
    size = rivals.size
    nudged = (rivals.values[:, None] + _nudges(size)).reshape(-1, size)
    found = quantity(rivals.form, nudged).reshape(-1, len(rivals), size + 1).swapaxes(0, 1)
    slopes = (found[..., 1:] - found[..., :1]) / _NUDGE
    return found[..., 0].take(rows, axis=0), slopes.take(rows, axis=0)


@cache
def _nudges(size: int) -> np.ndarray:
    return _NUDGE * np.eye(size + 1, size, -1)
