"""qiskit-experiments' own analyses, called as their users call them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from qiskit_experiments.curve_analysis import CurveAnalysis, DampedOscillationAnalysis
from qiskit_experiments.data_processing import DataProcessor
from qiskit_experiments.framework import ExperimentData
from qiskit_experiments.library.characterization import (
    T1Analysis,
    T2HahnAnalysis,
    T2RamseyAnalysis,
)

from qiskit_paraqnn import Estimate, Trace

ANALYSES = {
    "t1": (T1Analysis, "T1"),
    "ramsey": (T2RamseyAnalysis, "T2star"),
    "hahn": (T2HahnAnalysis, "T2"),
    "rabi": (DampedOscillationAnalysis, "tau"),
}


def counts_of(trace: Trace) -> ExperimentData:
    """Return the counts or, of a raw signal, the levels between 0 and 1 that the fits expect."""
    if trace.shots is None:
        levels = (trace.values - trace.values.min()) / np.ptp(trace.values)
        levels = 1 - levels if levels[0] < levels[-1] else levels
        outcomes = [{"memory": [level], "shots": 1} for level in levels]
    else:
        outcomes = [
            {"counts": {"1": round(p * n), "0": round((1 - p) * n)}, "shots": int(n)}
            for p, n in zip(trace.values, trace.shots, strict=True)
        ]
    data = ExperimentData()
    data.add_data(
        [each | {"metadata": {"xval": t}} for each, t in zip(outcomes, trace.times, strict=True)]
    )
    return data


def analysis_for(kind: str, **options: Any) -> CurveAnalysis:
    analysis = ANALYSES[kind][0]()
    analysis.set_options(plot=False, **options)
    return analysis


def analyze(data: ExperimentData, kind: str, **options: Any) -> ExperimentData:
    if "memory" in data.data(0):
        options["data_processor"] = DataProcessor("memory")
    return analysis_for(kind, **options).run(data, replace_results=True).block_for_results()


def decay_time(trace: Trace, **options: Any) -> Estimate:
    table = analyze(counts_of(trace), trace.kind, **options).analysis_results(dataframe=True)
    rows = table[table.name == ANALYSES[trace.kind][1]]
    if rows.empty:
        return Estimate(math.nan, math.nan, "s", ("The fit failed.",))
    row = rows.iloc[0]
    return Estimate(row.value.n, row.value.s, "s", () if row.quality == "good" else ("Bad fit.",))
