"""The points of a table on their way to a trace."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...trace import Trace
from ..iq import project_iq
from . import calibration
from .signals import Signal
from .times import acquisition_order


@dataclass(frozen=True)
class Points:
    """Arrays of one length. `row` is each point's place in its table, and `time` is in seconds."""

    row: np.ndarray
    time: np.ndarray
    value: np.ndarray
    phase: np.ndarray
    polarity: np.ndarray
    state: np.ndarray
    clock: np.ndarray | None = None
    repeat: np.ndarray | None = None
    shots: np.ndarray | None = None
    errors: np.ndarray | None = None

    def __getitem__(self, which: np.ndarray) -> Points:
        return Points(**{key: each[which] for key, each in vars(self).items() if each is not None})

    def split(self, labels: np.ndarray) -> list[Points]:
        """Return the points with each label, by increasing label and each in their own order."""
        if (labels == labels[0]).all():
            return [self]
        order = np.argsort(labels, kind="stable")
        return [self[each] for each in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)]

    def measuring(self, quadratures: Sequence[tuple[Signal, float]]) -> Points:
        """Return a point for each row and each of these signals, at that signal's phase."""
        signals, phases = zip(*quadratures, strict=True)
        return replace(
            self[self.row.repeat(len(signals))] if len(signals) > 1 else self,
            value=np.column_stack([each.values for each in signals]).ravel(),
            shots=_interleaved([each.shots for each in signals]),
            errors=_interleaved([each.errors for each in signals]),
            phase=np.add.outer(self.phase, phases).ravel(),
        )

    @property
    def is_complete(self) -> np.ndarray:
        """Which points have all their numbers. A calibration point needs no time."""
        is_swept = self.state == calibration.SWEPT
        needed = [self.value, self.polarity, self.shots, self.repeat]
        needed.append(np.where(is_swept, self.time + self.phase, 0))
        return np.logical_and.reduce([np.isfinite(each) for each in needed if each is not None])

    def calibrated(self, count: int | None, kind: str | None) -> tuple[Points, tuple[str, ...]]:
        """Take the calibration points out of the sweep, and let them fix the two levels."""
        if not count and (self.state == calibration.SWEPT).all():
            return self, ()
        states, passes = self.state.copy(), np.nan_to_num(self.phase).astype(complex)
        passes += 0 if self.repeat is None else 1j * self.repeat
        for own in passes == np.unique(passes)[:, None]:
            states[own] = calibration.states_of_pass(states[own], self.time[own], count)
        is_swept, value, errors = states == calibration.SWEPT, self.value, self.errors
        note = f"Took {np.count_nonzero(~is_swept)} calibration points out of the sweep."
        # Fractions of shots stay as they are, since their noise depends on them.
        if self.shots is None and {0, 1} <= set(states):
            value = calibration.populations(value, states)
            errors = None if errors is None else errors * np.ptp(value) / np.ptp(self.value)
            note += " The values are populations between their two levels."
        # Relaxation ends at the level of |0>, so those points measure the end of the curve.
        is_end_level = (states == 0) & (kind == "t1")
        points = replace(
            self,
            value=value,
            errors=errors,
            time=np.where(is_swept, self.time, self.time[is_swept].max(initial=0)),
            phase=np.where(is_swept, self.phase, 0),
            polarity=np.where(is_end_level, 0, self.polarity),
        )
        return points[is_swept | is_end_level], (note,)

    def trace(self, kind: str | None, is_magnitude: bool) -> Trace:
        """Return these points as one trace."""
        is_iq = np.iscomplexobj(self.value)
        values = project_iq(self.time, self.value) if is_iq else self.value
        acquired = acquisition_order(self.time, values, self.clock, self.repeat)
        return Trace(
            self.time,
            values,
            self.shots,
            kind,
            self.phase,
            acquired,
            polarity=self.polarity,
            errors=self.errors,
            magnitude=is_magnitude,
        )


def _interleaved(columns: list[np.ndarray | None]) -> np.ndarray | None:
    """Return the columns row by row, unless one of them is missing."""
    known = [each for each in columns if each is not None]
    return np.column_stack(known).ravel() if len(known) == len(columns) else None
