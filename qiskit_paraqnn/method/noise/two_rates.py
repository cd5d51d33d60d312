"""Two sweeps in one trace: each repeat of a delay follows the one decay rate or the other."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...result import Finding
from .. import priors
from ..sweep import Sweep
from .hidden import TwoStates
from .reading import Tangent


@dataclass(frozen=True, eq=False, kw_only=True)
class TwoRates(TwoStates):
    """The logarithm of a point's decay time is off by `-amplitude` or `+amplitude`.

    Without this reading, the gap between the two curves passes for telegraph noise.
    """

    levels = (-1, 1)
    replaces_drift = True

    @classmethod
    def proposals(cls, tangent: Tangent) -> list[tuple[float, Self]]:
        # With a clock, passes that differ show as a walking rate.
        is_mixable = tangent.sweep.has_repeats and tangent.sweep.trace.acquired is None
        return super().proposals(tangent) if is_mixable and tangent.sensitivity.any() else []

    @classmethod
    def log_odds(cls, tangent: Tangent) -> float:
        return math.log(priors.MIXED_SWEEPS)

    @classmethod
    def reach_of_levels(cls, tangent: Tangent) -> tuple[float, np.ndarray]:
        return priors.TWO_RATES_WIDTH, tangent.sensitivity

    @classmethod
    def starts(cls, tangent: Tangent) -> list[np.ndarray]:
        return [(tangent.residual * tangent.sensitivity > 0)[tangent.sweep.sequence]]

    @classmethod
    def chain(cls, visits: np.ndarray, departures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # The two states can swap their names.
        return np.full(visits.shape, 0.5), np.full(len(visits), math.log(2))

    @property
    def is_distinct(self) -> bool:
        """Whether the points can be sorted where the curves are furthest apart."""
        return bool(np.quantile(4 * self.chance * (1 - self.chance), 0.25) < priors.MOST_BLUR)

    def finding(self, sweep: Sweep) -> Finding:
        share = abs(self.amplitude)
        return Finding(
            f"fluctuating rate: the repeats of a delay follow two decay rates, {share:.0%} on "
            f"either side of the estimate.",
            share=share,
        )
