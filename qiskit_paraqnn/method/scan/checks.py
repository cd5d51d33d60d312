"""What `reconstruct_scan` refuses, and why."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ...errors import InputError
from ...kinds import estimate_names
from ...trace import Trace

MIN_POSITIONS = 2
MAX_TRACES = 20_000
MAX_TRACE_POINTS = 2_000
MAX_POINTS = 2_000_000


def check_traces(traces: Sequence[Trace]) -> None:
    for index, trace in enumerate(traces):
        if not isinstance(trace, Trace):
            raise InputError(f"Item {index} of `traces` is a {type(trace).__name__}, not a Trace.")
    if len(traces) < MIN_POSITIONS:
        raise InputError(f"A scan needs at least {MIN_POSITIONS} traces: got {len(traces)}.")
    longest = max(each.times.size for each in traces)
    for count, limit, what in (
        (len(traces), MAX_TRACES, "traces"),
        (longest, MAX_TRACE_POINTS, "points in one trace"),
        (len(traces) * longest, MAX_POINTS, "points, counting each trace as the longest"),
    ):
        if count > limit:
            raise InputError(f"The scan has {count:,} {what}; the limit is {limit:,}.")
    if len(kinds := {str(each.kind) for each in traces}) > 1:
        raise InputError(f"The traces of a scan are of one kind: got {', '.join(sorted(kinds))}.")
    if len({each.shots is None for each in traces}) > 1:
        raise InputError("Some traces have `shots` and some have none: give them for all or none.")
    for index, trace in enumerate(traces):
        if len(estimate_names(trace.kind)) > 1 or len(trace.schedule) > 1:
            raise InputError(f"Trace {index} has several stages, and a scan follows one.")
        if trace.times.min() < 0:
            raise InputError(f"Trace {index} has a negative time: count times from the pulse.")
        if trace.schedule and 2 * trace.schedule[0].frequency * _least_step(trace) >= 1:
            raise InputError(
                f"Trace {index} has under two points for each period of its drive, and a scan "
                f"cannot tell the aliases apart: reconstruct each trace by itself."
            )


def checked_positions(along: ArrayLike, count: int) -> np.ndarray:
    """Return one finite number for each trace. Dates become seconds since the first."""
    try:
        given = np.asarray(along)
        if given.dtype.kind == "O" and all(hasattr(each, "timestamp") for each in given.flat):
            given = np.array([round(each.timestamp() * 1e6) for each in given], "datetime64[us]")
        if given.dtype.kind == "U" and all("-" in each[1:5] for each in given.flat):
            given = given.astype("datetime64[us]")
        if given.dtype.kind in "mM" and given.size:
            given = (given - given.min()) / np.timedelta64(1, "s")
        if given.dtype.kind == "c":
            raise TypeError("they are complex")
        positions = given.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"`along` must be real numbers or dates: {error}") from None
    if positions.shape != (count,):
        raise InputError(
            f"`along` needs one position for each trace: got shape {positions.shape} "
            f"for {count} traces."
        )
    if not np.isfinite(positions).all():
        first = np.flatnonzero(~np.isfinite(positions))[0]
        raise InputError(f"`along` must be finite: got {positions[first]} at index {first}.")
    if (distinct := np.unique(positions).size) < MIN_POSITIONS:
        raise InputError(f"`along` needs at least {MIN_POSITIONS} distinct values: got {distinct}.")
    return positions


def _least_step(trace: Trace) -> float:
    return float(np.quantile(np.diff(np.unique(trace.times)), 0.3))
