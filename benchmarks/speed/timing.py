"""Wall-clock timing."""

import time
from collections.abc import Callable

import numpy as np


def seconds(*tasks: Callable[[], object], rounds: int = 3) -> list[float]:
    """Return each task's median time. The tasks take turns, so that a busy machine slows all."""
    table = np.empty((rounds, len(tasks)))
    for row in table:
        for column, task in enumerate(tasks):
            start = time.perf_counter()
            task()
            row[column] = time.perf_counter() - start
    return np.median(table, axis=0).tolist()
