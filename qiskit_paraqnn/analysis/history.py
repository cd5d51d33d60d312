"""What a qubit did during a job or a monitor's rounds, and what that means for its estimates."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..errors import InputError
from ..kinds import estimate_names
from ..method.network.network import Network
from ..method.scan.checks import MIN_POSITIONS, check_traces
from ..method.scan.scan import Scan, reconstruct_scan
from ..method.scan.series import Series
from ..result import Estimate, Finding, Reason, Reconstruction, rotation_error
from ..storage.history import History
from ..units import format_quantity
from .options import ReconstructionOptions
from .outcome import Outcome
from .steadiness import chance_if_steady

SCAN_BELOW = 0.005
"""A job is scanned at once if a steady qubit would have no more than this chance of its shots."""
FRINGES_SCAN_BELOW = 0.001
"""The same for fringes, whose scan costs as much as the analysis of a hundred traces."""

# Where no scan can say what changed, the test alone must be much surer.
_UNSTEADY_BELOW = 1e-4
# An average needs usable values for this share of the shots, and an error below this share of it.
_LEAST_USABLE, _LOOSEST_AVERAGE = 0.9, 0.25
# Decay times that differ by less than this factor add up to a plain exponential.
_BENDING_RANGE = 1.25
# Blocks that differ from the next by this share of their variance are too long to follow a qubit.
_UNRESOLVED = 0.4
# A relative variance v of the decay time lowers the stretch exponent by about this times v.
_STRETCH_PER_VARIANCE = 0.7
_OUT_OF_REACH = Reason(
    "The decay time moved beyond what the sweep can measure, so it has no usable average. The "
    "scan has the moments that can be used: for the others, spread the delays wider.",
    "moved_too_far",
)
_SIGNS_OF_MIXING = ("non-exponential envelope", "beating", "chirp")
_MISREAD_AS_WITHIN_A_SWEEP = ("walking rate", "fluctuating rate")


class DeferredScan(Scan):
    """A scan that is fitted when it is first read. That of a steady qubit seldom is."""

    def __init__(self, fit: Callable[[], Scan]) -> None:
        vars(self)["_fit"] = fit

    def __getattr__(self, name: str) -> Any:
        if name not in Scan.__dataclass_fields__:
            raise AttributeError(name)
        vars(self).update(vars(self._fit()))
        return vars(self)[name]


def with_histories(
    outcomes: list[Outcome], options: ReconstructionOptions, report: Callable[[str, int, int], None]
) -> list[Outcome]:
    """Give a scan to each outcome whose shots are in order, and heed it where the qubit moved."""
    if not isinstance(options.network, Network | None):
        return outcomes
    changed: dict[Outcome, Outcome] = {}
    suspects: list[tuple[Outcome, History, float]] = []
    for outcome in outcomes:
        history = outcome.measurement.history
        if history is None or outcome.result is None:
            continue
        if (kind := outcome.result.trace.kind) != history.trace.kind:
            history = replace(history, trace=history.trace.replace(kind=kind))
        chance = 1.0 if history.is_monitored else chance_if_steady(history, outcome.result)
        has_fringes = estimate_names(kind)[0].frequency is not None
        if history.is_monitored or chance < (FRINGES_SCAN_BELOW if has_fringes else SCAN_BELOW):
            suspects.append((outcome, history, chance))
        elif _can_scan(history):
            scan = DeferredScan(partial(_scan, history, options.network))
            changed[outcome] = replace(outcome, scan=scan, history=scan)
    work = partial(_scan_or_cause, network=options.network)
    scans = options.spread(work, [history for _, history, _ in suspects])
    for done, (outcome, history, chance) in enumerate(suspects):
        report("Histories", done, len(suspects))
        changed[outcome] = _with_scan(outcome, history, chance, next(scans))
    return [changed.get(each, each) for each in outcomes]


def _scan(history: History, network: Network | None) -> Scan:
    return reconstruct_scan(history.traces(), history.moments, *history.axis, network=network)


def _scan_or_cause(history: History, network: Network | None) -> Scan | str:
    try:
        return _scan(history, network)
    except InputError as error:
        return str(error)
    except (ArithmeticError, ValueError) as error:
        # The fit of all the shots stands, and so do those of the other qubits.
        return f"The scan failed: {error!r}"


def _can_scan(history: History) -> bool:
    """Whether the scan will take these traces, found without making each of them."""
    try:
        check_traces([history.sweep(each) for each in history.stretches] * MIN_POSITIONS)
    except InputError:
        return False
    return history.moments.size >= MIN_POSITIONS


def _with_scan(outcome: Outcome, history: History, chance: float, scan: Scan | str) -> Outcome:
    pooled = outcome.result
    assert pooled is not None
    if isinstance(scan, str):
        notes = (*outcome.notes, f"No history: {scan}")
        outcome = replace(outcome, measurement=replace(outcome.measurement, notes=notes))
        return replace(outcome, result=_if_unsteady(pooled, chance))
    result = _heeding(scan, history, pooled, chance)
    return replace(outcome, result=result, scan=scan, history=scan)


def _heeding(scan: Scan, history: History, pooled: Reconstruction, chance: float) -> Reconstruction:
    """Return the result of all the shots, with what the scan shows of how they differ."""
    changes = [each for each in scan.findings if each.name != "steady"]
    if scan.jumps and not history.is_monitored:
        # A block with a jump in it is bent, or dephases sooner, although the qubit does not.
        changes = [
            each
            for each in changes
            if each.details.get("estimate") == scan.tracked or each.name == "drifting readout"
        ]
    moving = list(dict.fromkeys(e.details["estimate"] for e in changes if "estimate" in e.details))
    if not moving:
        drifts = [each for each in changes if each.name == "drifting readout"]
        seen = [_restated(e, pooled) for e in scan.findings] if history.is_monitored else drifts
        result = replace(pooled, findings=(*pooled.findings, *seen))
        if drifts or (scan.estimates[scan.tracked].quality == "good").all():
            return result
        if chance <= _UNSTEADY_BELOW:
            result = _with_estimates(result, dict.fromkeys(scan.estimates), scan, history)
        return _if_unsteady(result, chance)

    averages = {name: _average(scan, name, history, pooled) for name in scan.estimates}
    span = "the rounds" if history.is_monitored else "the job"
    moves = [_moved(scan, name, span, is_averaged=bool(averages[name])) for name in moving]
    explained = _MISREAD_AS_WITHIN_A_SWEEP + _SIGNS_OF_MIXING * any(map(_bends_the_mean, moves))
    kept = [each for each in pooled.findings if each.name not in explained]
    result = replace(pooled, findings=(*moves, *changes, *kept))
    return _with_estimates(result, averages, scan, history)


def _restated(finding: Finding, pooled: Reconstruction) -> Finding:
    """Say that a qubit is steady without the scan's value, since the estimate is of all shots."""
    if finding.name != "steady" or not (whole := pooled.estimates.get(finding.details["estimate"])):
        return finding
    details = finding.details | {"value": whole.value, "stderr": whole.stderr}
    return Finding(
        f"steady: {details['estimate']} shows no clear change over the rounds", **details
    )


def _with_estimates(
    pooled: Reconstruction, averages: dict[str, Estimate | None], scan: Scan, history: History
) -> Reconstruction:
    """Put the averages in place of the mean signal's estimates, and doubt those that have none."""
    estimates = pooled.estimates | {
        name: each or _doubted(pooled.estimates[name], scan.estimates[name], history)
        for name, each in averages.items()
        if each or name in pooled.estimates
    }
    if "rotation_error" in estimates:
        stage = pooled.trace.schedule[0]
        estimates["rotation_error"] = rotation_error(estimates["rabi_frequency"], stage)
    result = replace(pooled, estimates=estimates)
    return result if result.reasons else replace(result, next_sweep=None)


def _average(scan: Scan, name: str, history: History, pooled: Reconstruction) -> Estimate | None:
    """Return the mean of an estimate over all the shots, if the scan has followed it."""
    series, weights = scan.estimates[name], history.shares
    if weights @ _has_only(series, "too_uncertain") < _LEAST_USABLE:
        return None
    # A value beyond the reach of the sweep is rough, and leaving it out would be worse.
    is_known = np.isfinite(series.value) & np.isfinite(series.stderr)
    weights = weights[is_known] / weights[is_known].sum()
    value, stderr = (
        float(weights @ series.value[is_known]),
        float(weights @ series.stderr[is_known]),
    )
    # That error holds if all blocks err alike. They share only the error of the shape and the
    # readout, which the fit of all shots has too.
    whole = pooled.estimates.get(name)
    if whole and whole.quality == "good":
        own = np.linalg.norm(weights * scan.unsmoothed[name].stderr[is_known])
        scale = value / whole.value if series.unit == "s" else 1.0
        shape = weights @ np.broadcast_to(series.shape_stderr, is_known.shape)[is_known]
        stderr = float(np.fmin(stderr, math.hypot(own, max(whole.stderr * scale, shape))))
    if series.unit != "s":
        return Estimate(value, stderr, series.unit)
    if not history.is_monitored:
        # A block that mixes decay times reads lower than their mean, by half their variance.
        mixed = _variance_within_blocks(np.log(series.value[is_known]), pooled)
        stderr = math.hypot(stderr, value * mixed / 2)
    return Estimate(value, stderr, "s") if stderr <= _LOOSEST_AVERAGE * value else None


def _doubted(pooled: Estimate, series: Series, history: History) -> Estimate:
    """Widen the error of the mean signal's estimate, until it reaches the scan's rough average."""
    is_known = np.isfinite(series.value)
    if pooled.reasons or not is_known.any():
        return pooled
    rough = np.average(series.value[is_known], weights=history.shares[is_known])
    stderr = math.hypot(pooled.stderr, rough - pooled.value)
    is_loose = pooled.unit == "s" and stderr > _LOOSEST_AVERAGE * pooled.value
    return replace(pooled, stderr=stderr, reasons=(_OUT_OF_REACH,) * is_loose)


def _variance_within_blocks(logarithms: np.ndarray, pooled: Reconstruction) -> float:
    """Estimate how much the logarithm of a decay time moves faster than the blocks can follow."""
    steps = float(np.mean(np.diff(logarithms) ** 2))
    stretch = pooled.parameters.get("stretch_exponent")
    if stretch is None or not stretch.value < 1 or steps / 2 < _UNRESOLVED * logarithms.var():
        # For a jump at a random moment in a block, this is the mean.
        return steps / 4
    return max(steps / 4, (1 - stretch.value) / _STRETCH_PER_VARIANCE - float(logarithms.var()))


def _moved(scan: Scan, name: str, span: str, *, is_averaged: bool) -> Finding:
    series = scan.estimates[name]
    # A value that has left the reach of the sweep is rough, and the very thing to report.
    is_shown = _has_only(series, "too_uncertain", "sweep_too_short", "sweep_too_long")
    values = series.value[is_shown] if is_shown.any() else series.value
    lowest, highest = float(np.nanmin(values)), float(np.nanmax(values))
    low, high = (format_quantity(each, series.unit) for each in (lowest, highest))
    meaning = "is its average" if is_averaged else "describes the mean signal"
    return Finding(
        f"moved: {name} ranged from {low} to {high} during {span}. The estimate {meaning}.",
        estimate=name,
        unit=series.unit,
        lowest=lowest,
        highest=highest,
    )


def _has_only(series: Series, *codes: str) -> np.ndarray:
    """Return which values are known, and bad for no other reasons than these."""
    return np.isfinite(series.value) & [
        set(series[k].codes) <= set(codes) for k in range(len(series))
    ]


def _bends_the_mean(move: Finding) -> bool:
    details = move.details
    return details["unit"] == "Hz" or details["highest"] > _BENDING_RANGE * details["lowest"]


def _if_unsteady(result: Reconstruction, chance: float) -> Reconstruction:
    if chance > _UNSTEADY_BELOW:
        return result
    finding = Finding(
        "unsteady: the signal changed during the job. The estimates describe its mean.",
        chance=chance,
    )
    return replace(result, findings=(finding, *result.findings))
