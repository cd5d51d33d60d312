"""Sorting the lines of a text into rows, and the headings between them."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import chain, pairwise

import numpy as np

from ...errors import InputError
from ...trace import MIN_DISTINCT_TIMES
from .layout import Layout, cells, is_comment
from .numerals import is_numeral

SAMPLE_LINES = 200
"""Some lines are judged by so many at their start, and as many at their end."""

_DIGITS_ALIKE = bytes.maketrans(b"0123456789", b"0000000000")


@dataclass(eq=False)
class Part:
    """The rows under one header, in blocks. Each block has a place among the lines, and a title."""

    header: list[str] | None
    blocks: list[slice] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)

    @cached_property
    def lines(self) -> np.ndarray:
        """The line of each row, counted from 1."""
        return np.concatenate([np.arange(each.start, each.stop) for each in self.blocks]) + 1

    def rows_in(self, lines: list[str]) -> list[str]:
        """Return these rows, out of all the lines."""
        return list(chain.from_iterable(lines[each] for each in self.blocks))


def ends(lines: list[str]) -> list[str]:
    """Return the first and the last of some lines."""
    return lines[:SAMPLE_LINES] + lines[max(SAMPLE_LINES, len(lines) - SAMPLE_LINES) :]


def parts_of(lines: list[str], layout: Layout) -> list[Part]:
    """Return the rows under each header."""
    is_full = _are_full_rows(lines, layout)
    is_row = is_full.copy()
    is_row[~is_full] = [_is_partial_row(lines[n], layout) for n in np.flatnonzero(~is_full)]
    edges = [0, *(np.flatnonzero(np.diff(is_row)) + 1).tolist(), len(lines)]
    parts, heading, full = [Part(None)], list[str](), 0
    for start, stop in pairwise(edges):
        if not is_row[start]:
            heading = ends(lines[start:stop])
            continue
        # A few numbers above the header describe the export; a few below are a summary.
        is_preamble = full < (1 if parts[-1].header else MIN_DISTINCT_TIMES)
        is_summary = stop - start < MIN_DISTINCT_TIMES and "" in heading and not is_preamble
        header, title = layout.read_heading(heading, is_preamble or is_summary)
        if header and header != parts[-1].header and not (is_summary and is_comment(heading[-1])):
            parts[len(parts) - is_preamble :], full = [Part(header)], 0
        parts[-1].blocks.append(slice(start, stop))
        parts[-1].titles.append(title)
        if full < MIN_DISTINCT_TIMES:
            full += int(is_full[start:stop][:SAMPLE_LINES].sum())
    if not parts[-1].blocks:
        raise InputError("The table has no rows under its header.")
    return parts


def _are_full_rows(lines: list[str], layout: Layout) -> np.ndarray:
    # But for their digits, a million rows have a few dozen forms, and each is matched once.
    forms = "\n".join(lines).encode(errors="replace").translate(_DIGITS_ALIKE).split(b"\n")
    pattern = layout.full_row
    is_full = cache(lambda form: pattern.match(form.decode()) is not None)
    return np.fromiter(map(is_full, forms), bool, len(lines))


def _is_partial_row(line: str, layout: Layout) -> bool:
    if not line or is_comment(line):
        return False
    return any(map(is_numeral, cells(line, layout.delimiter))) and not layout.header_in(line)
