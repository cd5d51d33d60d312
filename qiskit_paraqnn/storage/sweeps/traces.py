"""From tables to measurements: one trace for each sweep, in seconds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...trace import Trace
from ...units import format_quantity
from ..limits import MAX_SWEEPS, require_at_most
from ..measurement import Measurement, ReadOptions
from . import calibration, labels, passes, quadratures, times
from .columns import Column, Table, listed
from .places import Coordinate, Place, joined
from .points import Points
from .signals import signals_in


@dataclass(frozen=True)
class _Sweep:
    place: Place
    notes: tuple[str, ...]
    trace: Trace | None = None
    error: str | None = None
    clock: float | None = None
    repeats: tuple[_Sweep, ...] = ()


def measurements_from(tables: Sequence[Table], options: ReadOptions) -> list[Measurement]:
    """Return every sweep in the tables of one source, in natural order."""
    if not tables:
        raise InputError("There is no array of numbers to take as the values.")
    notes = [
        f"Ignored `{name}=`, which is for jobs: a table has its own times and values."
        for name in ("times", "bit")
        if getattr(options, name) is not None
    ]
    swept = [each for each in tables if each.having("time")] or tables
    if others := [listed(each.columns[:3]) for each in tables if each not in swept]:
        notes.append(f"Skipped what has no times: {listed(others)}.")
    sweeps: list[_Sweep] = []
    for table in swept:
        table.notes += notes
        try:
            sweeps += _sweeps(table, options, is_alone=len(swept) == 1)
        except InputError as error:
            if len(swept) == 1:
                raise
            fixed = [each for each in table.columns if not each.dims and each.is_setting]
            sweeps.append(_Sweep(labels.place_of(fixed, 0), (), error=str(error)))
        require_at_most(len(sweeps), MAX_SWEEPS, "sweeps in one source")
    sweeps.sort(key=lambda each: labels.natural_order(each.place))
    return [_measurement(each, options.kind) for each in sweeps]


def _measurement(sweep: _Sweep, kind: str | None) -> Measurement:
    place = dict(sweep.place)
    qubit = place["qubit"].value if "qubit" in place else None
    if not isinstance(qubit, int):
        qubit = None
    else:
        del place["qubit"]
    part = ", ".join(
        f"{name} {format_quantity(value, unit, digits=9) if isinstance(value, float) else value}"
        for name, (value, unit) in place.items()
    )
    return Measurement(
        *(sweep.trace, qubit, kind, part, sweep.notes, sweep.error),
        coordinates={name: each.value for name, each in place.items()},
        units={name: each.unit for name, each in place.items() if each.unit},
        clock=sweep.clock,
        repeats=tuple(_measurement(each, kind) for each in sweep.repeats),
    )


def _sweeps(table: Table, options: ReadOptions, *, is_alone: bool) -> Iterator[_Sweep]:
    time = times.time_column(table, options)
    seconds = times.seconds(time, options, table.notes)
    named = labels.label_columns(table, time, options)
    taken = {each.key for each in (time, *named)}
    free = [each for each in table.columns if each.key not in taken]
    signals = signals_in(table, free, options)
    if len(signals) > 1 and not times.is_only_axis(time, free):
        raise InputError(f"Not every column goes with {time}: choose one with `value_column=`.")
    phase, channels = np.zeros(seconds.size), [[(each, 0.0)] for each in signals]
    if options.kind in quadratures.KINDS_WITH_PHASE:
        asked = {table.chosen(each).key for each in options.groups}
        phase = quadratures.take_phases(named, free, asked, seconds)
        channels = quadratures.paired(signals)
    unused = [
        c
        for c in free
        if c.role in (None, "signal", "phase") and c.name and c.is_numeric and c.varies
    ]
    if unused and options.value_column is None:
        table.notes.append(f"Did not use {listed(unused)}.")

    repeat = next((c for c in free if c.role == "repeat" and c.is_numeric and c.varies), None)
    shared = Points(
        row=np.arange(seconds.size),
        time=seconds,
        value=np.empty(seconds.size),
        phase=phase,
        polarity=next((c.values for c in table.having("polarity")), np.ones(seconds.size)),
        state=calibration.marked_states(table, seconds.size),
        clock=times.clock(table, time),
        repeat=repeat.values if repeat else None,
    )
    places = labels.places_named([each[0][0].name for each in channels], "column")
    if not is_alone and not named and len(channels) == 1:
        places = [labels.stated_place(signals[0].name, "column")]
    sweep = labels.sweep_numbers(named, seconds.size)
    require_at_most(len(channels) * (sweep.max() + 1), MAX_SWEEPS, "sweeps in one source")
    for channel, own in zip(channels, places, strict=True):
        points, notes = _complete(shared.measuring(channel), table, named, len(channels) == 1)
        notes += tuple(note for signal, _ in channel for note in signal.notes)
        for labelled in points.split(sweep[points.row]):
            place = labels.place_of(named, labelled.row[0])
            for block, title in _blocks(labelled, table):
                whole = _Sweep(joined(place, title, own), notes)
                yield from _passes(whole, block, repeat, channel[0][0].is_magnitude, options)


def _complete(
    points: Points, table: Table, named: list[Column], is_only_signal: bool
) -> tuple[Points, tuple[str, ...]]:
    """Leave out the rows that lack a number or a label, and note which they were."""
    is_complete = points.is_complete
    for each in named:
        is_complete &= pd.notna(each.values[points.row])
    notes = list(dict.fromkeys(table.notes))
    if (skipped := np.unique(points.row[~is_complete])).size:
        word, where = (
            ("position", skipped) if table.lines is None else ("line", table.lines[skipped])
        )
        s = "s" if skipped.size > 1 else ""
        notes.append(
            f"Skipped {skipped.size:,} row{s} with missing, unreadable or extra fields: "
            f"{word}{s} {listed(where.tolist())}."
        )
    # Arrays and wide tables are padded where a sweep is shorter than the others.
    is_padded = table.lines is None or not is_only_signal
    if not is_complete.any() or (is_complete.mean() < 0.5 and not is_padded):
        raise InputError(" ".join(["Most rows cannot be read.", *notes[-1:]]))
    return points[is_complete] if skipped.size else points, tuple(notes)


def _blocks(points: Points, table: Table) -> Iterator[tuple[Points, Place]]:
    if table.blocks is None:
        return iter([(points, {})])
    blocks = table.blocks[points.row]
    # Each quadrature gets a stretch of its own, so that a block of Y does not restart one of X.
    stretch = 2 * np.ptp(np.nan_to_num(points.time)) * pd.factorize(points.phase)[0]
    parts = points.split(labels.restarts(blocks, np.nan_to_num(points.time) + stretch))
    titles = [table.titles[table.blocks[each.row[0]]] for each in parts]
    return zip(parts, labels.places_named(titles, "block"), strict=True)


def _passes(
    sweep: _Sweep, points: Points, repeat: Column | None, is_magnitude: bool, options: ReadOptions
) -> Iterator[_Sweep]:
    """Yield the sweep with its passes pooled or, if they are no repeats, each pass alone."""

    def finished(sweep: _Sweep, points: Points, *notes: str) -> _Sweep:
        sweep = replace(sweep, notes=(*sweep.notes, *notes))
        try:
            trace = points.trace(options.kind, is_magnitude)
        except InputError as error:
            return replace(sweep, error=" ".join([str(error), *sweep.notes]))
        clock = None if points.clock is None else float(points.clock.mean())
        return replace(sweep, trace=trace, clock=clock)

    points, notes = points.calibrated(options.cal_points, options.kind)
    pooled = finished(sweep, points, *notes)
    is_one_pass = np.unique(points.time).size == points.time.size
    if pooled.trace is None or (is_one_pass and points.repeat is None and points.clock is None):
        yield pooled
        return
    numbers = points.repeat
    if numbers is None:
        numbers = passes.pass_numbers(pooled.trace, points.clock)

    def each_pass(*notes: str) -> Iterator[_Sweep]:
        for number, each in zip(np.unique(numbers), points.split(numbers), strict=True):
            own = {"pass": Coordinate(int(number))}
            own = labels.place_of([repeat], each.row[0]) if repeat else own
            yield finished(replace(sweep, place=joined(sweep.place, own)), each, *notes)

    if np.ptp(numbers) == 0 or (is_one_pass and not passes.are_whole(pooled.trace, numbers)):
        yield pooled
    elif not passes.are_repeats(pooled.trace, numbers):
        yield from each_pass(*notes, "The passes through the delays differ, so none is pooled.")
    elif (repeat or pooled.trace.acquired is not None) and np.unique(numbers).size <= MAX_SWEEPS:
        yield replace(pooled, repeats=tuple(each for each in each_pass() if each.trace))
    else:
        yield pooled
