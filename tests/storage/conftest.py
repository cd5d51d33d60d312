from pathlib import Path

import pytest

from qiskit_paraqnn.errors import InputError
from qiskit_paraqnn.storage.measurement import ReadOptions
from qiskit_paraqnn.storage.runs import Run
from qiskit_paraqnn.storage.sources import read


@pytest.fixture(scope="session")
def measurements(tmp_path_factory):
    """Read a source without analyzing it. Text and bytes are written to a file first."""
    folder = tmp_path_factory.mktemp("inputs")

    def read_all(source, name="input.csv", **given):
        if isinstance(source, str | bytes):
            (folder / name).write_bytes(source.encode() if isinstance(source, str) else source)
            source = folder / name
        options = ReadOptions(**given)
        found = read(source, options)
        return found.measurements(options) if isinstance(found, Run) else found

    return read_all


@pytest.fixture(scope="session")
def one_trace(measurements):
    def read_one(source, name="input.csv", **given):
        (only,) = measurements(source, name, **given)
        if only.error:
            raise InputError(only.error)
        return only.trace

    return read_one


@pytest.fixture(scope="session")
def saved_run_v1():
    """Written by `paraqnn run t1 --seed 1` in format version 1. Never regenerate it."""
    return Path(__file__).parent / "fixtures" / "run-v1.json"
