"""The two times of a point: how long the qubit evolved, and when that was measured."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...trace import MIN_DISTINCT_TIMES
from ..measurement import PER_SECOND, ReadOptions
from . import names
from .columns import Column, Table, listed

_DATE_FORMS: tuple[dict[str, Any], ...] = ({"format": "ISO8601"}, {}, {"dayfirst": True})


def time_column(table: Table, options: ReadOptions) -> Column:
    """Return the one column that is named a time or, of two columns, the first."""
    if options.time_column is not None:
        return table.chosen(options.time_column)
    value = None if options.value_column is None else table.chosen(options.value_column)
    others = [each for each in table.having(None, "time", *names.VALUES) if each is not value]
    named = [each for each in others if each.role == "time"]
    named = [each for each in named if each.varies] or named
    named = [each for each in named if each.is_setting] or named
    # Beside a delay, a plain "time" that is steady through each sweep says when that was taken.
    if len(swept := [each for each in named if not _is_stamp(each, named)]) == 1:
        return swept[0]
    if len(named) == 1 or (named and _are_one_sweep(named)):
        return named[0]
    for each in table.columns:
        if each.role == "time" and not each.is_numeric:
            raise not_numbers(each, "`time_column=`")
    pair = [
        each for each in table.columns if each.is_numeric and each.role not in ("index", "qubit")
    ]
    # Two columns are the times and the values, whatever their names.
    is_pair = len(pair) == 2 and not table.having("clock")
    if others and (is_pair or len(others) + (value is not None) == 2):
        # In "P(t), t (us)" both are named a time, and only one has a unit.
        return max(
            others, key=lambda c: (bool(names.time_unit(c.name)), c.is_setting, c.role is None)
        )
    raise InputError(
        f"Cannot tell which column holds the times, among {listed(named or table.columns)}: "
        f"choose one with `time_column=`."
    )


def _is_stamp(column: Column, times: list[Column]) -> bool:
    has_delay = any(names.is_delay(each.name) for each in times)
    is_slow = np.unique(column.values).size * MIN_DISTINCT_TIMES <= column.values.size
    return has_delay and is_slow and not names.is_delay(column.name)


def not_numbers(column: Column, option: str) -> InputError:
    """Return the refusal of a column that should hold numbers."""
    return InputError(
        f"{column} does not hold plain numbers: it starts with {str(column.values[0])[:40]!r}. "
        f"Mend it, or choose another column with {option}."
    )


def _are_one_sweep(columns: list[Column]) -> bool:
    """Whether the columns give the same times, if in different units."""
    units = [names.time_unit(each.name) or "" for each in columns]
    scales = [PER_SECOND.get(unit, np.nan) if len(set(units)) > 1 else 1 for unit in units]
    first, *others = (each.values / scale for each, scale in zip(columns, scales, strict=True))
    return all(np.allclose(each, first, rtol=1e-6, atol=0, equal_nan=True) for each in others)


def is_only_axis(time: Column, others: list[Column]) -> bool:
    """Whether no other column gives other times, which some signal might go with."""
    rivals = [each for each in others if each.role == "time" and each.is_numeric and each.varies]
    return _are_one_sweep([time, *rivals])


def seconds(time: Column, options: ReadOptions, notes: list[str]) -> np.ndarray:
    """Return a column of times in seconds. `time_unit=` wins over the header."""
    if time.values.dtype.kind != "f":
        raise not_numbers(time, "`time_column=`")
    stated = names.time_unit(time.name)
    unit = options.time_unit or stated
    if unit is None:
        raise InputError(
            f"The times in {time} have no unit: give it with `time_unit=` (s, ms, us or ns), "
            f"or put it in the header, as in delay_us."
        )
    if stated and PER_SECOND.get(stated) != PER_SECOND.get(unit):
        notes.append(f"Read {time} in {unit}, as `time_unit=` says, and not in {stated}.")
    if unit != "dt":
        return time.values / PER_SECOND[unit]
    if options.dt is None:
        raise InputError(
            f"The times in {time} are in steps: give the step with `dt=`, such as 4e-9."
        )
    return time.values * options.dt


def clock(table: Table, time: Column) -> np.ndarray | None:
    """Return when each row was measured, in seconds, by the finest clock."""
    whole = []
    for each in table.columns:
        is_clock = each.role == "clock" or (each.role == "time" and not each.is_numeric)
        if is_clock and each is not time:
            if np.isfinite(readings := _readings(each)).all():
                whole.append(readings)
            else:
                table.notes.append(f"Did not use {each}, which does not give every row a time.")
    return max(whole, key=lambda each: np.unique(each).size, default=None)


def _readings(column: Column) -> np.ndarray:
    if column.is_numeric:
        return column.values.real * names.clock_seconds(column.name)
    stamps = pd.Series(column.values)
    if stamps.astype(str).str.fullmatch(r"\d+:\d\d:\d\d(\.\d+)?").all():
        day = pd.Timedelta(days=1).total_seconds()
        return np.unwrap(pd.to_timedelta(stamps.astype(str)).dt.total_seconds(), period=day)
    with warnings.catch_warnings(action="ignore"):
        dates = [pd.to_datetime(stamps, errors="coerce", utc=True, **each) for each in _DATE_FORMS]
    seconds = [(each - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy() for each in dates]
    # Day and month the wrong way round would turn a night into a month.
    return min(seconds, key=lambda each: np.nan_to_num(np.ptp(each), nan=np.inf))


def acquisition_order(
    times: np.ndarray, values: np.ndarray, stamps: np.ndarray | None, repeats: np.ndarray | None
) -> np.ndarray | None:
    """Return `Trace.acquired`: the clock, or else the order of the repeats and of the rows.

    Rows that are sorted by time or by value have no order of their own, and give None.
    """
    if stamps is not None and np.ptp(stamps):
        return stamps
    order = np.arange(times.size) if repeats is None else np.argsort(repeats, kind="stable")
    steps = (np.diff(each[order]) for each in (times, values))
    is_sorted = any((each >= 0).all() or (each <= 0).all() for each in steps)
    return None if is_sorted else np.argsort(order).astype(float)
