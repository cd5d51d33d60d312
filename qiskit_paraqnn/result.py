"""What a reconstruction returns."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .errors import InputError
from .trace import Stage, Trace
from .units import format_quantity

Quality = Literal["good", "bad"]
Trajectory = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""Maps times in seconds, shape `(m,)`, to the truth channel and its standard error."""


@dataclass(frozen=True)
class Estimate:
    """One physical quantity.

    Attributes:
        value: In `unit`; NaN when the trace says nothing about it.
        stderr: One standard deviation, including the doubt between rival explanations.
        unit: "s", "Hz" or "rad".
        reasons: Why the value cannot be used, and what to measure instead. Empty when it can.
        lower_limit: For a decay time that the sweep is too short to bound, the least it can be.
    """

    value: float
    stderr: float
    unit: str
    reasons: tuple[str, ...] = ()
    lower_limit: float | None = None

    @property
    def quality(self) -> Quality:
        """Whether this estimate can be used."""
        return "bad" if self.reasons else "good"

    def __str__(self) -> str:
        if self.lower_limit is not None:
            return f"> {format_quantity(self.lower_limit, self.unit)}"
        return format_quantity(self.value, self.unit, self.stderr)

    def to_dict(self) -> dict[str, Any]:
        """Return strict-JSON values, with None for a number that is not finite."""
        return {
            "value": self.value if math.isfinite(self.value) else None,
            "stderr": self.stderr if math.isfinite(self.stderr) else None,
            "unit": self.unit,
            "quality": self.quality,
            "reasons": list(self.reasons),
            "lower_limit": self.lower_limit,
        }


def rotation_error(frequency: Estimate, stage: Stage) -> Estimate:
    """Return the measured minus the programmed angle of one step, given the Rabi frequency."""
    per_hertz = math.tau * stage.gate_duration
    error = (frequency.value - stage.frequency) * per_hertz
    return Estimate(error, frequency.stderr * per_hertz, "rad", frequency.reasons)


class Finding(str):
    """A sentence about something seen in the trace, in the form "name: description".

    Attributes:
        details: The numbers behind the sentence, in seconds, hertz and the unit of the values.
    """

    details: dict[str, Any]

    def __new__(cls, sentence: str, **details: Any) -> Finding:
        finding = super().__new__(cls, sentence)
        finding.details = details
        return finding

    @property
    def name(self) -> str:
        """What was seen, such as "beating" or "telegraph noise"."""
        return self.partition(":")[0]


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """The coherent trajectory of a trace, and what can be read from it.

    Attributes:
        trace: The input.
        coherent: Truth channel at each input point, in input order and input units. At a
            reference point it is what that point should read.
        noise: Falsity channel: the size of the noise at each input point, in input units.
        estimates: The quantities that `trace.kind` names.
        findings: What was seen besides a textbook curve with shot noise.
        switch_times: Where the dynamics change, in seconds.
        loss_history: The self-consistent loss at each training step.
        alpha_history: Each layer's alpha at each step, shape `(steps, layers)`.
        trajectory: What `predict` and `band` evaluate.
    """

    trace: Trace = field(repr=False)
    coherent: np.ndarray = field(repr=False)
    noise: np.ndarray = field(repr=False)
    estimates: dict[str, Estimate]
    findings: tuple[Finding, ...]
    switch_times: tuple[float, ...]
    loss_history: np.ndarray = field(repr=False)
    alpha_history: np.ndarray = field(repr=False)
    trajectory: Trajectory = field(repr=False)

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why some estimate cannot be used, and what to measure instead."""
        return tuple(dict.fromkeys(r for each in self.estimates.values() for r in each.reasons))

    @property
    def quality(self) -> Quality:
        """Whether every estimate can be used."""
        return "bad" if self.reasons else "good"

    def predict(self, times: ArrayLike) -> np.ndarray:
        """Return the coherent trajectory at any times, in seconds."""
        return self._evaluate(times)[0]

    def band(self, times: ArrayLike, sigmas: float = 2.0) -> tuple[np.ndarray, np.ndarray]:
        """Return the lower and upper edge of the trajectory's uncertainty band."""
        mean, stderr = self._evaluate(times)
        return mean - sigmas * stderr, mean + sigmas * stderr

    def to_dict(self) -> dict[str, Any]:
        """Return the estimates, verdict and findings as strict-JSON values."""
        return {
            "kind": self.trace.kind,
            "estimates": {name: each.to_dict() for name, each in self.estimates.items()},
            "quality": self.quality,
            "reasons": list(self.reasons),
            "findings": [
                {"name": each.name, "message": str(each), **each.details} for each in self.findings
            ],
            "switch_times": list(self.switch_times),
        }

    def __str__(self) -> str:
        lines = [f"{name} = {each} ({each.quality})" for name, each in self.estimates.items()]
        return "\n".join([*lines, *self.findings, *self.reasons])

    def _evaluate(self, times: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        array = np.asarray(times, dtype=float)
        if not np.isfinite(array).all():
            raise InputError("`times` must be finite, not NaN or infinite.")
        mean, stderr = self.trajectory(array.ravel())
        return mean.reshape(array.shape), stderr.reshape(array.shape)
