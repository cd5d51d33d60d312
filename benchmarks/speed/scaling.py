"""Time and memory at ten times the size, each measured in a fresh process."""

from __future__ import annotations

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd

from qiskit_paraqnn import reconstruct_many
from qiskit_paraqnn.simulation import simulate

from .peers import FIRST_SEED, chip

SIZES = {"points": (50_000, 500_000), "traces": (156, 1560)}


def table() -> pd.DataFrame:
    rows = {}
    for unit, sizes in SIZES.items():
        for size in sizes:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                rows[f"{size:,} {unit}"] = pool.submit(_measure, unit, size).result()
    return pd.DataFrame(rows).T.rename_axis("size")


def _measure(unit: str, size: int) -> dict[str, float]:
    reconstruct_many(chip("t1", 2))
    if unit == "points":
        traces = [simulate("rabi", n_points=size, seed=FIRST_SEED).trace]
    else:
        traces = chip("t1", size)
    before, start = _megabytes("VmRSS"), time.perf_counter()
    reconstruct_many(traces)
    return {
        "seconds": time.perf_counter() - start,
        "peak added memory (MB)": _megabytes("VmHWM") - before,
    }


def _megabytes(field: str) -> float:
    """Read Linux's account of this process; elsewhere there is none to read."""
    status = Path("/proc/self/status")
    lines = status.read_text().splitlines() if status.exists() else []
    return next(
        (int(line.split()[1]) / 1024 for line in lines if line.startswith(field)), float("nan")
    )
