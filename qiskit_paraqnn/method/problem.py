"""The least-squares problem that one reading of the noise leaves for the truth channel."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import scipy.fft

from . import priors
from .evidence import Drifts, Scale, gram_of
from .network.channels import IS_RATE_WALK
from .sweep import Sweep
from .truth import Points

if TYPE_CHECKING:
    from .network.network import Network
    from .noise import Noise


@dataclass(frozen=True, eq=False)
class Problem:
    """Points, perhaps averaged in blocks, with what is needed to weigh any truth against them.

    Attributes:
        block: How many neighbouring points of the sweep make one point here.
        root: One over the standard deviation of each point.
        nuisance: A whitened unit vector, if any, that the noise can absorb at no cost.
        drift: Which of `drifts` the fits are optimized under. The evidence sums over all.
        constant: What the log evidence of every rival gains besides.
    """

    sweep: Sweep
    network: Network
    noise: Noise
    block: int
    points: Points
    target: np.ndarray
    root: np.ndarray
    nuisance: np.ndarray | None
    drifts: Drifts
    drift: int
    scale: Scale
    constant: float

    @classmethod
    def of(
        cls,
        sweep: Sweep,
        network: Network,
        noise: Noise,
        guess: Guess,
        block: int,
        drift: int = 0,
    ) -> Problem:
        weights, constant = 1 / noise.variance, noise.log_factor
        points, modes = sweep.points, _drift_modes(sweep, block)
        columns = np.array([noise.target, guess.sensitivity, noise.nuisance, sweep.x])
        if block > 1:
            starts = np.arange(0, weights.size, block)
            totals = np.add.reduceat(weights, starts)
            columns = np.add.reduceat(columns * weights, starts, axis=1) / totals
            constant += _within_blocks(noise.target - guess.truth, weights, block)
            points, weights = Points(columns[3], 1.0, float(sweep.trace.phase[0])), totals
        else:
            constant += np.log(weights).sum() / 2
        target, sensitivity, nuisance, _ = columns
        root = np.sqrt(weights)
        nuisance = nuisance * root
        nuisance = nuisance / length if (length := math.sqrt(nuisance @ nuisance)) else None
        # The readout's drift is counted in typical standard deviations, and the rate's in shares.
        modes = np.array([root / math.sqrt(weights.mean()), root * sensitivity])[..., None] * modes
        if nuisance is not None:
            modes -= nuisance[:, None] * (nuisance @ modes)[:, None]
        drifts = Drifts.of(
            modes, network.drifts(sweep.y.size), network.drift_log_odds, np.array(root.size)
        )
        scale = noise.scale(sweep)._replace(points=root.size)
        return cls(
            sweep, network, noise, block, points, target, root, nuisance, drifts, drift, scale,
            float(constant),
        )  # fmt: skip

    def whiten(self, columns: np.ndarray) -> np.ndarray:
        """Turn what `truth.evaluate` gives into whitened derivatives and residuals, in place."""
        np.subtract(self.target, truth := columns[:, -1], out=truth)
        columns *= self.root
        if self.nuisance is not None:
            columns -= (columns @ self.nuisance)[..., None] * self.nuisance
        return columns

    def gram(self, columns: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Return the grams of whitened columns under the one drift that fits are optimized for."""
        gram = gram_of(columns, offsets)
        if self.drift:
            overlaps = columns @ self.drifts.modes[IS_RATE_WALK[self.drift]]
            absorbed = overlaps @ self.drifts.roots[self.drift]
            gram -= absorbed @ absorbed.mT
        return gram

    def drifted(self, residual: np.ndarray, drift: int) -> np.ndarray:
        """Return the part of a whitened residual that a drift accounts for."""
        modes, root = self.drifts.modes[IS_RATE_WALK[drift]], self.drifts.roots[drift]
        return modes @ (root @ (residual @ modes @ root))


@dataclass(frozen=True, eq=False)
class Guess:
    """A truth at every point of a sweep, and how it changes with its log decay time."""

    truth: np.ndarray
    sensitivity: np.ndarray


def _drift_modes(sweep: Sweep, block: int) -> np.ndarray:
    """Return cosines of the time of acquisition, with an rms of 1 and no mean."""
    moments = sweep.moments[block // 2 :: block] if block > 1 else sweep.moments
    if block > 1 and moments.size * block < sweep.moments.size:
        moments = np.append(moments, sweep.moments[-1])
    wanted = max(priors.LEAST_DRIFT_MODES, moments.size // 3)
    count = min(wanted, moments.size - 1, priors.MOST_DRIFT_MODES)
    count = max(min(count, priors.MOST_NUMBERS // moments.size), 2)
    return _cosines(moments.tobytes(), count)


@lru_cache(maxsize=2)
def _cosines(moments: bytes, count: int) -> np.ndarray:
    return math.sqrt(2) * np.cos(np.pi * np.outer(np.frombuffer(moments), np.arange(1, count + 1)))


def _within_blocks(residual: np.ndarray, weights: np.ndarray, block: int) -> float:
    """Return the log likelihood of what averaging removes, with a free power at each frequency.

    Were that taken for white, any reading that subtracts some correlated noise would win.
    """
    padding = (0, -residual.size % block)
    padded = np.pad(weights, padding).reshape(-1, block)
    residual = np.pad(residual, padding).reshape(-1, block)
    means = (padded * residual).sum(1, keepdims=True) / padded.sum(1, keepdims=True)
    power = np.mean(scipy.fft.dct((residual - means) * padded**0.5, norm="ortho")[:, 1:] ** 2, 0)
    surprise = len(padded) * (np.log(np.maximum(power, priors.LEAST_VARIANCE)) + 1).sum()
    return float(np.log(weights).sum() - surprise) / 2
