"""What tells the sweeps of a table apart: its columns, dimensions, blocks and headers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...trace import MIN_DISTINCT_TIMES
from ..limits import MAX_SWEEPS
from ..measurement import ReadOptions
from . import names
from .columns import Column, Table
from .places import Coordinate, Place, coordinate, joined

_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_ASSIGNMENT = rf"([^\W\d][\w ()\[\]]*?) ?[=:] ?({_NUMBER}) ?([^\s,;\d]*)(?=$|[,;\s])"
_LONGEST_TITLE = 200
_NEVER_LABELS = ("repeat", "shot", "clock", "shots", "polarity", "calibration")
_IDENTIFIER = r"(.* )?(q|id|sample|dev|device|chip|run|sweep|series|channel|basis|label|name)( .*)?"


def label_columns(table: Table, time: Column, options: ReadOptions) -> list[Column]:
    """Return the columns that say which sweep a row belongs to, with merged cells filled in."""
    asked = [table.chosen(each) for each in options.groups]
    value = None if options.value_column is None else table.chosen(options.value_column)
    others = [each for each in table.columns if each not in (time, value)]
    labels = [
        _filled(each)
        for each in others
        if each in asked
        or (each.role in ("qubit", "pulses") and pd.notna(each.values).any())
        or (each.role not in _NEVER_LABELS and each.is_setting and not each.dims & time.dims)
    ]
    keys = {each.key for each in labels}
    rest = [each for each in others if each.key not in keys]
    signals = {each.key for each in rest if _may_be_signal(each)}
    candidates = [_filled(each) for each in rest if each.role not in _NEVER_LABELS]
    times_recur = not pd.Index(time.values).is_unique
    candidates = [each for each in candidates if _may_be_label(each, times_recur)]
    # The slowest first, so that a reading that flickers is not taken for a setting.
    candidates.sort(key=_changes)
    for each in candidates:
        if value is None and signals == {each.key}:
            continue
        sweep, own = sweep_numbers(labels, time.values.size), pd.factorize(each.values)[0]
        follows = pd.Series(own).groupby(sweep).nunique().max() == 1 and own.min() >= 0
        if follows or _is_qubit(each, table) or _separates(each, own, sweep, time.values):
            labels.append(each)
            signals.discard(each.key)
    position = {each.key: n for n, each in enumerate(table.columns)}
    return sorted(labels, key=lambda each: position[each.key])


def _may_be_signal(column: Column) -> bool:
    is_value = column.role in (None, *names.VALUES)
    return is_value and column.is_numeric and not column.is_setting and column.varies


def _is_qubit(column: Column, table: Table) -> bool:
    """Whether this is a "q" that numbers qubits, and no quadrature."""
    return names.words(column.name) == "q" and not (
        column.is_numeric and any(names.words(each.name) == "i" for each in table.columns)
    )


def _filled(column: Column) -> Column:
    """Carry down a label that stands only on the first row of each block."""
    if pd.isna(column.values).mean() < 0.5:
        return column
    filled = pd.Series(column.values).ffill()
    return replace(column, values=(filled if column.is_numeric else filled.fillna("")).to_numpy())


def _is_identifier(column: Column) -> bool:
    return re.fullmatch(_IDENTIFIER, names.words(column.name)) is not None


def _changes(column: Column) -> int:
    return int(np.count_nonzero(column.values[1:] != column.values[:-1]))


def _may_be_label(column: Column, times_recur: bool) -> bool:
    """Whether it has few values, and holds each for long unless it could label interleaved rows."""
    size = column.values.size
    is_measured = column.role in ("error", "derived", "p1", "p0", "ones", "zeros")
    may_interleave = _is_identifier(column) or (times_recur and not is_measured)
    if column.is_numeric and not may_interleave and _changes(column) * MIN_DISTINCT_TIMES >= size:
        return False
    # Most columns are ruled out by their first rows, which is far quicker.
    first = pd.Series(column.values[: 2 * MAX_SWEEPS])
    is_few = first.nunique() <= MAX_SWEEPS and 1 < pd.Series(column.values).nunique() <= size / 2
    return is_few and not np.iscomplexobj(column.values)


def sweep_numbers(labels: Sequence[Column], size: int) -> np.ndarray:
    """Number the rows so that those with the same labels have the same number."""
    sweep = np.zeros(size, dtype=int)
    for each in labels:
        sweep = pd.factorize(sweep * (size + 1) + pd.factorize(each.values)[0] + 1)[0]
    return sweep


def _separates(column: Column, label: np.ndarray, sweep: np.ndarray, times: np.ndarray) -> bool:
    """Whether a label divides the sweeps so far into whole sweeps over the same stretch of time."""
    rows = pd.DataFrame({"sweep": sweep, "label": label, "time": times}).dropna()
    points = rows.value_counts(sort=False).reset_index()
    counts = points.groupby(["sweep", "label"])["count"]
    is_whole = counts.transform("size") >= MIN_DISTINCT_TIMES
    if _changes(column) * MIN_DISTINCT_TIMES >= label.size:
        # Interleaved sweeps have each time equally often, which outcomes of single shots do not.
        is_whole &= points["count"] == counts.transform("median")
    if not is_whole.mean() > 0.5:
        return False
    wholes = points[is_whole].groupby("sweep")["label"].nunique().max()
    if points.duplicated(["sweep", "time"]).any() or (wholes > 1 and _is_identifier(column)):
        return True
    # With delays of its own, each must stand together: a flag on scattered rows does not.
    spans = rows.groupby(["sweep", "label"])["time"].agg(["min", "max"]).sort_values("min")
    runs = (rows.groupby("sweep")["label"].diff() != 0).sum()
    return runs == len(spans) and (spans["min"] < spans.groupby("sweep")["max"].shift()).any()


def restarts(blocks: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Number the sweeps. A new block starts one if it goes back over the times of the last."""
    starts = np.zeros(times.size, dtype=int)
    edges = np.flatnonzero(np.diff(blocks)) + 1
    first, seen = times[0], set[float]()
    for edge, own in zip([0, *edges], np.split(times, edges), strict=True):
        if len(seen) >= MIN_DISTINCT_TIMES and (
            own[0] == first
            or (own.size >= MIN_DISTINCT_TIMES and own.min() < max(seen) and own.max() > min(seen))
        ):
            starts[edge], first, seen = 1, own[0], set()
        seen.update(own.tolist())
    return starts.cumsum()


def place_of(labels: Sequence[Column], row: int) -> Place:
    """Return what some labels say of one row."""
    places = []
    for each in labels:
        value = each.values[row]
        name, factor, unit = names.quantity(each.name or each.key)
        is_tag = re.fullmatch(r"(q|qb|qubit) ?\d+", names.words(str(value)))
        if each.role == "qubit" or names.words(name) == "q" or is_tag:
            number = names.qubit_in(f"q{value}" if str(value).isdecimal() else str(value))
            name, value = "qubit", value if number is None else float(number)
        places.append(
            {"pulses" if each.role == "pulses" else name: coordinate(value, factor, unit)}
        )
    return joined(*places)


def places_named(texts: Sequence[str], key: str) -> list[Place]:
    """Return a place for each of some headers or titles: what it states, its text or its number."""
    if len(texts) == 1:
        return [{}]
    for places in ([stated_place(t, key) for t in texts], [{key: Coordinate(t)} for t in texts]):
        if all(texts) and len({tuple(each.items()) for each in places}) == len(texts):
            return places
    return [{key: Coordinate(n)} for n in range(1, len(texts) + 1)]


def stated_place(text: str, key: str) -> Place:
    """Read a header or a title such as "qubit 3", "flux = 2 mV" or "0.25"."""
    bare = text.removeprefix(f"{key} ")
    stated = f"{key}={bare}" if re.fullmatch(rf"{_NUMBER} ?\D*", bare) else text
    qubit = names.qubit_in(text)
    place = {} if qubit is None else {"qubit": Coordinate(qubit)}
    for name, number, unit in re.findall(_ASSIGNMENT, stated[:_LONGEST_TITLE]):
        name, factor, si = names.quantity(f"{name} ({unit})" if names.is_unit(unit) else name)
        name = next((each for each in ("qubit", "pulses") if names.role(name) == each), name)
        place[name] = coordinate(float(number), factor, si)
    return place or {key: Coordinate(text)}


def natural_order(place: Place) -> list[tuple[float, list[int | str]]]:
    """A key that sorts by qubit, then numbers by size, and "run 2" before "run 10"."""
    values = [place[name].value for name in sorted(place, key=lambda name: name != "qubit")]
    return [
        (np.inf, [int(p) if n % 2 else p for n, p in enumerate(re.split(r"(\d{1,18})", each))])
        if isinstance(each, str)
        else (each, [])
        for each in values
    ]
