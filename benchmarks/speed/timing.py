"""Wall-clock timing."""

import compileall
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import qiskit_paraqnn

Task = tuple[str, Callable[[], object]]

PARAQNN = ("-m", "qiskit_paraqnn.cli")
# A task that takes longer than this is not repeated.
LONG_SECONDS = 5.0


def seconds(*tasks: Callable[[], object], rounds: int = 3) -> list[float]:
    """Return each task's median time. The tasks take turns, so that a busy machine slows all."""
    table = np.empty((rounds, len(tasks)))
    for row in table:
        for column, task in enumerate(tasks):
            start = time.perf_counter()
            task()
            row[column] = time.perf_counter() - start
    return np.median(table, axis=0).tolist()


def milliseconds(tasks: Iterable[Task]) -> pd.DataFrame:
    """Return a table of the median of three times for each task, or of one long time."""
    rows = {}
    for label, task in tasks:
        times = seconds(task, rounds=1)
        while times[0] < LONG_SECONDS and len(times) < 3:
            times += seconds(task, rounds=1)
        rows[label] = 1e3 * np.median(times)
    return pd.DataFrame(rows, index=["milliseconds"]).T.rename_axis("task")


def in_new_python(folder: Path, *arguments: str) -> Callable[[], object]:
    """Return a task that starts Python in a folder."""
    # As pip does on installing. A checkout may not have its bytecode yet.
    compileall.compile_dir(qiskit_paraqnn.__path__[0], quiet=1)
    command = [sys.executable, *arguments]
    return partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)
