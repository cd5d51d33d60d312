"""Checking a scan against the method for one trace, which has many more rivals.

A scan knows one decay or one tone, and noise that is new in each trace. A beat, a ripple or a
ruined circuit that all traces share would bias every value alike. So the residuals of the traces
are averaged, and put on the curve of a usual one. That is what the qubit would have given had it
held still, and the method reads it as any other trace.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...errors import InputError
from ...kinds import estimate_names
from ...result import Estimate, Reason, Reconstruction
from ...trace import Trace
from ..network.network import Network
from ..reconstruction import reconstruct_many
from . import priors
from .curve import curve
from .fit import BLANK
from .likelihood import points_of
from .posterior import Posterior
from .priors import FREQUENCY, LOG_TIME
from .survey import duration

OTHER_CURVE = Reason(
    "The traces share a pattern that is not one decay or one tone, such as beating: check `kind`, "
    "or reconstruct each trace by itself.",
    "misfit",
)

# These reasons are about what the traces share. The others are about the reach of one sweep.
_SHARED_FAULTS = {
    *("many_outliers", "mixed_sweeps", "oscillates", "turns_back", "unexplained"),
    *("unresolved_tones", "dynamics_change"),
}
_SEEN_BY_SCANS = {"non-exponential envelope"}


class Correction(NamedTuple):
    """What the check does to one channel, in that channel's unit.

    Attributes:
        shift: To add to every value.
        doubt: An error that all values share, besides their own.
        centre: The value at which the check was made.
        reasons: Why no value can be used.
    """

    shift: float = 0.0
    doubt: float = 0.0
    centre: float = 0.0
    reasons: tuple[str, ...] = ()


class CrossCheck(NamedTuple):
    """The correction of each channel that has one, and what the sweep cannot tell at all."""

    corrections: dict[int, Correction]
    assumptions: tuple[str, ...] = ()


def cross_check(posterior: Posterior, kind: str | None, network: Network) -> CrossCheck:
    """Correct the decay time and the frequency, if enough traces can be averaged."""
    usual, members = _most_alike(posterior)
    if not (members.size and posterior.has_signal):
        return CrossCheck({})
    try:
        trace, variance = _held_still(posterior, usual, members, kind)
    except InputError:
        return CrossCheck({})
    result = reconstruct_many([trace], network=network)[0]
    is_enough = members.size >= priors.CHECKED_SHARE * len(posterior.anchors)
    found = _corrections(posterior, usual, result, variance) if is_enough else {}
    return CrossCheck(found, result.assumptions)


def _corrections(
    posterior: Posterior, usual: int, result: Reconstruction, variance: np.ndarray
) -> dict[int, Correction]:
    fit, kind = posterior.best.fit, result.trace.kind
    is_plain = {each.name for each in result.findings} <= _SEEN_BY_SCANS and not result.reasons
    # A scan has its own rivals for a bent decay, but none for the slow beat that fringes can hide.
    if fit.problem.tracked == LOG_TIME and is_plain and posterior.shared_misfit[0] == 1:
        return {}
    expected = _expected_errors(posterior, usual, variance)
    named = zip(estimate_names(kind)[0], range(LOG_TIME, fit.problem.tracked + 1), strict=False)
    checked = {
        channel: _correction(posterior, usual, channel, result.estimates[name], expected[channel])
        for name, channel in named
        if name in result.estimates
    }
    if abs(checked.get(FREQUENCY, Correction()).shift) > _reach(posterior):
        # The scan follows one tone of a beat, and a change of tone would pass for a jump.
        return {key: each._replace(reasons=(OTHER_CURVE,)) for key, each in checked.items()}
    return checked


def _correction(
    posterior: Posterior, usual: int, channel: int, estimate: Estimate, expected: float
) -> Correction:
    """Compare the method's estimate with what the scan has at the usual trace."""
    coded = zip(estimate.reasons, estimate.codes, strict=True)
    if faults := tuple(reason for reason, code in coded if code in _SHARED_FAULTS):
        return Correction(reasons=faults)
    if set(estimate.codes) - {"uncertain"} or not math.isfinite(estimate.stderr):
        return Correction()
    problem, centre = posterior.best.fit.problem, float(posterior.moments[0][usual, channel])
    if channel == LOG_TIME:
        value, error = (
            math.log(estimate.value / problem.stack.span),
            estimate.stderr / estimate.value,
        )
        return _weighed(centre, value - centre, error, expected, priors.MISREAD_WIDTH)
    radians = math.tau * problem.stack.span
    value = estimate.value if problem.stack.is_signed else math.copysign(estimate.value, centre)
    apart, error = radians * value - centre, radians * estimate.stderr
    return _weighed(centre, apart, error, expected, problem.jump_widths[channel])


def _reach(posterior: Posterior) -> float:
    """Return how far the tracked channel can move before it gives quite another curve."""
    fit = posterior.best.fit
    if fit.problem.tracked == LOG_TIME:
        return priors.ALIKE_LOG_TIME
    return priors.ALIKE_RADIANS / duration(np.median(fit.channels[:, LOG_TIME]))


def _most_alike(posterior: Posterior) -> tuple[int, np.ndarray]:
    """Return a usual trace, and those that have its delays and nearly its curve."""
    fit, stack = posterior.best.fit, posterior.best.fit.problem.stack
    sweeps = np.concatenate([stack.x, stack.phase, stack.polarity], axis=1)
    labels = np.array([hash(row.tobytes()) for row in sweeps])
    distinct, counts = np.unique(labels, return_counts=True)
    is_open = (labels == distinct[counts.argmax()]) & (fit.chances[:, BLANK] < 0.5)
    if not is_open.any():
        return 0, np.flatnonzero(is_open)
    ranked = np.flatnonzero(is_open)[np.argsort(fit.path[is_open], kind="stable")]
    stops = np.searchsorted(fit.path[ranked], fit.path[ranked] + 2 * _reach(posterior), "right")
    start = int((stops - np.arange(stops.size)).argmax())
    members = ranked[start : stops[start]]
    return int(members[members.size // 2]), members


def _held_still(
    posterior: Posterior, usual: int, members: np.ndarray, kind: str | None
) -> tuple[Trace, np.ndarray]:
    """Return the mean residual on the curve of the usual trace, and the variance of each point."""
    fit, stack = posterior.best.fit, posterior.best.fit.problem.stack
    points = slice(stack.counts[usual])
    curves, trust = fit.curves[:, points], posterior.match.trust[members, points]
    weights = stack.weights[members, points]
    # A point that is an outlier time after time is what the method has to see.
    shares = weights * np.where(trust.mean(0) > priors.CHANCE_OUTLIERS, trust, 1)
    shares /= shares.sum(0)
    values = curves[usual] + (shares * (stack.values[:, points] - curves)[members]).sum(0)
    inside = curves.clip(priors.EDGE, 1 - priors.EDGE)
    of_one_shot = inside * (1 - inside) if stack.is_counted else np.ones_like(curves)
    variance = fit.noise.dispersion * (shares**2 * of_one_shot[members] / weights).sum(0)
    trace = Trace(
        stack.span * stack.x[usual, points],
        values.clip(0, 1) if stack.is_counted else stack.origin + stack.scale * values,
        of_one_shot[usual] / variance if stack.is_counted else None,
        kind,
        stack.phase[usual, points],
        np.arange(values.size),
        polarity=stack.polarity[usual, points],
        errors=None if stack.is_counted else np.sqrt(variance),
    )
    return trace, variance


def _expected_errors(posterior: Posterior, usual: int, variance: np.ndarray) -> np.ndarray:
    """Return the error of each channel from the averaged trace, if the scan's curve is right."""
    fit, rows = posterior.best.fit, slice(usual, usual + 1)
    problem, channels = fit.problem, fit.likeliest[rows]
    slopes = curve(problem.table, channels, fit.moves, points_of(problem.stack[rows]), full=True)[1]
    own = slopes[0, : channels.size, : variance.size]
    information = (own / variance) @ own.T + np.diag(problem.widths**-2)
    return np.sqrt(np.linalg.inv(information).diagonal())


def _weighed(
    centre: float, apart: float, error: float, expected: float, width: float
) -> Correction:
    """Follow the method's value as far as chance cannot explain how far `apart` it lies."""
    growth = 1 + (width / expected) ** 2
    evidence = ((apart / expected) ** 2 * (1 - 1 / growth) - math.log(growth)) / 2
    chance = float(expit(evidence + math.log(priors.MISREAD_ODDS)))
    # Within the method's own error bar, its value is no better than the scan's.
    shift = chance * apart**3 / ((apart**2 + error**2) or 1.0)
    variance = chance * (error**2 + (apart - shift) ** 2)
    # Where the values agree, the method may still doubt the shape more than the scan can.
    variance += (1 - chance) * (shift**2 + max(error**2 - expected**2, 0))
    return Correction(shift, math.sqrt(variance), centre)
