"""Arrays in memory: NumPy, pandas and xarray objects, and dictionaries of arrays."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ...errors import InputError
from ..measurement import Measurement, ReadOptions
from ..sweeps.traces import measurements_from
from .datasets import table_dataset, tables_in
from .named import dataset_from_arrays


def read_object(source: Any, options: ReadOptions) -> list[Measurement]:
    """Return the measurements in an object."""
    if isinstance(source, xr.DataTree):
        datasets = grouped({n.path: n.to_dataset() for n in source.subtree if n.data_vars})
    elif isinstance(source, xr.Dataset):
        datasets = [source]
    elif isinstance(source, xr.DataArray):
        datasets = [source.to_dataset(name=source.name or "value")]
    elif isinstance(source, pd.DataFrame | pd.Series):
        datasets = [_from_frame(pd.DataFrame(source))]
    elif isinstance(source, Mapping):
        datasets = [dataset_from_arrays({str(name): each for name, each in source.items()})]
    elif options.times is not None:
        datasets = [dataset_from_arrays({"time_s": options.times, "value": source})]
        options = replace(options, times=None, time_unit=None)
    elif np.ndim(source) == 2 or np.asarray(source).dtype.names:
        datasets = [dataset_from_arrays({"arr_0": source})]
    else:
        raise InputError(
            "An array does not say what it holds: give its `times=` in seconds, or give "
            "Trace(times, values), or named columns such as {'delay_us': ..., 'p1': ...}."
        )
    return measurements_from(tables_in(map(_unstacked_labels, datasets), options), options)


def grouped(datasets: Mapping[str, xr.Dataset]) -> list[xr.Dataset]:
    """Label the datasets of a tree by their paths, if there are several."""
    if len(datasets) == 1:
        return list(datasets.values())
    return [each.assign_coords(group=path.strip("/") or "/") for path, each in datasets.items()]


def _unstacked_labels(dataset: xr.Dataset) -> xr.Dataset:
    stacked = [d for d in dataset.dims if isinstance(dataset.indexes.get(d), pd.MultiIndex)]
    return dataset.reset_index(stacked) if stacked else dataset


def _from_frame(frame: pd.DataFrame) -> xr.Dataset:
    """Return the index and the columns as one table."""
    headers = [_header(label, list(frame.columns.names)) for label in frame.columns]
    columns = [frame.iloc[:, n] for n in range(frame.shape[1])]
    if frame.columns.equals(pd.RangeIndex(frame.shape[1])) and frame.columns.name is None:
        headers = [""] * len(headers)
    levels = [frame.index.get_level_values(n) for n in range(frame.index.nlevels)]
    if len(levels) == 1 and frame.index.name is None and len(columns) > 1:
        # Whole numbers with no name only count the rows.
        levels = [each for each in levels if each.dtype.kind not in "iu"]
    names = [str(each.name or ("timestamp" if each.dtype.kind == "M" else "")) for each in levels]
    return table_dataset([*names, *headers], [_array(each) for each in (*levels, *columns)])


def _header(label: Any, levels: list[Any]) -> str:
    parts = zip(levels, label if len(levels) > 1 else [label], strict=True)
    return ", ".join(
        f"{level}={part}" if level and not isinstance(part, str) else str(part)
        for level, part in parts
    ).strip(", ")


def _array(column: pd.Series | pd.Index) -> np.ndarray:
    values = pd.Series(np.asarray(column, dtype=object) if column.dtype.kind == "O" else column)
    values = values.infer_objects()
    if values.dtype.kind in "iuf":
        return values.to_numpy(float, na_value=np.nan)
    return values.to_numpy()
