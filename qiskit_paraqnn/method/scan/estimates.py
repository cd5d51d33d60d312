"""From the channels to seconds and hertz, with a verdict on each trace."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from ...kinds import estimate_names
from ...result import Reason
from ..priors import DOUBT, LONGEST_TIME, LOOSEST_FREQUENCY, LOOSEST_TIME, MOST_OUTLIERS
from . import priors
from .cross_check import OTHER_CURVE, Correction
from .curve import PEDESTAL
from .fit import BLANK
from .posterior import Posterior
from .priors import FREQUENCY, GAIN, LEVEL, LOG_TIME
from .series import Series
from .stack import Stack
from .survey import duration

NO_SIGNAL = Reason(
    "This trace shows no signal: check the pulses and the readout at its position.", "no_signal"
)
_ODD_TRACE = Reason(
    "This trace does not follow the shape of the others: reconstruct it by itself.", "misfit"
)
_NO_FRINGES = Reason(
    "No trace shows most of a period, so fringes cannot be told from the decay: detune further, "
    "or leave `kind` out to follow a plain decay.",
    "no_oscillation",
)
_AMBIGUOUS = Reason(
    "Quite another frequency fits this trace too: take more shots, or more delays.", "ambiguous"
)
_TOO_LONG = Reason(
    "The signal hardly decays within the sweep: use longer delays.", "sweep_too_short"
)
_TOO_SHORT = Reason(
    "The signal is gone before the first delays: use shorter ones.", "sweep_too_long"
)
_LOOSE = Reason("The error bar is too wide to use: take more shots.", "too_uncertain")

# A trace misfits if its residuals are this much larger than the noise, as well as significant.
_ODD_VARIANCE = 4.0


class Quantity(NamedTuple):
    """A channel as it is reported."""

    name: str
    channel: int
    stack: Stack
    correction: Correction

    @property
    def unit(self) -> str:
        return "s" if self.channel == LOG_TIME else "Hz"

    def value(self, channel: np.ndarray) -> np.ndarray:
        channel = channel + self.correction.shift
        if self.channel == LOG_TIME:
            return self.stack.span * np.exp(channel)
        return (channel if self.stack.is_signed else np.abs(channel)) * self.slope(channel)

    def slope(self, channel: np.ndarray) -> np.ndarray:
        """Return how much the value changes for a unit change of the channel."""
        if self.channel == LOG_TIME:
            return self.value(channel)
        return np.full(np.shape(channel), 1 / (math.tau * self.stack.span))

    def error(self, channel: np.ndarray, error: np.ndarray) -> np.ndarray:
        """Return the error of the channel, with what the cross-check adds."""
        shift, doubt, centre, _ = self.correction
        # A curve that misreads one decay time may misread a distant one by quite another share.
        distance = np.abs(channel - centre).clip(max=1) * (self.channel == LOG_TIME)
        return np.sqrt(error**2 + doubt**2 + (shift * distance) ** 2)


def quantities(
    posterior: Posterior, kind: str | None, checked: dict[int, Correction]
) -> list[Quantity]:
    """Return what is reported. The last is the tracked channel."""
    problem, names = posterior.best.fit.problem, estimate_names(kind)[0]
    named = zip(names, range(LOG_TIME, problem.tracked + 1), strict=False)
    return [
        Quantity(name, channel, problem.stack, checked.get(channel, Correction()))
        for name, channel in named
        if name
    ]


def estimate(
    posterior: Posterior, quantity: Quantity, doubt: np.ndarray, *, is_magnitude: bool
) -> Series:
    """Return a quantity at every trace.

    Args:
        doubt: The survey's probability that a trace has quite another frequency.
    """
    mean, errors = posterior.moments[0], posterior.errors
    own = mean[:, quantity.channel]
    error = quantity.error(own, errors[:, quantity.channel])
    if is_magnitude and quantity.channel == LOG_TIME:
        error = np.hypot(error, priors.MAGNITUDE_ERROR)
    blanks = is_blank(posterior)
    shared = [(each, np.array(True)) for each in quantity.correction.reasons]
    tests = [*_fit_tests(posterior, doubt), *shared, *_range_tests(posterior, quantity, error)]
    reasons: list[tuple[str, ...]] = [(NO_SIGNAL,) if each else () for each in blanks]
    for reason, holds in tests:
        for index in np.flatnonzero(holds & ~blanks):
            reasons[index] = reasons[index] or (reason,)
    own = np.where(blanks, np.nan, own)
    slope = quantity.slope(own) + 0 * own
    common = slope * quantity.error(own, 0 * own)
    return Series(quantity.value(own), slope * error, quantity.unit, reasons, common)


def unsmoothed(posterior: Posterior, quantity: Quantity, smoothed: Series) -> Series:
    """Return what each trace says by itself, to first order about the smoothed value."""
    own, error = posterior.alone(quantity.channel)
    mean = posterior.moments[0][:, quantity.channel]
    slope = quantity.slope(mean)
    sign = 1.0 if quantity.channel == LOG_TIME or quantity.stack.is_signed else np.sign(mean)
    value = smoothed.value + sign * slope * (own - mean)
    return Series(value, slope * error, quantity.unit, smoothed.reasons)


def readout(posterior: Posterior) -> dict[str, Series]:
    """Return the contrast and the end level of each trace, in the unit of the values."""
    stack, mean, errors = posterior.best.fit.problem.stack, posterior.moments[0], posterior.errors
    swing = stack.scale * (2 if posterior.best.fit.problem.tracked == FREQUENCY else 1)
    reasons = [(NO_SIGNAL,) if each else () for each in is_blank(posterior)]
    level = stack.origin + stack.scale * (mean[:, LEVEL] + mean[:, GAIN] * mean[:, PEDESTAL])
    slopes = np.zeros(mean.shape)
    slopes[:, LEVEL], slopes[:, [GAIN, PEDESTAL]] = 1, mean[:, [PEDESTAL, GAIN]]
    variance = np.einsum("ki,kij,kj->k", slopes, posterior.moments[1], slopes).clip(0)
    return {
        "contrast": Series(swing * np.abs(mean[:, GAIN]), swing * errors[:, GAIN], "", reasons),
        "end_level": Series(level, stack.scale * np.sqrt(variance), "", reasons),
    }


def is_blank(posterior: Posterior) -> np.ndarray:
    """Return which traces show no signal."""
    is_faint = posterior.visibility < priors.JUMP_SIGMAS
    return (posterior.best.fit.chances[:, BLANK] > 0.5) | is_faint | (not posterior.has_signal)


def _fit_tests(posterior: Posterior, doubt: np.ndarray) -> list[tuple[Reason, np.ndarray]]:
    fit, mean, match = posterior.best.fit, posterior.moments[0], posterior.match
    counts = fit.problem.stack.counts
    limit = np.maximum(chdtri(counts, priors.FALSE_MISFITS), _ODD_VARIANCE * counts)
    is_odd = (match.deviance > limit) | ((match.trust < 0.5).sum(1) > MOST_OUTLIERS * counts)
    tests = [(OTHER_CURVE, np.array(posterior.shared_misfit[1] > priors.WORST_MISFIT))]
    if fit.problem.tracked == FREQUENCY:
        periods = np.abs(mean[:, FREQUENCY]) * duration(np.median(mean[:, LOG_TIME])) / math.tau
        is_slow = np.quantile(periods, 0.9) < priors.FEWEST_SHARED_PERIODS
        # Where its neighbours settle a trace's frequency, its own aliases do not matter.
        stands_alone = 2 * posterior.errors[:, FREQUENCY] > posterior.alone(FREQUENCY)[1]
        tests.append((_NO_FRINGES, np.array(is_slow and not fit.problem.stack.is_signed)))
        tests.append((_AMBIGUOUS, stands_alone & (doubt > DOUBT)))
    return [*tests, (_ODD_TRACE, is_odd)]


def _range_tests(
    posterior: Posterior, quantity: Quantity, error: np.ndarray
) -> list[tuple[Reason, np.ndarray]]:
    mean, stack = posterior.moments[0], quantity.stack
    if quantity.channel == FREQUENCY:
        period = math.tau / duration(np.median(mean[:, LOG_TIME]))
        return [
            (_LOOSE, error > LOOSEST_FREQUENCY * np.maximum(np.abs(mean[:, FREQUENCY]), period))
        ]
    time, anchor = np.exp([mean[:, LOG_TIME], posterior.anchors[:, LOG_TIME]])
    second = np.where(stack.x > 0, stack.x, np.inf).min(1)
    return [
        (_TOO_LONG, np.maximum(time, anchor) > LONGEST_TIME * stack.x.max(1)),
        (_TOO_SHORT, time < second * priors.SHORTEST_TIME),
        (_LOOSE, error > LOOSEST_TIME),
    ]
