"""Excel workbooks: each sheet is read as the text that it would be saved as."""

from __future__ import annotations

import io
import warnings
import zipfile
from typing import Any

import numpy as np
import openpyxl

from ...errors import InputError
from ..limits import require_at_most
from ..measurement import ReadOptions
from ..sweeps.columns import Table
from .text import read_lines

# A workbook takes about a hundred times as long to read as the same numbers in CSV.
_MAX_UNPACKED_BYTES = 50_000_000
_MAX_CELLS = 2_000_000


def read_workbook(data: bytes, options: ReadOptions) -> list[Table]:
    """Return the tables of every sheet. Formulas give their stored values; links are not read."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(each.file_size for each in archive.infolist())
    require_at_most(size, _MAX_UNPACKED_BYTES, "bytes in the workbook once it is unpacked")
    with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
        sheets = _sheets(data)
    found, notes = [], []
    for title, lines in sheets.items():
        try:
            found += [(title, each) for each in read_lines(lines, options)]
        except InputError as error:
            notes.append(f"Skipped the sheet {title!r}. {error}")
    if not found:
        raise InputError(" ".join(["No sheet has a table.", *notes]))
    for title, table in found:
        table.notes += notes
        if len(found) > 1:
            table.label("sheet", title)
    return [table for _, table in found]


def _sheets(data: bytes) -> dict[str, list[str]]:
    book = openpyxl.load_workbook(
        io.BytesIO(data), read_only=True, data_only=True, keep_links=False
    )
    sheets, count = dict[str, list[str]](), 0
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # A sheet may claim any extent.
        lines = []
        for row in sheet.iter_rows():
            count += len(row) or 1
            require_at_most(count, _MAX_CELLS, "or more cells in the workbook")
            lines.append("\t".join(map(_text, row)))
        if any(map(str.strip, lines)):
            sheets[sheet.title] = lines
    return sheets


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, float | int) and "%" in cell.number_format:
        return f"{100 * value:.15e}%"
    if isinstance(value, float):
        # With an exponent, the point cannot be taken to group thousands.
        return np.format_float_scientific(value, trim="0")
    return "" if value is None else " ".join(str(value).split())
