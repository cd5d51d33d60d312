"""`ParaQNNAnalysis` against the stock analysis, both through an `ExperimentData`."""

from __future__ import annotations

from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
from qiskit_experiments.framework import BaseAnalysis, CompositeAnalysis, ExperimentData

from qiskit_paraqnn import ParaQNNAnalysis, Trace

from .. import stock
from .peers import FIRST_SEED, TITLES, chip, compared
from .timing import seconds

SINGLE_TRACES = 10


def table() -> pd.DataFrame:
    rows = {}
    for kind, title in TITLES.items():
        traces = chip(kind)
        ours = partial(ParaQNNAnalysis, kind=kind, plot=False, curve_fit=False)
        theirs = partial(stock.analysis_for, kind)
        singles = list(map(stock.counts_of, traces[:SINGLE_TRACES]))
        analyses = theirs(), ours(), ours(curve_fit=True)
        times = seconds(*(partial(_run, each, singles) for each in analyses))
        base, alone, with_fit = np.divide(times, len(singles))
        rows[f"{title}, one trace"] = compared(base, alone)
        rows[f"{title}, one trace, with the standard fit too"] = compared(base, with_fit)

        parts = [CompositeAnalysis([make() for _ in traces]) for make in (theirs, ours)]
        tasks = [partial(_run, each, [_parallel_data(traces)]) for each in (*parts, ours())]
        base, children, whole = np.divide(seconds(*tasks, rounds=1), len(traces))
        rows[f"{title}, {len(traces)} components of a composite"] = compared(base, children)
        rows[f"{title}, the same with one analysis for the whole"] = compared(base, whole)
    return pd.DataFrame(rows).T.rename_axis("workload")


def _run(analysis: BaseAnalysis, datasets: list[ExperimentData]) -> None:
    for data in datasets:
        analysis.run(data, replace_results=True).block_for_results()
        if errors := data.errors():
            raise RuntimeError(errors)


def _parallel_data(traces: list[Trace]) -> ExperimentData:
    """Return the counts that a `ParallelExperiment` of these traces would have."""
    rng, qubits = np.random.default_rng(FIRST_SEED), range(len(traces))
    shots, records = int(traces[0].shots[0]), []
    for point in range(traces[0].times.size):
        ones = np.rint([shots * each.values[point] for each in traces])
        bits = rng.permuted(np.arange(shots)[:, None] < ones[::-1], axis=0)
        metadata = {
            "composite_index": list(qubits),
            "composite_metadata": [{"xval": each.times[point]} for each in traces],
            "composite_qubits": [[qubit] for qubit in qubits],
            "composite_clbits": [[qubit] for qubit in qubits],
        }
        counts = Counter(map("".join, np.where(bits, "1", "0").tolist()))
        records.append({"counts": dict(counts), "shots": shots, "metadata": metadata})
    data = ExperimentData()
    data.metadata.update(
        component_types=[traces[0].kind] * len(traces),
        component_metadata=[{"physical_qubits": [qubit]} for qubit in qubits],
    )
    data.add_data(records)
    return data
