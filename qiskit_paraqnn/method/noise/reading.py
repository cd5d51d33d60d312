"""What every kind of noise takes and gives.

Log likelihoods here leave out `log(2 pi) / 2` a point, which is the same for all rivals.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import log_ndtr

from ...result import Finding
from .. import priors
from ..evidence import Scale
from ..median import median
from ..problem import Guess
from ..sweep import Sweep

if TYPE_CHECKING:
    from ..network.network import Network

_LOG_ROOT_TAU = math.log(math.tau) / 2


@dataclass(frozen=True, eq=False)
class Tangent(Guess):
    """The best truth so far, and how it can move. Arrays run over all the points of the sweep.

    Attributes:
        slopes: Its derivative by each parameter, in prior widths; shape `(p, n)`.
        offsets: How many prior widths each parameter is from its mean.
        is_bent: Whether its envelope is other than one exponential.
        drift: The likeliest drift.
        roughness: By how many nats drift and excess noise beat their absence.
        drift_gain: The same for drift alone.
    """

    sweep: Sweep
    network: Network
    slopes: np.ndarray
    offsets: np.ndarray
    is_bent: bool
    drift: np.ndarray
    roughness: float
    drift_gain: float

    @cached_property
    def without_drift(self) -> Tangent:
        return replace(self, drift=0 * self.drift) if self.drift.any() else self

    @property
    def loosened(self) -> Tangent:
        """With room for an envelope to bend, which the noise may have kept from being seen."""
        lateness = self.sweep.x / (np.abs(self.sensitivity) @ self.sweep.x + 1e-300)
        lateness = np.log(lateness * np.abs(self.sensitivity).sum() + 1e-3)
        bends = self.sensitivity * lateness ** np.array([[1], [2]]) * [[0.5], [0.15]]
        slopes, offsets = np.vstack([self.slopes, bends]), np.append(self.offsets, [0, 0])
        return replace(self, slopes=slopes, offsets=offsets)

    @cached_property
    def shot(self) -> np.ndarray:
        return self.sweep.shot_variance(self.truth + self.drift) + priors.LEAST_VARIANCE

    @cached_property
    def residual(self) -> np.ndarray:
        return self.sweep.y - self.truth - self.drift

    @cached_property
    def freedom(self) -> float:
        """The share of the noise's variance that is left in the residual."""
        return max(1 - np.count_nonzero(self.slopes.any(1)) / self.truth.size, 0.3)

    @cached_property
    def squares(self) -> np.ndarray:
        """Estimates of each point's variance. One on a limit says nothing, and gets the mean."""
        squares = self.residual**2 / self.freedom
        if not self.sweep.is_raw:
            return squares
        is_seen = self.sweep.limits == 0
        return np.where(is_seen, squares, squares[is_seen].mean())

    @cached_property
    def calm(self) -> np.ndarray:
        """The variance of an ordinary point, unmoved by the wild ones."""
        typical = median(self.residual**2 / self.shot) / priors.MEDIAN_OF_A_SQUARE / self.freedom
        return self.shot * max(typical, 1)

    @cached_property
    def is_quiet(self) -> bool:
        """Whether the shots explain all of the scatter."""
        return not self.sweep.is_raw and bool(self.squares @ (1 / self.shot) < self.shot.size)

    @property
    def is_wrecked(self) -> bool:
        """Whether even the ordinary points scatter far more than their shots explain."""
        return not self.sweep.is_raw and self.calm[0] > priors.WRECKED**2 * self.shot[0]

    @cached_property
    def is_spiky(self) -> bool:
        """Whether lone wild points rule the residual, which no change to the truth would mend."""
        scaled = (self.residual / np.sqrt(self.calm))[self.sweep.sequence][2:]
        power = scaled @ scaled
        return bool(power > priors.SPIKY * scaled.size and scaled[1:] @ scaled[:-1] < power / 4)

    @cached_property
    def leverage(self) -> np.ndarray:
        """How far the truth follows each point."""
        slopes = self.slopes / np.sqrt(self.calm)
        return (np.linalg.inv(slopes @ slopes.T + np.eye(len(slopes))) @ slopes * slopes).sum(0)

    @cached_property
    def surprise(self) -> np.ndarray:
        """How many standard deviations each point is from a fit that leaves it out."""
        return self.residual / np.sqrt(self.calm * np.maximum(1 - self.leverage, 1e-3))


@dataclass(frozen=True, eq=False, kw_only=True)
class Noise:
    """One reading of the noise, as the Gaussian problem that it leaves for the truth.

    Attributes:
        target: The values, less what the reading takes for noise.
        variance: Of each target.
        nuisance: A pattern whose size in the noise is unknown; zeros if there is none.
        log_factor: Takes the evidence of that problem to the evidence of the measured values, and
            holds the prior odds of this kind of noise.
        excess: The variance of the white noise beyond the shots'.
        power: The mean square of the noise at each point, drift aside.
        outlier: The chance that each point is an outlier.
        anchor: The curve near which the problem is right, if the noise is not truly Gaussian.
    """

    feature: ClassVar[priors.Feature | None] = None
    target: np.ndarray
    variance: np.ndarray
    nuisance: np.ndarray
    log_factor: float
    excess: float
    power: np.ndarray
    outlier: np.ndarray
    anchor: np.ndarray | None = None

    @classmethod
    def proposals(cls, tangent: Tangent) -> list[tuple[float, Self]]:
        """Return readings of this kind, each with about how many nats it gains over white noise."""
        raise NotImplementedError

    def refined(self, tangent: Tangent) -> Noise:
        """Return this reading, brought up to date with a better truth."""
        raise NotImplementedError

    def finding(self, sweep: Sweep) -> Finding | None:
        return None

    def scale(self, sweep: Sweep) -> Scale:
        """Return the prior of a factor on all the noise. A reading has found its own level."""
        return noise_scale(sweep, 1.0, self.excess)

    def holds_at(self, tangent: Tangent) -> bool:
        if self.anchor is None:
            return True
        curves = (tangent.truth, tangent.truth + tangent.drift)
        return (
            min(np.sum((each - self.anchor) ** 2 / self.variance) for each in curves)
            < priors.HINT / 2
        )

    def resembles(self, other: Noise) -> bool:
        """Whether a truth that was fitted under one would hardly move under the other."""
        ratios = np.log(self.variance / other.variance)
        # The evidence sums over a common factor anyway, so that matters far less.
        change = (ratios - 0.75 * ratios.mean()) ** 2
        change += (self.target - other.target) ** 2 / np.maximum(self.variance, other.variance)
        return bool(self.excess) == bool(other.excess) and change.mean() < priors.SETTLED_NOISE**2


def noise_scale(sweep: Sweep, least: float, excess: float) -> Scale:
    if sweep.is_raw:
        return Scale(0, least, -math.inf, priors.LOG_RAW_NOISE_DENSITY)
    exact = -math.inf if excess else math.log1p(-priors.EXCESS_CHANCE)
    return Scale(0, least, exact, math.log(priors.EXCESS_CHANCE / priors.EXCESS_LOG_RANGE))


class Emission(NamedTuple):
    """The log likelihood of each point, its derivative by the truth, and minus its curvature."""

    log_likelihood: np.ndarray
    pull: np.ndarray
    stiffness: np.ndarray


def emit(sweep: Sweep, residual: np.ndarray, variance: np.ndarray, *, bounds: bool) -> Emission:
    """Score Gaussian noise. With `bounds`, a value on a limit says only that it was reached."""
    stiffness = 1 / variance
    pull = residual * stiffness
    log_likelihood = (np.log(stiffness) - residual * pull) / 2
    if not bounds or not (at := np.flatnonzero(sweep.limits)).size:
        return Emission(log_likelihood, pull, stiffness)
    stiffness = np.broadcast_to(stiffness, pull.shape).copy()
    side, count, root = sweep.limits[at], sweep.inverse_shots[at], np.sqrt(stiffness[..., at])
    depth = ((count / 2 - side * residual[..., at]) * root).clip(-30, 30)
    log_chance = log_ndtr(depth)
    hazard = np.exp(-(depth**2) / 2 - _LOG_ROOT_TAU - log_chance)
    # The other points' densities stand for chances in bins of one count.
    log_likelihood[..., at] = log_chance + _LOG_ROOT_TAU - np.log(np.where(count > 0, count, 1))
    pull[..., at] = side * hazard * root
    stiffness[..., at] *= np.maximum(hazard * (hazard + depth), 1e-3)
    return Emission(log_likelihood, pull, stiffness)


def excess_step(
    excess: np.ndarray, emission: Emission, chance: np.ndarray | float, freedom: float
) -> tuple[np.ndarray, np.ndarray]:
    """Take one step of Fisher scoring over the last two axes; return the excess and its error."""
    _, pull, stiffness = emission
    score = (chance * (pull**2 - freedom * stiffness)).sum((-2, -1), keepdims=True)
    information = freedom * (chance * stiffness**2).sum((-2, -1), keepdims=True) + 1e-30
    return np.maximum(excess + score / information, excess / 100), np.sqrt(2 / information)


def as_gaussian(
    explained: np.ndarray, pull: np.ndarray, weights: np.ndarray, log_likelihood: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the target, variance and log factor that match a likelihood where it was taken."""
    gaussian = (np.log(weights) - pull**2 / weights).sum() / 2
    return explained + pull / weights, 1 / weights, float(log_likelihood - gaussian)


def gaussian_fields(
    sweep: Sweep, explained: np.ndarray, variance: np.ndarray, excess: float
) -> dict[str, Any]:
    """Return the fields of a `Noise` that is Gaussian, but for raw values on a limit."""
    emission = emit(sweep, sweep.y - explained, variance, bounds=sweep.is_raw)
    target, effective, factor = as_gaussian(explained, *emission[1:], emission[0].sum())
    zeros = np.zeros(variance.size)
    return {
        "target": target,
        "variance": effective,
        "nuisance": zeros,
        "log_factor": factor,
        "excess": excess,
        "power": variance,
        "outlier": zeros,
        "anchor": explained if sweep.is_raw and sweep.limits.any() else None,
    }
