"""qiskit-experiments' own curve fit, run on a trace for comparison."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from qiskit_experiments.curve_analysis import CurveAnalysis, DecayAnalysis
from qiskit_experiments.data_processing import DataProcessor
from qiskit_experiments.framework import ExperimentData

from ..kinds import EstimateNames, estimate_names
from ..result import Estimate, rotation_error
from ..storage.runs.records import STOCK_PHASES
from ..trace import Trace
from .stock_analyses import T1, Decay, Hahn, Oscillation, Quadratures, Ramsey, Train

MAX_FIT_POINTS = 2000
"""Longer traces are averaged down to this many points; the stock analysis is slow per point."""

_MAX_CURVE_POINTS = 200_000
# The cosine of the angle within which two phases are one.
_SAME_PHASE = 0.9999
# The stock analysis for each stage of a kind.
_STOCK: dict[str, tuple[type[CurveAnalysis], ...]] = {
    "t1": (T1,),
    "ramsey": (Ramsey,),
    "hahn": (Hahn,),
    "rabi": (Oscillation,),
    "drive_decay_probe": (Oscillation, Decay, Oscillation),
}


@dataclass(frozen=True, eq=False)
class StandardFit:
    """What the standard analysis makes of a trace.

    Attributes:
        estimates: Under the same names as ours, each with the stock analysis's own verdict.
        curve: Times and values of the fitted curve in the trace's units; None if the fit failed.
        reduced_chisq: Of the fit, or the worst of the stages' fits; NaN if it failed.
    """

    estimates: dict[str, Estimate]
    curve: tuple[np.ndarray, np.ndarray] | None = None
    reduced_chisq: float = math.nan


@dataclass(frozen=True, eq=False)
class _Points:
    times: np.ndarray
    values: np.ndarray
    shots: np.ndarray | None
    series: np.ndarray | None = None

    def between(self, start: float, stop: float) -> _Points:
        inside = (self.times >= start) & (self.times <= stop)
        shots = None if self.shots is None else self.shots[inside]
        return _Points(self.times[inside] - start, self.values[inside], shots)


def standard_fit(trace: Trace) -> StandardFit:
    """Fit the sweep points of a trace with the stock analysis for its kind.

    Counts reach the stock analysis unchanged. It is helped where a competent user would help
    it: a raw signal is scaled to the range that it expects, a gate train starts from the
    strongest tone near the programmed frequency, and programmed stages are fitted one by one.
    A failure gives estimates that are NaN and say why; nothing is raised.
    """
    names = estimate_names(trace.kind)
    if trace.has_quadratures and (both := _x_and_y(trace)):
        return _fit(Quadratures, names[0], both)
    # The other stock models have no place for a second phase.
    points = _sweep_points(trace, np.cos(trace.phase - trace.phase[0]) > _SAME_PHASE)
    if trace.kind is None:
        decay = _fit(Decay, EstimateNames(names[0].decay_time), points)
        fringes = _fit(Oscillation, names[0], points)
        clearly_better = fringes.reduced_chisq < 0.8 * decay.reduced_chisq
        return fringes if clearly_better or decay.curve is None else decay
    if len(trace.schedule) == len(names) > 1:
        fit = _fit_stages(trace, _STOCK[trace.kind], points)
    else:
        programmed = trace.schedule[0].frequency if trace.schedule else 0.0
        fit = _fit(_STOCK[trace.kind][0], names[0], points, programmed)
    if trace.schedule and trace.schedule[0].gate_angle and "rabi_frequency" in fit.estimates:
        rabi = fit.estimates["rabi_frequency"]
        fit.estimates["rotation_error"] = rotation_error(rabi, trace.schedule[0])
    return fit


def _x_and_y(trace: Trace) -> _Points | None:
    """Return the points that the stock RamseyXY would have measured, if there are both."""
    x, y = (
        _sweep_points(trace, np.cos(trace.phase - phase) > _SAME_PHASE)
        for phase in STOCK_PHASES.values()
    )
    if not (x.times.size and y.times.size):
        return None
    shots = None if x.shots is None else np.r_[x.shots, y.shots]
    series = np.repeat(list(STOCK_PHASES), [x.times.size, y.times.size])
    return _Points(np.r_[x.times, y.times], np.r_[x.values, y.values], shots, series)


def _sweep_points(trace: Trace, chosen: np.ndarray) -> _Points:
    sweep = np.flatnonzero(trace.is_sweep & chosen)
    order = sweep[np.argsort(trace.times[sweep], kind="stable")]
    times, values = trace.times[order], trace.values[order]
    weights = np.ones(order.size) if trace.shots is None else trace.shots[order]
    if order.size > MAX_FIT_POINTS:
        starts = np.linspace(0, order.size, MAX_FIT_POINTS, endpoint=False).astype(int)
        totals = np.add.reduceat(weights, starts)
        times, values = (np.add.reduceat(a * weights, starts) / totals for a in (times, values))
        weights = totals
    return _Points(times, values, None if trace.shots is None else weights)


def _fit_stages(
    trace: Trace, analyses: Sequence[type[CurveAnalysis]], points: _Points
) -> StandardFit:
    stops = [*(stage.start for stage in trace.schedule[1:]), math.inf]
    fits, curves = [], []
    stages = zip(trace.schedule, stops, analyses, estimate_names(trace.kind), strict=True)
    for stage, stop, analysis, names in stages:
        fits.append(_fit(analysis, names, points.between(stage.start, stop), stage.frequency))
        if curve := fits[-1].curve:
            curves.append((curve[0] + stage.start, curve[1]))
    return StandardFit(
        {name: each for fit in fits for name, each in fit.estimates.items()},
        (np.concatenate([t for t, _ in curves]), np.concatenate([y for _, y in curves]))
        if curves
        else None,
        float(np.fmax.reduce([fit.reduced_chisq for fit in fits])),
    )


def _fit(
    stock: type[CurveAnalysis], stage: EstimateNames, points: _Points, programmed: float = 0.0
) -> StandardFit:
    names = {key: name for key, name in zip(("tau", "freq"), stage, strict=True) if name}
    try:
        return _run_stock(Train(programmed) if programmed else stock(), names, points)
    except Exception as error:
        reason = f"The standard fit failed: {error}"
        return StandardFit(
            {
                name: Estimate(math.nan, math.nan, _unit(key), (reason,))
                for key, name in names.items()
            }
        )


def _run_stock(analysis: CurveAnalysis, names: Mapping[str, str], points: _Points) -> StandardFit:
    offset, scale = _expected_range(analysis, points)
    levels = (points.values - offset) / scale
    analysis.set_options(plot=False, result_parameters=list(names))
    if points.shots is None:
        analysis.set_options(data_processor=DataProcessor("memory"))
        outcomes = [{"memory": [level], "shots": 1} for level in levels]
    else:
        # The echo analysis reads P(0).
        high, low = "01" if isinstance(analysis, Hahn) else "10"
        ones = np.rint(np.clip(levels, 0, 1) * points.shots).astype(int).tolist()
        shots = np.rint(points.shots).astype(int).tolist()
        outcomes = [
            {"counts": {high: k, low: n - k}, "shots": n} for k, n in zip(ones, shots, strict=True)
        ]
    data = ExperimentData()
    series = [None] * levels.size if points.series is None else points.series.tolist()
    data.add_data(
        [
            {**each, "metadata": {"xval": time, "series": name}}
            for each, time, name in zip(outcomes, points.times, series, strict=True)
        ]
    )
    # `run` would start threads, and swallow the error that we want to report.
    results, _ = analysis._run_analysis(data)
    by_name = {result.name: result for result in results}
    summary = by_name["fit_summary"].data
    if not summary.success:
        raise RuntimeError("it did not converge.")

    estimates = {}
    for key, name in names.items():
        verdict = f"qiskit-experiments calls this fit bad (reduced χ² {summary.reduced_chisq:.3g})."
        value, reasons = by_name[key].value, () if by_name[key].quality == "good" else (verdict,)
        estimates[name] = Estimate(float(value.n), float(value.s), _unit(key), reasons)
    periods = abs(summary.params.get("freq", 0.0)) * np.ptp(points.times)
    count = int(np.clip(16 * periods, 400, _MAX_CURVE_POINTS))
    times = np.linspace(points.times.min(), points.times.max(), count)
    curve = offset + scale * analysis.models[0].eval(x=times, **summary.params)
    return StandardFit(estimates, (times, curve), float(summary.reduced_chisq))


def _unit(parameter: str) -> str:
    return "Hz" if parameter == "freq" else "s"


def _expected_range(analysis: CurveAnalysis, points: _Points) -> tuple[float, float]:
    """Return the offset and scale that map the stock analysis's levels onto the values."""
    echo = isinstance(analysis, Hahn)
    third = max(1, points.values.size // 3)
    rising = points.values[:third].mean() < points.values[-third:].mean()
    if points.shots is not None:
        return (1.0, -1.0) if echo and rising else (0.0, 1.0)
    end, start = points.values.min(), points.values.max()
    if start == end:
        raise RuntimeError("the signal is constant.")
    if rising and isinstance(analysis, DecayAnalysis):
        end, start = start, end
    return (2 * end - start, 2 * (start - end)) if echo else (end, start - end)
