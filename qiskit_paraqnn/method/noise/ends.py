"""Points at either end that do not belong. Any fit passes close to them, and blames the rest."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from ...result import Finding
from .. import priors
from ..median import median
from ..sweep import Sweep
from .reading import Noise, Tangent
from .white import White


@dataclass(frozen=True, eq=False, kw_only=True)
class _Loose(Noise):
    """White noise, but for the points that `outlier` marks."""

    odds: ClassVar[float]
    width: ClassVar[float]
    """How far those may be from the curve, as a share of the range of the values."""

    def refined(self, tangent: Tangent) -> Self:
        return self.around(tangent.sweep, tangent.truth + tangent.drift, self.outlier > 0)

    @classmethod
    def around(cls, sweep: Sweep, explained: np.ndarray, is_loose: np.ndarray) -> Self:
        white = White.around(sweep, np.where(is_loose, sweep.y, explained), 1 - is_loose.mean())
        changes = {
            "variance": white.variance + is_loose * (cls.width * np.ptp(sweep.y)) ** 2,
            "log_factor": white.log_factor + math.log(cls.odds),
            "power": white.power + is_loose * (sweep.y - explained) ** 2,
            "outlier": 1.0 * is_loose,
        }
        return cls(**vars(white) | changes)


@dataclass(frozen=True, eq=False, kw_only=True)
class BadFirstPoint(_Loose):
    """The shortest sequence often differs from the rest: its pulses overlap, or it runs cold."""

    odds, width = priors.BAD_FIRST_POINT, priors.FIRST_POINT_WIDTH

    @classmethod
    def proposals(cls, tangent: Tangent) -> list[tuple[float, Self]]:
        sweep = tangent.sweep
        # It matters where the bend of an envelope may hang on that one point.
        if (
            tangent.is_bent
            and tangent.leverage[0] > priors.WEIGHTY_POINT
            and sweep.x[1] > sweep.x[0]
        ):
            is_first = np.arange(sweep.x.size) == 0
            return [(0.0, cls.around(sweep, tangent.truth + tangent.drift, is_first))]
        return []


@dataclass(frozen=True, eq=False, kw_only=True)
class CalibrationPoints(_Loose):
    """Many laboratories append readings of |0> and |1> to a sweep, under made-up times."""

    odds, width = priors.CALIBRATION_POINTS, priors.CALIBRATION_WIDTH

    @classmethod
    def proposals(cls, tangent: Tangent) -> list[tuple[float, Self]]:
        sweep, found = tangent.sweep, []
        leaps, reach = np.abs(np.diff(sweep.y)), np.ptp(sweep.y)
        if leaps[-max(priors.CALIBRATION_COUNTS) :].max() <= reach / 2:
            return []
        for count in priors.CALIBRATION_COUNTS:
            # They span the whole range in one leap, which the faded end of a sweep does not.
            leap = leaps[1 - count :].max()
            if 3 * count >= leaps.size or leap <= reach / 2:
                continue
            usual = 3 * median(leaps[-2 * count - 2 : -count])
            # After a wild leap, the point before them is one of them too.
            if leap > usual and leaps[-count - 1] < max(usual, reach / 4):
                is_last = np.arange(sweep.y.size) >= sweep.y.size - count
                held = np.pad(sweep.y[:-count], (1, 1 + count), "edge")
                smooth = np.convolve(held, [1, 1, 1], "valid") / 3
                gain = float(leaps[-count:].max() ** 2 / tangent.calm[-1])
                found.append((gain, cls.around(sweep, smooth, is_last)))
        return found

    def finding(self, sweep: Sweep) -> Finding:
        indices = sorted(sweep.order[self.outlier > 0].tolist())
        return Finding(
            f"calibration points: the last {len(indices)} points leap across the whole range, as "
            f"readings of |0> and |1> would, and count for next to nothing.",
            indices=indices,
        )
