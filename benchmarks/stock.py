"""qiskit-experiments' own analyses, called as their users call them."""

from __future__ import annotations

import math
from typing import Any

from qiskit_experiments.framework import ExperimentData
from qiskit_experiments.library.characterization import T1Analysis, T2RamseyAnalysis

from qiskit_paraqnn import Estimate, Trace

ANALYSES = {"t1": (T1Analysis, "T1"), "ramsey": (T2RamseyAnalysis, "T2star")}


def counts_of(trace: Trace) -> ExperimentData:
    data = ExperimentData()
    data.add_data(
        [
            {
                "counts": {"1": round(p * n), "0": round((1 - p) * n)},
                "shots": int(n),
                "metadata": {"xval": t},
            }
            for t, p, n in zip(trace.times, trace.values, trace.shots, strict=True)
        ]
    )
    return data


def analyze(data: ExperimentData, kind: str, **options: Any) -> ExperimentData:
    analysis = ANALYSES[kind][0]()
    analysis.set_options(plot=False, **options)
    return analysis.run(data, replace_results=True).block_for_results()


def decay_time(trace: Trace, **options: Any) -> Estimate:
    table = analyze(counts_of(trace), trace.kind, **options).analysis_results(dataframe=True)
    rows = table[table.name == ANALYSES[trace.kind][1]]
    if rows.empty:
        return Estimate(math.nan, math.nan, "s", ("The fit failed.",))
    row = rows.iloc[0]
    return Estimate(row.value.n, row.value.s, "s", () if row.quality == "good" else ("Bad fit.",))
