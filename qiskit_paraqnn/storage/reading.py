"""Telling what a file holds, and handing it to its reader."""

from __future__ import annotations

import json
import os
import re
import zipfile
from collections.abc import Callable
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from .jobs.delays import lacks_delays
from .jobs.info import with_job_info
from .jobs.results import run_from_json
from .limits import Unpacker, expecting, read_bytes
from .measurement import Measurement, ReadOptions
from .runs.run import Run

if TYPE_CHECKING:
    from .sweeps.columns import Table

_SUFFIXES = {
    ".csv", ".tsv", ".txt", ".dat", ".json", ".npz", ".npy", ".zip",
    ".xlsx", ".xlsm", ".h5", ".hdf5", ".hdf", ".nc",
}  # fmt: skip
_ZIP = b"PK\x03\x04"
_UNREADABLE = {
    (b"\x1f\x8b", b"BZh9", b"\xfd7zXZ"): "This file is compressed: unpack it first.",
    (b"\xd0\xcf\x11\xe0",): "This workbook is old or encrypted: save it as plain xlsx or CSV.",
}
# What Qibocal and Quantify keep beside their data.
_SIDE_FILES = {
    "data.npz": ("data.json", "results.json", "parameters.json", "meta.json"),
    "dataset.hdf5": ("snapshot.json",),
}
# What the command line writes beside a run, and what is only read together with a result.
_NOT_INPUTS = re.compile(
    r".*-info( ?\(\d+\))?\.json|paraqnn-.*(estimates|trajectory|profile|spectrum|scan).*"
)
_RESULT_NAME = re.compile(r"(.*)-result( ?\(\d+\))?\.json", re.IGNORECASE)


def data_files(folder: Path) -> list[Path]:
    """Return the files in a folder that may hold a measurement."""
    # Qibocal keeps each routine's points in a data.npz, among its settings and fits.
    routines = sorted(folder.glob("data/*/data.npz")) if (folder / "meta.json").exists() else []
    sides = {
        side for data, each in _SIDE_FILES.items() if (folder / data).exists() for side in each
    }
    return routines or [
        each
        for each in sorted(folder.glob("*"))
        if each.suffix.lower() in _SUFFIXES and each.is_file() and each.name not in sides
        if not each.name.startswith((".", "~$")) and not _NOT_INPUTS.fullmatch(each.name)
    ]


def read_file(path: Path, options: ReadOptions) -> Run | list[Measurement]:
    """Return the run in a file of circuit outcomes, or the measurements in any other."""
    if os.path.isdir(path):
        raise InputError(f"This is a folder with no data file ({', '.join(sorted(_SUFFIXES))}).")
    data = read_bytes(path)
    if not data or data.isspace():
        raise InputError("The file is empty.")
    for start, advice in _UNREADABLE.items():
        if data.startswith(start):
            raise InputError(advice)
    if data.startswith(_ZIP) and path.suffix.lower() == ".zip":
        with expecting("zip data"):
            return _read_download(data, options)
    if path.suffix.lower() == ".json" or data[:64].lstrip().startswith(b"{"):
        info = path.with_name(_info_name(path.name))
        return _read_json(
            data, read_bytes(info) if info != path and info.exists() else None, options
        )
    from .sweeps.traces import measurements_from  # Loads pandas, which no job needs.

    what, reader = _reader(data)
    with expecting(what):
        return measurements_from(reader(data, options), options)


def _reader(data: bytes) -> tuple[str, Callable[[bytes, ReadOptions], list[Table]]]:
    """Name the format by how the file starts, since no suffix can be trusted; load its reader."""
    if data.startswith((b"\x89HDF", b"CDF\x01", b"CDF\x02", b"MATLAB 7.3")):
        from .arrays.hdf5 import read_hdf5_or_netcdf

        return "HDF5 or netCDF", read_hdf5_or_netcdf
    if data.startswith(_ZIP) and b"xl/workbook.xml" in data:
        from .tables.workbooks import read_workbook

        return "Excel data", read_workbook
    if data.startswith((_ZIP, b"\x93NUMPY")):
        from .arrays.npz import read_npz

        return "NumPy data", read_npz
    from .tables.text import read_text

    return "CSV", read_text


def _info_name(name: str) -> str:
    return _RESULT_NAME.sub(r"\1-info\2.json", name)


def _read_json(result: bytes, info: bytes | None, options: ReadOptions) -> Run:
    with expecting("JSON"):
        document = _parse(result)
    with expecting("job data"):
        run = run_from_json(document)
    if info is None:
        return run
    try:
        with expecting("job info in the -info.json file"):
            return with_job_info(run, _parse(info), options)
    except InputError as error:
        if options.times is None and lacks_delays(run.records):
            raise
        return replace(run, notes=(*run.notes, f"Ignored the info file. {error}"))


def _parse(data: bytes) -> Any:
    # Some tools write every number with a point, shapes and widths included.
    return json.loads(data, parse_float=lambda n: int(n[:-2]) if n.endswith(".0") else float(n))


def _read_download(data: bytes, options: ReadOptions) -> Run:
    """Read a job's two files from the zip archive that they came in."""
    unpacker = Unpacker()
    with zipfile.ZipFile(BytesIO(data)) as archive:
        members = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        results = [name for name in members if _RESULT_NAME.fullmatch(name)]
        if len(results) != 1:
            raise InputError(f"The archive has {len(results)} job results, not one: unzip it.")

        def member(name: str) -> bytes:
            size = archive.getinfo(name).file_size
            unpacker.reserve(size)
            return archive.open(name).read(size)

        info = _info_name(results[0])
        return _read_json(member(results[0]), member(info) if info in members else None, options)
