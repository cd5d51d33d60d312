"""HDF5 and netCDF files: xarray's own, Quantify's, Tergite's, Labber's and plain ones."""

from __future__ import annotations

import io
import math

import h5py
import numpy as np
import xarray as xr

from ...errors import InputError
from ..limits import MAX_CELLS, Unpacker, require_at_most
from ..measurement import ReadOptions
from ..sweeps import names
from ..sweeps.columns import Table
from .datasets import tables_in
from .labber import is_labber_log, read_labber_log
from .named import dataset_from_arrays
from .objects import grouped

_MAX_OBJECTS = 20_000


def read_hdf5_or_netcdf(data: bytes, options: ReadOptions) -> list[Table]:
    """Return the tables in every group of a file."""
    return tables_in(_groups(data), options)


def _groups(data: bytes) -> list[xr.Dataset]:
    if data.startswith(b"CDF"):
        # netCDF 3 has no compression and no links, so it holds no more than its own bytes.
        return [xr.load_dataset(io.BytesIO(data), engine="scipy", decode_timedelta=False)]
    with h5py.File(io.BytesIO(data)) as file:
        arrays = _arrays_within(file)
        if is_labber_log(file):
            _reserve(
                [file["Data/Data"], file["Data/Channel names"], file["Channels"], file["Log list"]]
            )
            return [read_labber_log(file)]
        _reserve(arrays)
        if not any("_Netcdf4Dimid" in each.attrs for each in arrays):
            return _plain_groups(arrays)
    groups = xr.open_groups(io.BytesIO(data), engine="h5netcdf", decode_timedelta=False)
    # netCDF pads each array to its dimensions, which can make it larger than it is stored.
    values = sum(array.size for each in groups.values() for array in each.variables.values())
    require_at_most(values, MAX_CELLS, "values in the file")
    return grouped({path: each.load() for path, each in groups.items() if each.data_vars})


def _arrays_within(file: h5py.File) -> list[h5py.Dataset]:
    """List the arrays, and refuse a file that would have any other file read."""
    links: list[str] = []

    def collect(path: str, link: object) -> str | None:
        links.extend([path] if isinstance(link, h5py.HardLink) else [])
        is_inside = isinstance(link, h5py.HardLink | h5py.SoftLink)
        return None if is_inside and len(links) <= _MAX_OBJECTS else path

    outside = file.visititems_links(collect)
    require_at_most(len(links), _MAX_OBJECTS, "or more groups and arrays in the file")
    arrays = [each for path in links if isinstance(each := file[path], h5py.Dataset)]
    outside = outside or next((a.name for a in arrays if a.is_virtual or a.external), None)
    if outside:
        raise InputError(
            f"{outside[:80]!r} points into another file, and links are never followed: "
            f"analyze that file, or copy its data into this one."
        )
    return [each for each in arrays if each.shape is not None]


def _reserve(arrays: list[h5py.Dataset]) -> None:
    """Refuse by the sizes that the file declares, before anything is unpacked."""
    unpacker = Unpacker()
    for each in arrays:
        # A chunk is unpacked whole, however little of it the array uses.
        unpacker.reserve(max(each.size, math.prod(each.chunks or ())) * each.dtype.itemsize)
    require_at_most(sum(each.size for each in arrays), MAX_CELLS, "values in the file")


def _plain_groups(arrays: list[h5py.Dataset]) -> list[xr.Dataset]:
    """Read each group as named arrays. One with no times has those of a group above it."""
    groups: dict[str, dict[str, np.ndarray]] = {}
    for each in arrays:
        path, _, name = each.name.rpartition("/")
        unit = each.attrs.get("units", each.attrs.get("unit", ""))
        unit = unit.decode(errors="replace") if isinstance(unit, bytes) else str(unit)
        # Each structured array is a table of its own.
        path = each.name if each.dtype.names else path
        if each.dtype.names or each.dtype.kind in "iufcbS":
            groups.setdefault(path, {})[f"{name} ({unit})" if unit else name] = each[()]
    datasets, errors = {}, []
    for path, own in groups.items():
        above = (
            groups[each]
            for each in sorted(groups, reverse=True)
            if f"{path}/".startswith(f"{each}/")
        )
        timed = ({n: a for n, a in each.items() if names.role(n) == "time"} for each in above)
        try:
            datasets[path] = dataset_from_arrays(next(filter(None, timed), {}) | own)
        except InputError as error:
            errors.append(f"Skipped the group {path or '/'!r}. {error}")
    if not datasets:
        raise InputError(" ".join(["No group holds a sweep.", *errors[:3]]))
    for each in datasets.values():
        each.encoding["notes"] = errors[:3]
    return grouped(datasets)
