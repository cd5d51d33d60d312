"""Checking a scan against the method for one trace, which has many more rivals.

A scan knows one decay or one tone, and noise that is new in each trace. A beat, a ripple or a
ruined circuit that all traces share would bias every value alike. So the method reads what the
qubit would have given had it held still, as it reads any other trace.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from scipy.special import expit

from ...kinds import estimate_names
from ...result import Estimate, Reason, Reconstruction
from ..network.network import Network
from ..reconstruction import reconstruct_many
from . import priors
from .held_still import Still, held_still, reach
from .posterior import Posterior
from .priors import FREQUENCY, LOG_TIME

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
    """Correct the decay time and the frequency."""
    if not (posterior.has_signal and (still := held_still(posterior, kind))):
        return CrossCheck({})
    result = reconstruct_many([still.trace], network=network)[0]
    return CrossCheck(_corrections(posterior, still, result), result.assumptions)


def _corrections(
    posterior: Posterior, still: Still, result: Reconstruction
) -> dict[int, Correction]:
    fit, kind = posterior.best.fit, result.trace.kind
    is_plain = {each.name for each in result.findings} <= _SEEN_BY_SCANS and not result.reasons
    # A scan has its own rivals for a bent decay, but none for the slow beat that fringes can hide.
    if fit.problem.tracked == LOG_TIME and is_plain and posterior.shared_misfit[0] == 1:
        return {}
    _, usual, expected = still
    named = zip(estimate_names(kind)[0], range(LOG_TIME, fit.problem.tracked + 1), strict=False)
    checked = {
        channel: _correction(posterior, usual, channel, result.estimates[name], expected[channel])
        for name, channel in named
        if name in result.estimates
    }
    if abs(checked.get(FREQUENCY, Correction()).shift) > reach(fit):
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
        apart = math.log(estimate.value / problem.stack.span) - centre
        return _weighed(
            centre, apart, estimate.stderr / estimate.value, expected, priors.MISREAD_WIDTH
        )
    radians = math.tau * problem.stack.span
    value = estimate.value if problem.stack.is_signed else math.copysign(estimate.value, centre)
    apart, error = radians * value - centre, radians * estimate.stderr
    return _weighed(centre, apart, error, expected, problem.jump_widths[channel])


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
