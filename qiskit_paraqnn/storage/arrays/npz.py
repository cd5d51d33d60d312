"""NumPy's npz and npy files, and the npz files that Qibocal writes."""

from __future__ import annotations

import io
import json
import re
import zipfile
from collections.abc import Iterator

import numpy as np
import xarray as xr

from ...errors import InputError
from ..limits import MAX_COLUMNS, Unpacker, require_at_most
from ..measurement import ReadOptions
from ..sweeps.columns import Table
from .datasets import tables_in
from .named import dataset_from_arrays

# Qibocal names each array by its qubit, in JSON, with anything else that tells it apart.
_QIBOCAL_KEY = r'"[^"\\]*"|\d+|\[[\w", .-]*\]'
# Its times are in nanoseconds, and its signal is a magnitude. Some versions take a trend out of
# the phase, so the two do not make an IQ point.
_QIBOCAL_FIELDS = {"wait": "wait_ns", "length": "duration_ns", "signal": "magnitude", "phase": None}


def read_npz(data: bytes, options: ReadOptions) -> list[Table]:
    """Return the arrays of a file together or, of several structured ones, each alone."""
    return tables_in(_datasets(_load(data)), options)


def _datasets(arrays: dict[str, np.ndarray]) -> Iterator[xr.Dataset]:
    tables = {name: each for name, each in arrays.items() if each.dtype.names}
    is_qibocal = all(
        re.fullmatch(_QIBOCAL_KEY, name) and {"wait", "length"} & set(each.dtype.names or ())
        for name, each in arrays.items()
    )
    if is_qibocal:
        yield from (_from_qibocal(name, each) for name, each in tables.items())
    elif len(tables) > 1:
        rest = {name: each for name, each in arrays.items() if name not in tables}
        for name, each in tables.items():
            yield dataset_from_arrays({name: each, **rest}).assign_coords(array=name)
    else:
        yield dataset_from_arrays(arrays)


def _from_qibocal(key: str, array: np.ndarray) -> xr.Dataset:
    renamed = {field: _QIBOCAL_FIELDS.get(field, field) for field in array.dtype.names or ()}
    dims = ("shot", "point")[-array.ndim :]
    dataset = xr.Dataset({new: (dims, array[old]) for old, new in renamed.items() if new})
    qubit, *rest = label if isinstance(label := json.loads(key), list) else [label]
    settings = {f"setting {number}": each for number, each in enumerate(rest, start=1)}
    return dataset.assign_coords(qubit=qubit, **settings)


def _load(data: bytes) -> dict[str, np.ndarray]:
    unpacker = Unpacker()
    if not data.startswith(b"PK"):
        return {"arr_0": unpacker.read_array(io.BytesIO(data))}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = [name for name in archive.namelist() if name.endswith(".npy")]
        if not members:
            raise InputError("This archive holds no NumPy arrays. Unzip it, or save it as CSV.")
        require_at_most(len(members), MAX_COLUMNS, "arrays in the file")
        return {
            name.removesuffix(".npy"): unpacker.read_array(archive.open(name)) for name in members
        }
