"""Which lines of a text are rows of numbers, and which are headers, units or titles."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

from ...errors import InputError
from ..sweeps import names
from .numerals import NUMERAL, NUMERAL_WITHOUT_COMMAS, is_numeral

_DELIMITERS = "\t;,| "
_LONGEST_UNIT = 14
_NO_UNIT = r"[(\[]?([-–—:]+|a\.? ?u\.?|arb.*)[)\]]?"
# A spreadsheet's errors, such as #N/A and #DIV/0!, start like comments.
_COMMENT = r"\s*(?:%(?= *\w)|#(?!N/A|[A-Z/0]+[!?]|[,;\t]))[#% ]*"
_CELL = r' *("(?:[^"]|"")*" *|[^{0}]*)(?:[{0}]|$)'


def cells(line: str, delimiter: str) -> list[str]:
    """Split one line. Between spaces, a unit in brackets stays with its name."""
    if delimiter == " ":
        found = re.findall(r'"[^"]*"|\S+(?: +[(\[][^\s\d]*[)\]])?', line)
    else:
        found = re.findall(_CELL.format(delimiter), line)
    found = [each.strip().strip('"').strip() for each in found]
    while found and not found[-1]:
        found.pop()
    return found


def is_comment(line: str) -> bool:
    """Whether a line starts with "#" or, as MATLAB writes it, "%"."""
    return re.match(_COMMENT, line) is not None


@dataclass(frozen=True)
class Layout:
    """The delimiter, the positions at which most rows have numbers, and most rows' length."""

    delimiter: str
    numeric: tuple[int, ...]
    width: int

    @classmethod
    def of(cls, sample: list[str]) -> Layout:
        """Choose the delimiter under which the most characters are numbers."""
        lines = [each for each in sample if not is_comment(each)]
        split = {each: _rows_of_numbers(lines, each) for each in _DELIMITERS}
        # Dates and remarks have spaces between their digits, which no other delimiter has.
        if any(2 * len(split[each]) > len(split[" "]) for each in "\t;|"):
            del split[" "]
        delimiter = max(
            split, key=lambda d: sum(len(c) for r in split[d] for c in r if is_numeral(c))
        )
        if not (rows := split[delimiter]):
            raise InputError(
                f"No row has two or more numbers, so this is not a text table of times and values, "
                f"with any units in its header. It starts: {' '.join(sample)[:60]!r}"
            )
        seen = Counter(n for row in rows for n, cell in enumerate(row) if is_numeral(cell))
        numeric = [n for n in sorted(seen) if 2 * seen[n] > len(rows)] or sorted(seen)
        return cls(delimiter, tuple(numeric), Counter(map(len, rows)).most_common(1)[0][0])

    @property
    def full_row(self) -> re.Pattern[str]:
        """Matches a line whose first two columns of numbers both hold one."""
        between = r"\s+" if self.delimiter == " " else f"[{self.delimiter}]"
        other = rf'(?:"[^"]*"|[^{self.delimiter}"]*)'
        bare = NUMERAL_WITHOUT_COMMAS if self.delimiter == "," else NUMERAL
        number = rf' *(?:{bare}|" *{NUMERAL} *") *'
        if self.delimiter == " ":
            other, number = r'(?:"[^"]*"|\S+)', rf'"?{NUMERAL}"?'
        used = self.numeric[:2]
        parts = [number if n in used else other for n in range(used[-1] + 1)]
        start = rf"(?!{_COMMENT})" + r"\s*" * (self.delimiter == " ")
        return re.compile(f"{start}{between.join(parts)}(?:{between}|$)")

    def header_in(self, line: str) -> list[str] | None:
        """Return the names in a line that could head the columns."""
        if is_comment(line):
            # `numpy.savetxt` takes a header with any delimiter.
            split = (
                cells(re.sub(_COMMENT, "", line, count=1), d) for d in self.delimiter + _DELIMITERS
            )
            found = next((each for each in split if len(each) == self.width), [])
        else:
            found = cells(line, self.delimiter)
        used = [found[n] for n in self.numeric if n < len(found)]
        numbers = set(filter(is_numeral, used))
        # Beside the name of a time, numbers head columns too: outcomes, or values of a parameter.
        # One number beside one name is a setting.
        may_head = names_a_time(used) and (len(used) > 2 or numbers <= {"0", "1"})
        return (
            found if sum(map(bool, found)) > 1 and any(used) and (may_head or not numbers) else None
        )

    def units_in(self, line: str) -> list[str] | None:
        """Return the cells of a row of units."""
        found = cells(
            re.sub(_COMMENT, "", line, count=1) if is_comment(line) else line, self.delimiter
        )
        is_short = all(len(each) <= _LONGEST_UNIT and not is_numeral(each) for each in found)
        has_unit = any(names.is_unit(each) or re.fullmatch(_NO_UNIT, each) for each in found)
        is_named = any(names.role(each) == "time" and not names.is_unit(each) for each in found)
        return found if is_short and has_unit and not is_named else None

    def read_heading(self, lines: list[str], is_expected: bool) -> tuple[list[str] | None, str]:
        """Return the header among the lines above some rows, if there is one, and their title.

        Where no header `is_expected`, only one that names a time counts.
        """
        if not (lines := list(filter(None, lines))):
            return None, ""
        headers: dict[str, list[str]] = {}
        for line in lines:
            if headers and (units := self.units_in(line)):
                above = next(reversed(headers))
                pairs = zip_longest(headers[above], units, fillvalue="")
                headers[above] = [_with_unit(*pair) for pair in pairs]
            elif (found := self.header_in(line)) and (
                is_expected or _is_surely_header(found, line)
            ):
                headers[line] = _under_groups(found, next(reversed(headers.values()), []))
        chosen = _chosen(headers)
        titles = [each.strip('#% \t"' + self.delimiter) for each in lines if each != chosen]
        titles = [each for each in reversed(titles) if each and not self.units_in(each)]
        title = max(titles, key=lambda each: names.qubit_in(each) is not None, default="")
        return None if chosen is None else headers[chosen], title


def names_a_time(header: list[str]) -> bool:
    """Whether one of some names is that of a time."""
    return any(names.role(each) == "time" for each in header)


def _rows_of_numbers(lines: list[str], delimiter: str) -> list[list[str]]:
    rows = (cells(line, delimiter) for line in lines if delimiter in line or delimiter == " ")
    return [row for row in rows if len(row) > 1 and sum(map(is_numeral, row)) > 1]


def _with_unit(name: str, unit: str) -> str:
    unit = unit.strip("()[]")
    return f"{name} ({unit})" if names.is_unit(unit) else name


def _under_groups(header: list[str], groups: list[str]) -> list[str]:
    """Tell equal names apart by the row above them, whose cells may be merged."""
    if len(set(header)) == len(header) or not groups:
        return header
    filled = [next(filter(None, groups[n::-1]), "") for n in range(len(header))]
    pairs = zip(header, filled, strict=True)
    return [f"{name}, {group}" if header.count(name) > 1 else name for name, group in pairs]


def _known(header: list[str]) -> int:
    return sum(names.role(each) is not None for each in header)


def _is_surely_header(header: list[str], line: str) -> bool:
    return names_a_time(header) and (not is_comment(line) or _known(header) > 1)


def _chosen(headers: dict[str, list[str]]) -> str | None:
    """The last plain line is the header, unless a comment after it does better at naming a time."""
    lines = list(headers)
    plain = [n for n, line in enumerate(lines) if not is_comment(line)]
    if plain and names_a_time(headers[lines[plain[-1]]]):
        return lines[plain[-1]]
    later = lines[plain[-1] :] if plain else lines
    timed = [line for line in later if names_a_time(headers[line])]
    if not timed:
        return later[0] if plain else next(reversed(later), None)
    # Among comments, names are told from prose by being known and by being short.
    best = max(reversed(timed), key=lambda line: _known(headers[line]))
    terse = min(reversed(timed), key=lambda line: len(names.words(line).split()))
    units = [{names.time_unit(each) for each in headers[line]} - {None} for line in (best, terse)]
    if units[0] != units[1] and all(units):
        raise InputError(f"Both {best[:60]!r} and {terse[:60]!r} could be the header: remove one.")
    return best
