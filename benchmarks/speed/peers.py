"""ParaQNN against the stock analysis, and against the paper's training."""

from __future__ import annotations

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from qiskit_paraqnn import Trace, reconstruct, reconstruct_many
from qiskit_paraqnn.published import PAPER_SETTINGS

from .. import stock
from ..accuracy.families import draw
from ..paper.data import load_data
from ..paper.epoch_speed import train_plain
from .timing import seconds

FIRST_SEED = 20_000
TITLES = {"t1": "T1", "ramsey": "Ramsey"}
CLEAN = {"t1": "clean decay", "ramsey": "clean fringes"}


def chip(kind: str, count: int = 156) -> list[Trace]:
    """Return traces of 51 points, a tenth of them with outliers."""
    first = FIRST_SEED + (kind == "ramsey")
    families = ("outliers" if k % 10 == 0 else CLEAN[kind] for k in range(count))
    return [draw(family, first + 2 * k, 51).trace for k, family in enumerate(families)]


def compared(theirs: float, ours: float) -> dict[str, float]:
    """Return a row of a table, from the seconds that each side takes for one trace."""
    return {
        "stock (ms a trace)": 1e3 * theirs,
        "ours (ms a trace)": 1e3 * ours,
        "stock / ours": theirs / ours,
    }


def against_stock() -> pd.DataFrame:
    rows = {}
    for kind, name in TITLES.items():
        # The first call of each side loads modules.
        _stock(list(map(stock.counts_of, chip(kind, 1))), kind)
        _ours([chip(kind, 1)])
        first = FIRST_SEED + (kind == "ramsey")
        disturbed = ["Gaussian", "outliers", "burst", "telegraph", "drift"] * 4
        workloads = {
            f"{name}, 156 traces of 51 points together": (chip(kind), True),
            f"{name}, one clean trace of 101 points": (
                [draw(CLEAN[kind], first + k).trace for k in range(20)],
                False,
            ),
            f"{name}, one disturbed trace of 101 points": (
                [draw(family, first + 2 * k).trace for k, family in enumerate(disturbed)],
                False,
            ),
        }
        for label, (traces, together) in workloads.items():
            counts = [stock.counts_of(trace) for trace in traces]
            groups = [traces] if together else [[trace] for trace in traces]
            tasks = partial(_stock, counts, kind), partial(_ours, groups)
            times = seconds(*tasks)
            rows[label] = compared(*np.divide(times, len(traces)))
    return pd.DataFrame(rows).T.rename_axis("workload")


def against_published_training(folder: Path | None) -> pd.DataFrame:
    """Compare CPU time on one thread. The published training is scaled from five epochs."""
    threads, rows = torch.get_num_threads(), {}
    torch.set_num_threads(1)
    for regime, settings in PAPER_SETTINGS.items():
        data = load_data(regime, folder)
        columns = np.stack([data.time_us, data.measured, data.ideal])[:, ~data.is_test]
        train_plain(replace(settings, epochs=1), columns)
        start = time.thread_time()
        train_plain(replace(settings, epochs=5), columns)
        published = (time.thread_time() - start) * settings.epochs / 5
        start = time.thread_time()
        reconstruct(1e-6 * columns[0], columns[1])
        ours = time.thread_time() - start
        rows[regime] = {
            "published (CPU s)": published,
            "ours (CPU s)": ours,
            "published / ours": published / ours,
        }
    torch.set_num_threads(threads)
    return pd.DataFrame(rows).T.rename_axis("set")


def _stock(counts: list, kind: str) -> None:
    for data in counts:
        stock.analyze(data, kind)


def _ours(groups: list[list[Trace]]) -> None:
    for group in groups:
        reconstruct_many(group)
