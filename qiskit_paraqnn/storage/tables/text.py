"""CSV and TSV files, as people save them."""

from __future__ import annotations

import io
import re
import warnings
from itertools import zip_longest

import numpy as np
import pandas as pd
from bs4.dammit import UnicodeDammit

from ...errors import InputError
from ...trace import MAX_POINTS, MIN_DISTINCT_TIMES
from ..limits import MAX_CELLS, MAX_COLUMNS, require_at_most
from ..measurement import ReadOptions
from ..sweeps import names
from ..sweeps.columns import ROW, Column, Table
from .layout import Layout, cells, names_a_time
from .numerals import decimal_mark, to_number
from .parts import SAMPLE_LINES, Part, ends, parts_of

# The layout is judged on so many characters of a line.
_SAMPLE_CHARACTERS = 20_000
_MOST_NOTES = 3
_MAX_LINE_CHARACTERS = 2_000_000
_MISSING = ["", "nan", "NaN", "NA", "N/A", "n/a", "#N/A", "null", "-"]
_NO_NAME = ("NA", "null")
_BREAK_IN_CELL = r'(?<![^\n,;\t])"[^"\n]*(?:\n[^"\n]*){1,3}"(?![^\n,;\t])'


def read_text(data: bytes, options: ReadOptions) -> list[Table]:
    """Return a table for each header of a delimited text file."""
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if '"' in text:
        text = re.sub(_BREAK_IN_CELL, lambda cell: cell[0].replace("\n", " "), text)
    # Twice as many lines, for files with an empty one after each row.
    require_at_most(text.count("\n"), 2 * (MAX_POINTS + SAMPLE_LINES), "lines in the file")
    lines = text.split("\n")
    del text
    require_at_most(max(map(len, lines)), _MAX_LINE_CHARACTERS, "characters in one line")
    # A write that was cut off leaves no line end, and a last number far shorter than the others.
    *above, last = (len(re.split(r"[\s,;|]", each)[-1]) for each in lines[-MIN_DISTINCT_TIMES:])
    is_cut = 0 < 2 * last < min(above, default=0) and lines[-1][-1] in "0123456789."
    tables = read_lines(lines[:-1] if is_cut else lines, options)
    for table in tables if is_cut else ():
        table.notes.append(f"Skipped line {len(lines)}, which seems to be cut off.")
    return tables


def read_lines(lines: list[str], options: ReadOptions) -> list[Table]:
    """Return a table for each header among some lines."""
    filled = list(filter(None, lines))
    layout = Layout.of([each[:_SAMPLE_CHARACTERS] for each in ends(filled)])
    parts = parts_of(lines, layout)
    if len(parts) == 1 and _is_sideways(parts[0], lines, layout):
        require_at_most(sum(each.count(layout.delimiter) for each in filled), MAX_POINTS, "cells")
        rows = [cells(each, layout.delimiter) for each in parts[0].rows_in(lines)]
        lines = ["\t".join(each) for each in zip_longest(*rows, fillvalue="")]
        layout = Layout.of(lines[:SAMPLE_LINES])
        parts = parts_of(lines, layout)
    require_at_most(len(parts), MAX_COLUMNS, "different headers in the file")
    kept = [each for each in parts if len(each.lines) >= MIN_DISTINCT_TIMES] or parts[:1]
    notes = [
        f"Skipped the few rows under another header from line {each.lines[0]}."
        for each in parts
        if each not in kept
    ]
    titles = [each.titles[0] for each in kept]
    are_titled = all(titles) and len(set(titles)) == len(kept)
    tables = [_table(part, part.rows_in(lines), layout, options.decimal) for part in kept]
    for number, (table, title) in enumerate(zip(tables, titles, strict=True), start=1):
        table.notes += notes[:_MOST_NOTES]
        if len(tables) > 1:
            table.label("table", title if are_titled else number)
    return tables


def _is_sideways(part: Part, lines: list[str], layout: Layout) -> bool:
    """Whether a row holds the times: it says so, or the rows are too few to be a sweep."""
    first = cells(lines[part.lines[0] - 1][:_SAMPLE_CHARACTERS], layout.delimiter)
    is_flat = len(part.lines) < MIN_DISTINCT_TIMES and not names_a_time(part.header or [])
    is_named = names_a_time(first[:1]) and len(part.lines) < layout.width
    return layout.width >= MIN_DISTINCT_TIMES and (is_flat or is_named)


def _table(part: Part, rows: list[str], layout: Layout, decimal: str | None) -> Table:
    sample = [cells(each, layout.delimiter) for each in rows[:: len(rows) // SAMPLE_LINES + 1]]
    usual = int(np.median([len(each) for each in sample]))
    header = part.header or [""] * usual
    if len(header) < usual and names_a_time(header):
        raise InputError(
            f"The header above line {part.lines[0]} has {len(header)} names, but the rows have "
            f"{usual} fields. Name every column; with decimal commas, separate the columns by "
            f"semicolons."
        )
    header = header if len(header) >= usual else [""] * usual
    require_at_most(len(header), MAX_COLUMNS, "columns in the table")
    require_at_most(len(rows), MAX_POINTS, "rows in the table")
    require_at_most(len(rows) * len(header), MAX_CELLS, "cells in the table")
    decimal = decimal or decimal_mark((cell for row in sample for cell in row), layout.delimiter)

    body = "\n".join(rows)
    if '"' in body:
        # A quotation mark that is never closed would swallow the rows after it.
        body = "\n".join(row.replace('"', "'") if row.count('"') % 2 else row for row in rows)
    # One column more than the header has, which catches the rows that are too long.
    positions = range(len(header) + 1)
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        frame = pd.read_csv(
            io.BytesIO(f"{layout.delimiter.join(map(str, positions))}\n{body}".encode()),
            sep=r"\s+" if layout.delimiter == " " else layout.delimiter,
            usecols=positions,
            index_col=False,
            decimal=decimal,
            skipinitialspace=True,
            na_values=_MISSING,
            keep_default_na=False,
        )
    *raw, extra = (frame[each] for each in frame)
    is_too_long = extra.notna().to_numpy(copy=True)
    is_too_long[is_too_long] = [not str(each).startswith("#") for each in extra[is_too_long]]
    table, dims = Table([], part.lines), frozenset([ROW] if len(rows) > 1 else [])
    for number, (cells_read, name) in enumerate(zip(raw, header, strict=True), start=1):
        name = "" if name in _NO_NAME else name
        values = _values(cells_read, name, decimal, is_too_long)
        table.columns.append(
            Column(f"column {number}", name, values, dims, False, names.role(name))
        )
    if len(part.blocks) > 1:
        sizes = [each.stop - each.start for each in part.blocks]
        table.blocks, table.titles = np.arange(len(sizes)).repeat(sizes), part.titles
    return table


def _values(column: pd.Series, name: str, decimal: str, is_unreadable: np.ndarray) -> np.ndarray:
    """Return numbers if most of the filled cells are numbers, and otherwise text."""
    has_percent_signs = False
    if column.dtype.kind not in "iuf":
        codes, texts = pd.factorize(column.astype(str) if column.dtype.kind == "b" else column)
        numbers = np.array([*(to_number(each, decimal) for each in texts), np.nan])[codes]
        if 2 * np.isfinite(numbers).sum() <= np.count_nonzero(codes >= 0):
            tidy = (" ".join(str(each).split()) for each in texts)
            return np.array([*tidy, np.nan], dtype=object)[codes]
        has_percent_signs = any("%" in each for each in texts if isinstance(each, str))
        column = pd.Series(numbers)
    scale = 100 if "%" in name and not has_percent_signs else 1
    return np.where(is_unreadable, np.nan, column.to_numpy(float) / scale)
