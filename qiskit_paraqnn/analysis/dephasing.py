"""What follows from the estimates: the detuning, and T_phi from 1/T2 = 1/(2 T1) + 1/T_phi."""

from __future__ import annotations

import math
from dataclasses import replace

from ..method.sweep import Sweep
from ..result import Estimate, Reason, Reconstruction
from ..units import format_quantity

# With a hundred qubits near the limit, two sigma would flag a few on every run.
_FLAG_SIGMAS = 3.0
_LIMIT_SIGMAS = 2.0


def unaliased(ramsey: Reconstruction, osc_freq: float) -> Reconstruction:
    """Among the aliases that an even sweep cannot tell apart, take the nearest to `osc_freq`."""
    sweep, fringes = Sweep.of(ramsey.trace), ramsey.estimates["Frequency"]
    if not (sweep.tick and math.isfinite(fringes.value)):
        return ramsey
    rate = sweep.hertz(math.tau / sweep.tick)
    seen = [fringes.value] if sweep.is_signed else [fringes.value, -fringes.value]
    centre = osc_freq if sweep.is_signed else abs(osc_freq)
    aliases = [each + rate * round((centre - each) / rate) for each in seen]
    nearest = min(aliases, key=lambda each: abs(each - centre))
    if nearest == fringes.value:
        return ramsey
    assumed = (
        f"Assumed: the frequency is the alias nearest to the virtual detuning. The curve and any "
        f"tones are those at {format_quantity(fringes.value, 'Hz')}, which fit the points alike."
    )
    others = (each for each in ramsey.assumptions if "alias" not in each)
    estimates = ramsey.estimates | {"Frequency": replace(fringes, value=nearest)}
    return replace(ramsey, estimates=estimates, assumptions=(assumed, *others))


def detuning(ramsey: Reconstruction, osc_freq: float) -> Estimate:
    """Return how far a qubit is from its drive, given the virtual detuning of its fringes."""
    fringes = ramsey.estimates["Frequency"]
    if ramsey.trace.has_quadratures or not math.isfinite(fringes.value):
        return replace(fringes, value=fringes.value - osc_freq)
    near, far = sorted((fringes.value - osc_freq, -fringes.value - osc_freq), key=abs)
    reason = Reason(
        f"One quadrature gives fringes no sign, so the detuning is {format_quantity(near, 'Hz')} "
        f"or {format_quantity(far, 'Hz')}: measure Y too, with `signed=True` or the default sweep.",
        "sign_unknown",
    )
    return replace(fringes, value=near, reasons=(*fringes.reasons, reason))


def pure_dephasing_time(t1: Estimate, t2: Estimate) -> Estimate:
    """Return T_phi; where relaxation explains all of T2, a lower limit on it.

    Examples:
        >>> from qiskit_paraqnn import Estimate
        >>> from qiskit_paraqnn.experiments import pure_dephasing_time
        >>> t1, t2 = Estimate(100e-6, 1e-6, "s"), Estimate(100e-6, 2e-6, "s")
        >>> round(pure_dephasing_time(t1, t2).value, 6)
        0.0002
    """
    rate, stderr = _dephasing_rate(t1, t2)
    if t1.reasons or t2.reasons or not math.isfinite(rate + stderr):
        return Estimate(math.nan, math.nan, "s", ("T_phi needs a usable T1 and a usable T2.",))
    if exceeds_relaxation_limit(t1, t2):
        return Estimate(math.nan, math.nan, "s", (relaxation_limit_flag(t1, t2),))
    if rate < _FLAG_SIGMAS * stderr:
        limit = 1 / (max(rate, 0) + _LIMIT_SIGMAS * stderr)
        reason = (
            f"T2 is close to 2 T1, so T_phi is only known to exceed "
            f"{format_quantity(limit, 's')}: more shots would raise that limit."
        )
        return Estimate(math.nan, math.nan, "s", (reason,), lower_limit=limit)
    return Estimate(1 / rate, stderr / rate**2, "s")


def exceeds_relaxation_limit(t1: Estimate, t2: Estimate) -> bool:
    """Whether usable estimates put T2 above 2 T1 by more than their errors allow.

    Examples:
        >>> from qiskit_paraqnn import Estimate
        >>> from qiskit_paraqnn.experiments import exceeds_relaxation_limit
        >>> exceeds_relaxation_limit(Estimate(50e-6, 1e-6, "s"), Estimate(130e-6, 3e-6, "s"))
        True
    """
    rate, stderr = _dephasing_rate(t1, t2)
    return not (t1.reasons or t2.reasons) and rate < -_FLAG_SIGMAS * stderr


def relaxation_limit_flag(t1: Estimate, t2: Estimate, name: str = "T2") -> str:
    """Say that the two cannot both be right."""
    return (
        f"{name} > 2 T1: no steady qubit has {name} = {t2} with T1 = {t1}. "
        f"T1 may have changed between the two sweeps: measure both again."
    )


def _dephasing_rate(t1: Estimate, t2: Estimate) -> tuple[float, float]:
    if not (t1.value > 0 and t2.value > 0):
        return math.nan, math.nan
    stderr = math.hypot(t2.stderr / t2.value**2, t1.stderr / (2 * t1.value**2))
    return 1 / t2.value - 1 / (2 * t1.value), stderr
