"""The one trace that a scan would have given, had the qubit held still at a usual value.

The residuals of traces that are alike are averaged, and put on the curve of the usual trace.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...trace import Trace
from ..truth import Points
from . import priors
from .curve import curve
from .fit import BLANK, Fit
from .posterior import Posterior
from .priors import FREQUENCY, GAIN, LOG_TIME, PHASE
from .survey import duration


class Still(NamedTuple):
    """That trace.

    Attributes:
        usual: The index of the trace whose curve it has.
        errors: Of each channel, from this trace alone, if the scan's curve is right.
    """

    trace: Trace
    usual: int
    errors: np.ndarray


def held_still(posterior: Posterior, kind: str | None) -> Still | None:
    """Return None if every trace is blank."""
    fit, stack = posterior.best.fit, posterior.best.fit.problem.stack
    if not (groups := list(_groups(fit))):
        return None
    usual, curves = _middle(groups[0]), fit.curves
    parts = (_averaged(posterior, curves, each, usual) for each in groups)
    x, polarity, phase, residuals, variance = map(np.concatenate, zip(*parts, strict=True))
    channels, points = fit.likeliest[[usual]], Points(x[None], polarity[None], phase[None])
    (line,), (slopes,) = curve(fit.problem.table, channels, fit.moves, points, full=True)
    own, values = slopes[: channels.size], line + residuals
    information = (own / variance) @ own.T + np.diag(fit.problem.widths**-2)
    trace = Trace(
        stack.span * x,
        values.clip(0, 1) if stack.is_counted else stack.origin + stack.scale * values,
        _shot_variance(line) / variance if stack.is_counted else None,
        kind,
        phase,
        np.arange(x.size),
        polarity=polarity,
        errors=None if stack.is_counted else np.sqrt(variance),
    )
    return Still(trace, usual, np.sqrt(np.linalg.inv(information).diagonal()))


def reach(fit: Fit) -> float:
    """Return how far the tracked channel can move before it gives quite another curve."""
    if fit.problem.tracked == LOG_TIME:
        return priors.ALIKE_LOG_TIME
    return priors.ALIKE_RADIANS / duration(np.median(fit.channels[:, LOG_TIME]))


def _groups(fit: Fit) -> Iterator[np.ndarray]:
    """Yield traces that have the same delays and nearly one curve, the largest group first."""
    stack, path, width = fit.problem.stack, fit.path, reach(fit)
    sweeps = np.concatenate([stack.x, stack.phase, stack.polarity], axis=1)
    numbers: dict[bytes, int] = {}
    layouts = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in sweeps])
    is_open, points = fit.chances[:, BLANK] < 0.5, 0
    while is_open.any() and points < priors.CHECKED_POINTS:
        alike = np.flatnonzero(is_open & (layouts == np.bincount(layouts[is_open]).argmax()))
        alike = alike[np.argsort(path[alike], kind="stable")]
        stops = np.searchsorted(path[alike], path[alike] + 2 * width, "right")
        start = int((stops - np.arange(stops.size)).argmax())
        yield (members := alike[start : stops[start]])
        if not points and members.size >= priors.CHECKED_SHARE * len(stack):
            return
        if not points and fit.problem.tracked == LOG_TIME:
            # Fringes can be turned to another frequency, and a decay has no such means.
            is_open &= np.abs(path - path[_middle(members)]) <= width
        is_open[members], points = False, points + stack.counts[members[0]]


def _averaged(
    posterior: Posterior, curves: np.ndarray, members: np.ndarray, usual: int
) -> tuple[np.ndarray, ...]:
    """Return the times, polarities and phases of a group, its mean residual, and their variance."""
    fit, stack, middle = posterior.best.fit, posterior.best.fit.problem.stack, _middle(members)
    points, channels = slice(stack.counts[middle]), fit.likeliest
    own, trust = curves[members, points], posterior.match.trust[members, points]
    weights = stack.weights[members, points]
    # A point that is an outlier time after time is what the method has to see.
    shares = weights * np.where(trust.mean(0) > priors.CHANCE_OUTLIERS, trust, 1)
    shares /= shares.sum(0)
    signs = np.copysign(1, channels[members, GAIN, None] * channels[usual, GAIN])
    residuals = (signs * shares * (stack.values[members, points] - own)).sum(0)
    of_one_shot = _shot_variance(own) if stack.is_counted else 1.0
    variance = fit.noise.dispersion * (shares**2 * of_one_shot / weights).sum(0)
    x, phase = stack.x[middle, points], stack.phase[middle, points]
    if fit.problem.tracked == FREQUENCY:
        ahead = channels[middle] - channels[usual]
        phase = phase - ahead[FREQUENCY] * x - ahead[PHASE]
    return x, stack.polarity[middle, points], phase, residuals, variance


def _middle(members: np.ndarray) -> int:
    return int(members[members.size // 2])


def _shot_variance(chances: np.ndarray) -> np.ndarray:
    inside = chances.clip(priors.EDGE, 1 - priors.EDGE)
    return inside * (1 - inside)
