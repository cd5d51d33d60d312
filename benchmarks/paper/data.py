"""The three data sets: generated here, or read from the authors' files."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from qiskit_paraqnn.simulation import simulate

HELD_OUT = 0.2
DATA_SEED = 42


@dataclass(frozen=True, eq=False)
class DataSet:
    """One regime's trace in time order. `is_test` marks the points that a random split hides."""

    regime: str
    time_us: np.ndarray
    measured: np.ndarray
    ideal: np.ndarray
    is_test: np.ndarray

    def held_out(self, split: str) -> np.ndarray:
        """Return which points the split, "random" or "tail", keeps from training."""
        count = self.time_us.size
        return self.is_test if split == "random" else np.arange(count) >= (1 - HELD_OUT) * count

    @cached_property
    def fingerprint(self) -> str:
        """Keeps stored runs on different data apart."""
        columns = np.stack([self.time_us, self.measured, self.ideal, self.is_test])
        return hashlib.sha256(columns.astype("<f4").tobytes()).hexdigest()[:8]

    def thinned(self, stride: int) -> "DataSet":
        """Return every `stride`-th point."""
        columns = (self.time_us, self.measured, self.ideal, self.is_test)
        return DataSet(self.regime, *(column[::stride] for column in columns))


def load_data(regime: str, folder: Path | None) -> DataSet:
    """Read `<regime>.npz` from `folder` or, without a folder, simulate the regime."""
    if folder is not None:
        with np.load(folder / f"{regime}.npz") as file:
            columns = (file[name].astype(float) for name in ("time_us", "measured", "ideal"))
            return DataSet(regime, *columns, file["is_test"])
    simulated = simulate(regime, seed=DATA_SEED)
    count = simulated.times.size
    is_test = np.random.default_rng(DATA_SEED).permutation(count) < HELD_OUT * count
    return DataSet(regime, simulated.times * 1e6, simulated.measured, simulated.ideal, is_test)
