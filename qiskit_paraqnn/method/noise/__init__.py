"""The noise process N: each kind is one class, with its state, its proposals and its finding.

White noise and drift are part of every explanation. The other kinds are proposed where the
residual hints at them, and each then explains the trace in its own right.
"""

from .bursts import Bursts
from .ends import BadFirstPoint, CalibrationPoints
from .outliers import Outliers
from .reading import Noise, Tangent
from .telegraph import Telegraph
from .two_rates import TwoRates
from .uneven import RateScatter, UncountedShots, Uneven
from .white import White

LOUD: tuple[type[Noise], ...] = (Outliers, CalibrationPoints, Bursts)
"""The kinds that put points far off the curve."""
PROPOSED: tuple[type[Noise], ...] = (
    *LOUD,
    BadFirstPoint,
    Telegraph,
    Uneven,
    UncountedShots,
    RateScatter,
    TwoRates,
)

__all__ = [
    "LOUD",
    "PROPOSED",
    "CalibrationPoints",
    "Noise",
    "Outliers",
    "Tangent",
    "Telegraph",
    "White",
]
