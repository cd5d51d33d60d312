"""What every reader of tables and arrays returns: named columns of one length."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ...errors import InputError
from . import names

ROW = "row of the table"
"""The dimension of a plain table."""
_MOST_LISTED = 12


@dataclass(eq=False)
class Column:
    """One value for each point of a table.

    Attributes:
        key: The variable's name in the dataset.
        name: What it is called, with its unit; empty when it has no name.
        values: Floats, complex numbers, dates or text.
        dims: The dimensions along which it varies.
        is_setting: Whether the source marks it as set, and not as measured.
        role: What its name says that it holds.
    """

    key: str
    name: str
    values: np.ndarray
    dims: frozenset[Hashable]
    is_setting: bool
    role: str | None

    @property
    def is_numeric(self) -> bool:
        """Whether it holds numbers."""
        return self.values.dtype.kind in "fc"

    @property
    def varies(self) -> bool:
        """Whether it has more than one value."""
        known = self.values[pd.notna(self.values)]
        return bool((known != known[:1]).any())

    def __str__(self) -> str:
        return repr(self.name[:60]) if self.name else self.key


@dataclass
class Table:
    """Columns of one length, with each row's line and block where they come from text.

    `blocks` counts the breaks between rows, if there are any, and `titles` heads each block.
    """

    columns: list[Column]
    lines: np.ndarray | None = None
    blocks: np.ndarray | None = None
    titles: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)

    def label(self, name: str, value: str | int) -> None:
        """Add a column that says the same of every row, such as the name of its sheet."""
        size = self.columns[0].values.size
        values = np.full(size, value, dtype=object if isinstance(value, str) else float)
        self.columns.append(Column(name, name, values, frozenset(), True, names.role(name)))

    def having(self, *roles: str | None) -> list[Column]:
        """Return the columns of numbers with one of these roles."""
        return [each for each in self.columns if each.is_numeric and each.role in roles]

    def chosen(self, choice: str | int) -> Column:
        """Return the column that an option names, or numbers from 1."""
        for form in (str, names.words):
            for label in (lambda c: c.name, lambda c: c.key, lambda c: names.quantity(c.name)[0]):
                found = [each for each in self.columns if form(label(each)) == form(str(choice))]
                if len(found) == 1:
                    return found[0]
        if str(choice).isdecimal() and 0 < int(choice) <= len(self.columns):
            return self.columns[int(choice) - 1]
        raise InputError(f"No single column is {choice!r}: there are {listed(self.columns)}.")


def listed(items: Sequence[object]) -> str:
    """Name some columns or lines in a message."""
    return ", ".join(map(str, items[:_MOST_LISTED])) + (", ..." if items[_MOST_LISTED:] else "")
