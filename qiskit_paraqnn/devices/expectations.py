"""What to expect of a qubit before it is measured. A sweep is sized from this."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

import numpy as np
from qiskit.transpiler import Target

from .export import read_qubit
from .profile import GateName
from .simulator.channels import Channels

TYPICAL_COHERENCE_TIME = 100e-6
TYPICAL_PULSE_DURATION = 32e-9
TYPICAL_PULSE_ERROR = 3e-4

_CREDIBLE_TIMES = (0.5e-6, 20e-3)
_CREDIBLE_DURATIONS = (1e-9, 1e-3)
# IBM reports an error of 1 for a gate whose calibration failed.
_CREDIBLE_ERRORS = (1e-7, 0.2)


@dataclass(frozen=True)
class Expectations:
    """Usable numbers for one qubit, whatever its target lacks.

    Attributes:
        t1: Seconds.
        t2: Seconds; 2 `t1` at most.
        durations: Seconds, for those of "sx", "x" and "rx" that have a credible one.
        error_of: Gives the average infidelity of a gate, if it has a credible one.
    """

    t1: float
    t2: float
    durations: dict[str, float]
    error_of: Callable[[str], float | None] = lambda gate: None

    def loss(self, gate: str, duration: float) -> float:
        """Return the share of a Rabi oscillation's amplitude that one pulse is likely to cost."""
        if error := self.error_of(gate):
            return max(2 * error, duration * (1 / self.t1 + 1 / self.t2) / 2)
        return 2 * TYPICAL_PULSE_ERROR


def expectations_for(target: Target | None, qubit: int, channels: Channels) -> Expectations:
    """Take each number from the target, the noise model, the other qubits or a typical device."""
    if target is None:
        return Expectations(TYPICAL_COHERENCE_TIME, TYPICAL_COHERENCE_TIME, {})
    stated = read_qubit(target, qubit, channels)
    modelled_t1, modelled_t2 = channels.coherence_times(qubit)
    t1 = _credible(_CREDIBLE_TIMES, stated.t1, modelled_t1) or _device_median(target, "t1")
    t2 = _credible(_CREDIBLE_TIMES, stated.t2, modelled_t2) or _device_median(target, "t2")
    t1 = t1 or t2 or TYPICAL_COHERENCE_TIME
    durations: dict[str, float] = {}
    names: tuple[GateName, ...] = ("sx", "x", "rx")
    for name in names:
        gate = stated.gates.get(name)
        if duration := _credible(_CREDIBLE_DURATIONS, gate.duration if gate else None):
            durations[name] = duration

    # Only a train needs this, and reading an error from a noise model takes milliseconds.
    def error_of(name: str) -> float | None:
        own = (gate.error for each, gate in stated.gates.items() if each == name)
        return _credible(_CREDIBLE_ERRORS, _modelled_error(channels.error(name, qubit)), *own)

    return Expectations(t1, min(t2 or t1, 2 * t1), durations, error_of)


def _credible(limits: tuple[float, float], *candidates: float | None) -> float | None:
    return next((each for each in candidates if each and limits[0] <= each <= limits[1]), None)


def _device_median(target: Target, name: str) -> float | None:
    stated = [getattr(each, name, None) for each in target.qubit_properties or ()]
    credible = [time for each in stated if (time := _credible(_CREDIBLE_TIMES, each))]
    return median(credible) if credible else None


def _modelled_error(channel: np.ndarray | None) -> float | None:
    """The incoherent part of a gate's error: how it shrinks the plane that the drive turns."""
    if channel is None:
        return None
    return (1 - math.sqrt(abs(np.linalg.det(channel[2:, 2:])))) / 2
