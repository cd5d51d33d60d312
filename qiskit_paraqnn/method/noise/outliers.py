"""Outliers: single points that have nothing to do with the curve."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .. import priors
from .hidden import TwoStates, beta_occam
from .reading import Tangent


@dataclass(frozen=True, eq=False, kw_only=True)
class Outliers(TwoStates):
    """Each point is one by the same chance. They may agree, as when a readout sticks."""

    feature = priors.Feature.OUTLIERS
    levels = (0, 1)
    amplitude_width = priors.OUTLIER_WIDTH

    @classmethod
    def starts(cls, tangent: Tangent) -> list[np.ndarray]:
        surprise = np.abs(tangent.surprise[tangent.sweep.sequence])
        starts = [surprise > each for each in (priors.SUSPECT_SIGMAS, 2 * priors.SUSPECT_SIGMAS)]
        if starts[0].any():
            # A fit passes close to a bad first point, and blames its neighbours.
            starts += [surprise == surprise.max(), np.arange(surprise.size) == 0]
        if tangent.is_wrecked:
            # Outliers that have wrecked the fit no longer stand out from what it leaves.
            starts.append(surprise > priors.WRECKED_SIGMAS)
        return starts

    @classmethod
    def chain(cls, visits: np.ndarray, departures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        share, occam = beta_occam(visits[:, 1], visits.sum(1), priors.OUTLIER_SHARE)
        return np.column_stack([share, 1 - share]), occam

    @classmethod
    def added_variance(
        cls, squares: np.ndarray, count: np.ndarray, quiet: np.ndarray, reach: float
    ) -> np.ndarray:
        spread = (squares + (priors.OUTLIER_WIDTH * reach) ** 2) / (count + 1)
        return np.maximum(spread, priors.SUSPECT_SIGMAS**2 * quiet)
