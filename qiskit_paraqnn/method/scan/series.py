"""One quantity at every position of a scan."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...result import Estimate


@dataclass(frozen=True, eq=False)
class Series:
    """An estimate for each trace of a scan, in the order given. `series[i]` is one of them.

    Attributes:
        value: In `unit`; NaN where a trace says nothing.
        stderr: One standard deviation. Neighbours share much of their error, so it does not fall
            further when they are averaged.
        unit: "s" or "Hz"; empty for the unit of the values.
        reasons: For each trace, why its value cannot be used. Empty where it can.
        shape_stderr: The part of `stderr` that is doubt about a shape which all traces share.
    """

    value: np.ndarray
    stderr: np.ndarray
    unit: str
    reasons: Sequence[tuple[str, ...]] = field(repr=False)
    shape_stderr: np.ndarray | float = field(default=0.0, repr=False)

    @property
    def quality(self) -> np.ndarray:
        """The verdict on each value: "good" or "bad"."""
        return np.array(["bad" if each else "good" for each in self.reasons])

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, index: int) -> Estimate:
        value, stderr = float(self.value[index]), float(self.stderr[index])
        return Estimate(value, stderr, self.unit, self.reasons[index])

    def taken(self, indices: np.ndarray) -> Series:
        """Return the entries at some indices."""
        reasons = [self.reasons[index] for index in indices]
        shape_stderr = np.broadcast_to(self.shape_stderr, len(self))[indices]
        return Series(self.value[indices], self.stderr[indices], self.unit, reasons, shape_stderr)

    def to_dict(self) -> dict[str, Any]:
        """Return strict-JSON values, with None for a number that is not finite."""
        value, stderr = (
            [each if math.isfinite(each) else None for each in array.tolist()]
            for array in (self.value, self.stderr)
        )
        quality = self.quality.tolist()
        return {"value": value, "stderr": stderr, "unit": self.unit, "quality": quality}
