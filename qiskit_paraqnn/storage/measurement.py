"""What every reader takes and gives."""

from __future__ import annotations

from dataclasses import dataclass

from numpy.typing import ArrayLike

from ..errors import InputError
from ..trace import KINDS, Trace

PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "µs": 1e6, "ns": 1e9, "ps": 1e12}


@dataclass(frozen=True, eq=False)
class ReadOptions:
    """What a source may leave unsaid.

    Attributes:
        kind: One of `KINDS`. From a run with several kinds, it picks those of this one.
        shots: Shots per point, for a table that does not give them.
        time_unit: "s", "ms", "us", "ns", "ps" or "dt", for times that come without one.
        time_column: Name of the column or array of times, or its position counted from 1.
        value_column: The same for the values.
        decimal: "." or ",", for a table whose numbers could be read either way.
        bit: The classical bit or IQ slot to read; 0 is the rightmost in a key of counts.
        times: Seconds, one per circuit, in place of the delays that a job records.
        dt: The backend's time step in seconds, for delays that are given in steps.
    """

    kind: str | None = None
    shots: int | None = None
    time_unit: str | None = None
    time_column: str | int | None = None
    value_column: str | int | None = None
    decimal: str | None = None
    bit: int | None = None
    times: ArrayLike | None = None
    dt: float | None = None

    def __post_init__(self) -> None:
        choices = {"kind": KINDS, "time_unit": (*PER_SECOND, "dt"), "decimal": (".", ",")}
        for name, allowed in choices.items():
            if getattr(self, name) not in (*allowed, None):
                raise InputError(
                    f"Unknown `{name}` {getattr(self, name)!r}: "
                    f"use one of {', '.join(map(repr, allowed))}."
                )
        for name in ("shots", "dt"):
            if getattr(self, name) is not None and not getattr(self, name) > 0:
                raise InputError(f"`{name}` must be positive: got {getattr(self, name)}.")


@dataclass(frozen=True)
class Measurement:
    """One trace of a source, or the reason why it could not be read.

    Attributes:
        trace: None when there is an `error`.
        qubit: The physical qubit, where the source names it.
        kind: What was measured, where that is known.
        part: What else tells this trace from the others of its source, such as "basis Y".
        notes: What the reader skipped or assumed.
        error: Why there is no trace.
        osc_freq: The Ramsey frequency that was programmed, in hertz, where it is known.
    """

    trace: Trace | None
    qubit: int | None = None
    kind: str | None = None
    part: str = ""
    notes: tuple[str, ...] = ()
    error: str | None = None
    osc_freq: float | None = None
