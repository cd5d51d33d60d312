"""Labelled arrays laid flat: one table for each set of dimensions that holds a signal."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import xarray as xr

from ...trace import MAX_POINTS
from ..limits import MAX_CELLS, MAX_COLUMNS, require_at_most
from ..measurement import ReadOptions
from ..sweeps import names
from ..sweeps.columns import ROW, Column, Table

_PAIR = r"re ?im|iq( pair)?|i q|complex|real imag"
_PLACEHOLDER = r"[xy]\d+|column \d+"


def table_dataset(headers: Sequence[str], columns: Sequence[Any]) -> xr.Dataset:
    """Return a plain table as a dataset. Headers may be empty, or occur twice."""
    pairs = enumerate(zip(headers, columns, strict=True), start=1)
    return xr.Dataset(
        {f"column {n}": (ROW, each, {"long_name": name}) for n, (name, each) in pairs}
    )


def tables_in(datasets: Iterable[xr.Dataset], options: ReadOptions) -> list[Table]:
    """Return the tables of all the datasets of one source."""
    return [table for each in datasets for table in _tables(each, options.value_column)]


def _tables(dataset: xr.Dataset, value_column: str | int | None) -> Iterator[Table]:
    """Yield the tables of a dataset. Each qubit of a file may have dimensions of its own."""
    require_at_most(len(dataset.data_vars), MAX_COLUMNS, "columns or arrays")
    require_at_most(sum(each.size for each in dataset.data_vars.values()), MAX_CELLS, "values")
    notes = list(dataset.encoding.get("notes", ()))
    dataset = _with_shots_averaged(_with_pairs_joined(dataset), notes)
    for dims, signal in _signal_dimensions(dataset, value_column).items():
        sizes = {dim: dataset.sizes[dim] for dim in dims}
        variables = {
            key: each for key, each in dataset.variables.items() if set(each.dims) <= set(dims)
        }
        counted = [dim for dim in dims if len(dims) > 1 and dim not in variables and dim != ROW]
        variables |= {dim: dataset[dim].variable for dim in counted}
        if "qubit" in signal.attrs and "qubit" not in variables:
            variables["qubit"] = xr.Variable((), _attribute(signal, "qubit"))
        points = math.prod(sizes.values())
        require_at_most(points, MAX_POINTS, "points in one table or array")
        require_at_most(points * (len(variables) - 1), MAX_CELLS, "values")
        columns = []
        for key, each in variables.items():
            name, values = _name(key, each), _plain(each).set_dims(sizes).values.ravel()
            own = frozenset(dim for dim in each.dims if sizes[dim] > 1)
            # What lacks one of the signal's dimensions would count each of its values many times.
            is_setting = key not in dataset.data_vars or each.size < points
            role = names.role(name)
            # A dimension with no coordinate counts its points, and says nothing of their times.
            role = "index" if role == "time" and key not in dataset.variables else role
            columns.append(Column(str(key), name, values, own, is_setting, role))
        yield Table(columns, notes=list(notes))


def _attribute(variable: xr.Variable, name: str) -> str:
    # Quantify writes attributes as JSON, and Tergite writes "NA" for none.
    text = str(variable.attrs.get(name, "")).strip('"')
    return "" if text in ("NA", "null") else text


def _name(key: Hashable, variable: xr.Variable) -> str:
    """Join what a variable's name, long name and unit say into one header."""
    name, long_name = str(key), _attribute(variable, "long_name")
    if variable.attrs.get("element_type") == "qubit":
        name = long_name = name.removesuffix(_attribute(variable, "qubit"))
    is_placeholder = re.fullmatch(_PLACEHOLDER, name) and "long_name" in variable.attrs
    if is_placeholder or (names.role(long_name) and not names.role(name) and len(name) > 1):
        name = long_name
    unit = _attribute(variable, "units") or _attribute(variable, "unit")
    unit = "s" if variable.dtype.kind == "m" else unit
    return f"{name} ({unit})" if unit else name


def _plain(variable: xr.Variable) -> xr.Variable:
    values = variable.values
    if values.dtype.kind == "m":
        values = values / np.timedelta64(1, "s")
    elif values.dtype.kind in "iufc":
        values = values.astype(complex if values.dtype.kind == "c" else float, copy=False)
    elif values.dtype.kind in "SU":
        values = values.astype(str).astype(object)
    return xr.Variable(variable.dims, values)


def _with_pairs_joined(dataset: xr.Dataset) -> xr.Dataset:
    """Turn a dimension that holds I and Q into complex numbers."""
    for dim, size in dict(dataset.sizes).items():
        if size != 2:
            continue
        labels = " ".join(map(str, dataset[dim].values))
        if any(re.fullmatch(_PAIR, names.words(each)) for each in (str(dim), labels)):
            joined = {
                key: (each.isel({dim: 0}, drop=True) + 1j * each.isel({dim: 1}, drop=True))
                .assign_attrs(each.attrs)
                for key, each in dataset.data_vars.items()
                if dim in each.dims
            }  # fmt: skip
            dataset = dataset.drop_dims([dim]).assign(joined)
    return dataset


def _with_shots_averaged(dataset: xr.Dataset, notes: list[str]) -> xr.Dataset:
    """Average single shots. Those that are bits also give the number of shots."""
    for dim, size in dict(dataset.sizes).items():
        if names.role(str(dim)) in ("shot", "shots"):
            single = {key: each for key, each in dataset.data_vars.items() if dim in each.dims}
            means = {key: each.mean([dim], keep_attrs=True) for key, each in single.items()}
            are_bits = single and all(np.isin(each, (0, 1)).all() for each in single.values())
            # Qibocal repeats the delays for each shot, and a mean would round them.
            means |= {
                key: each.isel({dim: 0}, drop=True)
                for key, each in single.items()
                if names.role(str(key)) == "time"
            }
            dataset = dataset.drop_dims([dim]).assign(means)
            dataset = dataset.assign(shots=size) if are_bits else dataset
            notes.append(f"Averaged {size:,} single shots at each point.")
    return dataset


def _signal_dimensions(
    dataset: xr.Dataset, choice: str | int | None
) -> dict[tuple[Hashable, ...], xr.Variable]:
    """Return each set of dimensions that a signal spans, with one such signal."""
    labels = {key: _name(key, each) for key, each in dataset.variables.items()}
    clocks = [set(dataset[key].dims) for key, name in labels.items() if names.role(name) == "time"]
    arrays = {key: each.variable for key, each in dataset.data_vars.items() if each.ndim}
    swept = [key for key, each in arrays.items() if any(c and c <= set(each.dims) for c in clocks)]
    chosen = [key for key in arrays if str(choice) in (key, labels[key])]
    named = [key for key in swept if names.role(labels[key]) in names.VALUES]
    found: dict[tuple[Hashable, ...], xr.Variable] = {}
    for key in sorted(chosen or named or swept or arrays, key=lambda key: -arrays[key].ndim):
        if not any(set(arrays[key].dims) <= set(dims) for dims in found):
            found[arrays[key].dims] = arrays[key]
    return found
