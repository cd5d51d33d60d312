"""Finished trainings on disk, one file each, so that a benchmark can be resumed."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .data import DataSet
from .models import Arrays, train_and_predict
from .protocol import Run


@dataclass(frozen=True)
class Store:
    """A folder of finished trainings."""

    folder: Path

    def load(self, run: Run, data: DataSet) -> Arrays | None:
        """Return what a training produced, or None if it has not been done."""
        path = self._path(run, data)
        if not path.exists():
            return None
        with np.load(path) as file:
            return dict(file)

    def train(self, run: Run, data: DataSet) -> float:
        """Do a training, keep what it produced, and return its CPU seconds."""
        start = time.process_time()
        arrays = train_and_predict(run, data)
        seconds = time.process_time() - start
        path = self._path(run, data)
        path.parent.mkdir(parents=True, exist_ok=True)
        # An interrupted write must not pass for a finished run.
        unfinished = path.with_suffix(".part.npz")
        np.savez(unfinished, cpu_seconds=seconds, **arrays)
        unfinished.replace(path)
        return seconds

    def _path(self, run: Run, data: DataSet) -> Path:
        return self.folder / f"{data.regime}-{data.fingerprint}" / f"{run.name}.npz"
