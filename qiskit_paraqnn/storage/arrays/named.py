"""Arrays that have names but no dimensions: those of one length share an axis."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from ...errors import InputError
from ..limits import MAX_COLUMNS, require_at_most
from ..sweeps import names
from ..sweeps.columns import ROW, listed
from .datasets import table_dataset

_SCALARS = ("shots", "qubit", "pulses")
_SHOT = "shot"


def dataset_from_arrays(given: Mapping[str, Any]) -> xr.Dataset:
    """Label the axes of some arrays by their lengths. Structured arrays give their fields."""
    arrays: dict[str, np.ndarray] = {}
    for name, each in given.items():
        array = (
            np.ma.filled(each.astype(float), np.nan) if np.ma.is_masked(each) else np.asarray(each)
        )
        fields = {field: array[field] for field in array.dtype.names or ()} or {name: array}
        arrays |= {key: np.squeeze(each) for key, each in fields.items()}
    require_at_most(len(arrays), MAX_COLUMNS, "arrays")
    shaped = {name: each for name, each in arrays.items() if each.ndim}
    scalars = {n: each for n, each in arrays.items() if not each.ndim and names.role(n) in _SCALARS}
    if len(shaped) == 1 and (matrix := next(iter(shaped.values()))).ndim == 2:
        require_at_most(min(matrix.shape), MAX_COLUMNS, "columns in the array")
        columns = matrix.T if matrix.shape[0] > matrix.shape[1] else matrix
        return table_dataset([""] * len(columns), list(columns)).assign(scalars)

    timed = [each for name, each in shaped.items() if names.role(name) == "time"]
    vectors = [each for each in shaped.values() if each.ndim == 1]
    if not (axes := timed or vectors):
        raise InputError("There is no one-dimensional array of numbers to take as the times.")
    axis = min(axes, key=lambda each: (each.ndim, -each.size))
    length = axis.shape[-1]
    swept = {name: each for name, each in shaped.items() if length in each.shape}
    valued = {name for name in shaped if names.role(name) in names.VALUES}
    if len(swept) < 2 or (valued and not valued & set(swept)):
        shapes = listed([f"{name[:40]} {each.shape}" for name, each in arrays.items()])
        raise InputError(f"The times and the values need arrays of one length: got {shapes}.")
    others = {n: each for n, each in shaped.items() if each.ndim == 1 and each.size != length}
    sizes = {each.size for each in others.values()}
    dataset = xr.Dataset(
        {_key(n): (_dims(n, a, length, sizes), a, _attrs(n)) for n, a in swept.items()}
    )
    for name, each in others.items():
        if (dim := f"axis of {each.size}") in dataset.dims:
            dataset = dataset.assign_coords({name: (dim, each)})
    # An axis that some array labels needs no numbers of its own.
    labelled = {each.dims[0]: name for name, each in dataset.coords.items()}
    return dataset.swap_dims(labelled).assign(scalars)


def _key(name: str) -> str:
    return re.sub(r"^arr_(\d+)$", lambda found: f"column {int(found[1]) + 1}", name)


def _attrs(name: str) -> dict[str, str]:
    return {} if _key(name) == name else {"long_name": ""}


def _dims(name: str, array: np.ndarray, length: int, labelled: set[int]) -> list[str]:
    """Name an array's axes. IQ points shaped (times, shots) are single shots."""
    is_iq = array.dtype.kind == "c" or names.words(name) in ("i", "q", "re", "im", "real", "imag")
    if is_iq and array.ndim == 2 and len(array) == length and array.shape[1] not in labelled:
        return [ROW, _SHOT]
    if array.ndim == 2 and array.shape == (length, 2) and names.words(name) == "iq":
        return [ROW, "iq pair"]
    if len(set(array.shape)) < array.ndim:
        raise InputError(
            f"{name!r} is shaped {array.shape}, so its axes cannot be told apart by their "
            f"lengths: give it as an xarray object, or save it as netCDF."
        )
    dims = [ROW if n == length else f"axis of {n}" if n in labelled else "" for n in array.shape]
    return [
        each or ("sweep" if dims.count("") == 1 else f"axis {n}") for n, each in enumerate(dims)
    ]
