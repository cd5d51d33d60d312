"""Scans, spectra, monitoring, whole devices and training, which have no stock counterpart."""

from __future__ import annotations

import io
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from qiskit.providers import BackendV2
from qiskit_experiments.framework import BaseExperiment
from qiskit_ibm_runtime.fake_provider import FakeManilaV2

from qiskit_paraqnn import (
    ParaQNNCPMG,
    ParaQNNT1,
    ParaQNNT2Ramsey,
    ParaQNNZZ,
    Run,
    Trace,
    analyze,
    backend_from_profile,
    characterize,
    load_run,
    monitor,
    reconstruct_scan,
    train,
)

from .interfaces import read_file
from .peers import FIRST_SEED, TITLES, chip
from .timing import Task, milliseconds

CALIBRATIONS = Path(__file__).parents[2] / "calibrations"
SHOTS = 100
SWEEPS = (100, 1000)


def table() -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as name:
        return milliseconds([*_scans(), *_files(Path(name)), *_jobs(), *_runs(Path(name))])


def _night(kind: str, sweeps: int) -> xr.DataArray:
    """Return sweeps of 41 points, of a qubit whose T1 or frequency switches."""
    times, clock = np.linspace(0, 400e-6, 41), 120.0 * np.arange(sweeps)
    is_on = (np.sin(clock / 2000) + np.sin(clock / 1300) > 0.6)[:, None]
    relaxation = 0.03 + 0.92 * np.exp(-times / np.where(is_on, 45e-6, 120e-6))
    turns = times * np.where(is_on, 15e3, 18e3)
    fringes = 0.5 + 0.45 * np.exp(-times / 150e-6) * np.cos(2 * np.pi * turns)
    ones = np.random.default_rng(FIRST_SEED).binomial(
        SHOTS, relaxation if kind == "t1" else fringes
    )
    return xr.DataArray(ones / SHOTS, {"elapsed_s": clock, "delay_s": times}, name="p1")


def _scans() -> Iterator[Task]:
    for kind, title in TITLES.items():
        for sweeps in SWEEPS:
            night = _night(kind, sweeps)
            traces = [Trace(night.delay_s.values, each, SHOTS, kind) for each in night.values]
            scan = partial(reconstruct_scan, traces, night.elapsed_s.values)
            yield f"`reconstruct_scan`, {sweeps:,} {title} sweeps", scan


def _files(folder: Path) -> Iterator[Task]:
    night = _night("t1", SWEEPS[-1])
    rows = night.to_dataframe().reset_index()
    rows.to_csv(folder / "night.csv", index=False)
    rows.to_excel(folder / "night.xlsx", index=False)
    night.to_netcdf(folder / "night.nc", engine="h5netcdf")
    for label, suffix in (("CSV", "csv"), ("a workbook", "xlsx"), ("netCDF in HDF5", "nc")):
        path = folder / f"night.{suffix}"
        yield f"Read {len(night):,} sweeps from {label}", partial(read_file, path)
    whole = partial(analyze, folder / "night.csv", "t1", shots=SHOTS)
    yield f"`analyze`, {len(night):,} T1 sweeps from CSV", whole


def _jobs() -> Iterator[Task]:
    for title, experiment in (("T1", ParaQNNT1), ("Ramsey", ParaQNNT2Ramsey)):
        run = _measured(experiment(qubit=0), "simulated_qubit")
        yield f"`analyze`, one {title} job", partial(analyze, run)
        yield f"The same with its `scan`, {title}", lambda run=run: analyze(run)[0].scan.jumps
    decays = _measured(ParaQNNCPMG(qubit=0), "coloured_noise")
    yield "`analyze`, CPMG decays and their noise spectrum", partial(analyze, decays)
    yield "`analyze`, ZZ", partial(analyze, _measured(ParaQNNZZ((0, 1)), "coupled_pair"))


def _runs(folder: Path) -> Iterator[Task]:
    def watch() -> None:
        path = Path(tempfile.mkdtemp(dir=folder), "night.json")
        with redirect_stderr(io.StringIO()):
            monitor(_backend("restless"), [0], "t1", every=600, duration=8 * 3600, path=path)

    device = partial(characterize, FakeManilaV2(), seed_simulator=FIRST_SEED)
    yield "`monitor`, 48 simulated rounds", watch
    yield "`characterize`, 5 simulated qubits", device
    yield "The same in rounds, to 3%", partial(device, relative_error=0.03)
    yield "`train`, 20 traces", partial(train, chip("t1", 20), progress=False)


def _backend(profile: str) -> BackendV2:
    return backend_from_profile(CALIBRATIONS / f"{profile}.json", seed=FIRST_SEED)


def _measured(experiment: BaseExperiment, profile: str) -> Run:
    return load_run(experiment.run(_backend(profile), analysis=None))
