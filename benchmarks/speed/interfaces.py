"""Every other thing that a user waits for, on a small and a large input."""

from __future__ import annotations

import io
import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from qiskit_experiments.framework import ExperimentEncoder
from qiskit_ibm_runtime.fake_provider import FakeFez

from qiskit_paraqnn import ParaQNNDevice, ParaQNNRabi, ParaQNNT1, reconstruct_many, save_run
from qiskit_paraqnn.analysis.sources import read
from qiskit_paraqnn.plotting import plot_reconstruction
from qiskit_paraqnn.simulation import simulate
from qiskit_paraqnn.storage.measurement import ReadOptions
from qiskit_paraqnn.storage.runs.run import Run

from .timing import PARAQNN, Task, in_new_python, milliseconds


def table() -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        return milliseconds([*_tables(folder), *_jobs(folder), *_figures(), *_commands(folder)])


def _commands(folder: Path) -> Iterator[Task]:
    for code in (
        "import qiskit_paraqnn",
        "from qiskit_paraqnn import reconstruct",
        "from qiskit_paraqnn import ParaQNNRabi",
    ):
        yield f"`{code}`", in_new_python(folder, "-c", code)
    for line in (
        "--help",
        "run rabi",
        "run t1 --backend fake_fez",
        "run drive-decay-probe --backend fake_fez",
        "run t1 --backend fake_fez --qubits 0-155",
    ):
        label = f"`paraqnn {line}`" + " (156 qubits, with the report)" * ("155" in line)
        yield label, in_new_python(folder, *PARAQNN, *line.split())


def _tables(folder: Path) -> Iterator[Task]:
    for points in (101, 1_000_000):
        times = np.linspace(0, 4e-4, points)
        values = np.random.default_rng(0).binomial(1000, np.exp(-times / 1e-4)) / 1000
        frame = pd.DataFrame({"time_s": times, "value": values})
        frame.to_csv(folder / f"{points}.csv", index=False)
        frame.to_csv(folder / f"{points}-commas.csv", index=False, sep=";", decimal=",")
        np.savez_compressed(folder / f"{points}.npz", **frame)
        for label, ending in (
            ("CSV", ".csv"),
            ("CSV with decimal commas", "-commas.csv"),
            ("npz", ".npz"),
        ):
            yield f"Read {label}, {points:,} rows", partial(read_file, folder / f"{points}{ending}")


def _jobs(folder: Path) -> Iterator[Task]:
    backend = FakeFez()
    experiments = {
        "T1": partial(ParaQNNT1, qubit=3, backend=backend),
        "Rabi": partial(ParaQNNRabi, qubit=3, backend=backend),
        "T1 on 156 qubits": partial(ParaQNNDevice, backend=backend, kinds=("t1",)),
    }
    for name, make in experiments.items():
        yield f"Build circuits, {name}", lambda make=make: make().circuits()
        yield f"Build, transpile and check limits, {name}", lambda make=make: make().plan()
        yield (
            f"Build, transpile and simulate, {name}",
            lambda make=make: make().run(analysis=None).block_for_results(),
        )
        if name != "Rabi":
            data, saved, encoded = (
                make().run(analysis=None).block_for_results(),
                folder / f"{name}.json",
                folder / f"{name}-data.json",
            )
            save_run(data, saved)
            encoded.write_text(json.dumps(data, cls=ExperimentEncoder))
            yield f"Read saved run, {name}", partial(read_file, saved)
            yield f"Read ExperimentEncoder JSON, {name}", partial(read_file, encoded)


def _figures() -> Iterator[Task]:
    for points in (101, 50_000):
        (result,) = reconstruct_many([simulate("rabi", n_points=points).trace])
        yield (
            f"Figure as PNG, {points:,} points",
            lambda result=result: plot_reconstruction(result).savefig(io.BytesIO()),
        )


def read_file(path: Path) -> object:
    """Read a file as far as its traces."""
    options = ReadOptions()
    found = read(path, options)
    return found.measurements(options) if isinstance(found, Run) else found
