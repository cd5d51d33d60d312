"""Rabi and drive-decay-probe: experiments that drive the qubit with a train of native gates."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from qiskit.circuit import QuantumCircuit
from qiskit.providers import BackendV2
from qiskit_experiments.framework import Options

from ..circuits import Drive, drive_decay_probe_circuit, placement, rabi_circuit
from ..devices.channels import Channels
from ..devices.expectations import TYPICAL_PULSE_DURATION
from ..errors import InputError
from ..units import format_quantity
from .sweep import Setting, SimulatorWarning, SweepExperiment

MAX_PULSES = 20_000_000
"""In all the circuits of one sweep together."""

_RABI_ANGLES = {"sx": math.pi / 2, "rx": math.pi / 8}
# How long each default train or delay lasts: decay times, and the least and most pulses.
_RABI_SPAN, _RABI_PULSES = 2.5, (80, 12_000)
_DRIVE_SPAN, _DRIVE_PULSES = 1.5, (336, 3_000)
_DECAY_SPAN = 2.5
# The half period leaves the qubit as excited as it can be when the free decay begins.
_DRIVE_PERIODS = 10.5
_PROBE_STRENGTH = 1 / 4
_LEAST_STAGE_POINTS = 2
_STAGE_SHARES = (0.42, 0.28, 0.30)


class _DrivenExperiment(SweepExperiment):
    @classmethod
    def _default_experiment_options(cls) -> Options:
        options = super()._default_experiment_options()
        options.update_options(durations=None, gate=None, gate_duration=None, angle=None)
        return options

    def set_transpile_options(self, **fields: Any) -> None:
        """Set transpiler options, except those that would change the train."""
        if fields.get("optimization_level", 0) != 0:
            raise InputError(
                f"{type(self).__name__} needs `optimization_level=0`: higher levels resynthesize "
                f"the gates of the train, and drop small rotations."
            )
        super().set_transpile_options(**fields)

    def _native_circuits(self) -> list[QuantumCircuit]:
        transpiled = super()._native_circuits()
        if self._set_transpile_options:
            gate = self._pulse(self._setting())[0]
            for before, after in zip(self.circuits(), transpiled, strict=True):
                if before.count_ops().get(gate) != after.count_ops().get(gate):
                    raise InputError(
                        f"The transpile options {sorted(self._set_transpile_options)} replace the "
                        f"train's {gate} gates, so its times would be wrong. Leave them out, and "
                        f"choose the gate with `gate=`."
                    )
        return transpiled

    def _pulse(self, setting: Setting) -> tuple[str, float | None]:
        """Return the native gate to drive with, and its duration if that is known."""
        options, target = self.experiment_options, setting.target
        fractional = target is not None and target.instruction_supported("rx", (self._qubit,))
        if options.gate == "rx" and target is not None and not fractional:
            raise InputError(
                f"{self.backend.name} has no rx gate on qubit {self._qubit}. Leave `gate` out, or "
                f"get an IBM device with `use_fractional_gates=True`."
            )
        gate = options.gate or ("rx" if fractional else "sx")
        return gate, options.gate_duration or setting.expected.durations.get(gate)

    def _drive(self, setting: Setting, angle: float) -> Drive:
        gate, duration = self._pulse(setting)
        return Drive(gate, angle, duration or TYPICAL_PULSE_DURATION)

    def _decay_pulses(self, setting: Setting, span: float, limits: tuple[int, int]) -> float:
        """Return how many pulses take about `span` times the driven decay time."""
        drive = self._drive(setting, math.pi / 2)
        if expected := self.experiment_options.expected_time:
            return max(span * expected / drive.pulse_duration, limits[0])
        return float(
            np.clip(span / setting.expected.loss(drive.gate, drive.pulse_duration), *limits)
        )

    def circuits(self) -> list[QuantumCircuit]:
        """Return the circuits, on qubit 0 and on the backend's timing grid."""
        circuits = super().circuits()
        if self._pulse(self._setting())[1] is None:
            for circuit in circuits:
                circuit.metadata["paraqnn"]["assumed_gate_duration"] = TYPICAL_PULSE_DURATION
        return circuits

    def _checked_circuits(self) -> list[QuantumCircuit]:
        gate, duration = self._pulse(self._setting())
        if duration is None and self.backend is not None:
            warnings.warn(
                f"{self.backend.name} has no usable gate durations, so times and frequencies "
                f"assume {format_quantity(TYPICAL_PULSE_DURATION, 's')} per {gate}; the rotation "
                f"error does not depend on that. Pass `gate_duration=` in seconds, or use "
                f"AerSimulator.from_backend(device, noise_model=...).",
                SimulatorWarning,
                stacklevel=5,
            )
        return super()._checked_circuits()

    def _warn_if_noiseless(self, channels: Channels) -> None:
        super()._warn_if_noiseless(channels)
        gate = self._pulse(self._setting())[0]
        native = gate in self.backend.target
        if native and channels.error(gate, self._qubit) is None and channels.understood:
            warnings.warn(
                f"The train is made of {gate}, which is noiseless on {self.backend.name}. Pass a "
                f"noise model with an error on {gate}, or choose the other gate with `gate=`.",
                SimulatorWarning,
                stacklevel=7,
            )


class ParaQNNRabi(_DrivenExperiment):
    """A train of native gates. Reports `rabi_frequency`, `T_rabi` and `rotation_error`.

    Time is the number of gates times their duration. `rotation_error` is the measured minus the
    programmed angle per step, in radians. `T_rabi` includes the gate's incoherent error.

    Args:
        physical_qubits: A list of one qubit.
        durations: Lengths of the train in seconds, rounded to whole steps. If they are more than
            half a period apart, each moves by up to three steps, which rules out aliases.
        backend: Where to run, unless `run` is given one.
        qubit: The qubit, in place of `physical_qubits`.
        gate_counts: Lengths of the train in steps, exactly, in place of `durations`. By default
            they start with consecutive counts and reach 2.5 times the expected decay time.
        num_points: Circuits in the default sweep; 81.
        expected_time: A guess of `T_rabi` in seconds, in place of what the target implies.
        gate: "rx" or "sx". By default rx where the target has it.
        angle: Radians per step; π/8 for rx and π/2 for sx. Other angles take two sx a step.
        gate_duration: Seconds per gate, in place of the target's.
    """

    kind = "rabi"
    _default_points = 81
    _has_delays = False

    def __init__(
        self,
        physical_qubits: Sequence[int] | None = None,
        durations: ArrayLike | None = None,
        backend: BackendV2 | None = None,
        *,
        qubit: int | None = None,
        gate_counts: ArrayLike | None = None,
        num_points: int | None = None,
        expected_time: float | None = None,
        gate: str | None = None,
        angle: float | None = None,
        gate_duration: float | None = None,
    ) -> None:
        super().__init__(
            physical_qubits,
            qubit,
            backend,
            durations=durations,
            gate_counts=gate_counts,
            num_points=num_points,
            expected_time=expected_time,
            gate=gate,
            angle=angle,
            gate_duration=gate_duration,
        )

    @classmethod
    def _default_experiment_options(cls) -> Options:
        options = super()._default_experiment_options()
        options.update_options(gate_counts=None)
        return options

    def _sweep(self, setting: Setting) -> list[QuantumCircuit]:
        options = self.experiment_options
        drive = self._drive(setting, options.angle or _RABI_ANGLES[self._pulse(setting)[0]])
        if options.durations and options.gate_counts:
            raise InputError("Give the sweep once, as `durations` or as `gate_counts`.")
        if options.durations:
            wanted = np.array(options.durations) / drive.duration
            steps = placement.nearby_steps(wanted, drive.angle).tolist()
        else:
            longest = round(self._decay_pulses(setting, _RABI_SPAN, _RABI_PULSES) / drive.pulses)
            steps = options.gate_counts or placement.rabi_steps(self._num_points, longest).tolist()
        _check_size(sum(steps) * drive.pulses)
        return [rabi_circuit(count, drive) for count in steps]


class ParaQNNDriveDecayProbe(_DrivenExperiment):
    """One trace through a strong drive, free decay and a weak probe.

    Reports `rabi_frequency`, `T_rabi`, `T1`, `probe_frequency` and `rotation_error`. Both drives
    are trains of small rotations, slow enough for the sweep to follow every period.

    Args:
        physical_qubits: A list of one qubit.
        durations: Seconds from the start of the drive at which to measure.
        backend: Where to run, unless `run` is given one.
        qubit: The qubit, in place of `physical_qubits`.
        stage_times: Seconds of drive, decay and probe. By default 1.5 `T_rabi`, 2.5 `T1` and
            1.5 `T_rabi`, as expected; with `durations`, a third of the sweep each.
        num_points: Circuits in the default sweep; 201.
        expected_time: A guess of `T_rabi` in seconds, in place of what the target implies.
        gate: "rx" or "sx". By default rx where the target has it; sx takes two gates a step.
        angle: Radians per step of the drive. By default it makes 10.5 periods, or fewer so that
            each has 8 points.
        probe_angle: Radians per step of the probe. By default a quarter of `angle`.
        gate_duration: Seconds per gate, in place of the target's.
    """

    kind = "drive_decay_probe"
    _default_points = 201

    def __init__(
        self,
        physical_qubits: Sequence[int] | None = None,
        durations: ArrayLike | None = None,
        backend: BackendV2 | None = None,
        *,
        qubit: int | None = None,
        stage_times: Sequence[float] | None = None,
        num_points: int | None = None,
        expected_time: float | None = None,
        gate: str | None = None,
        angle: float | None = None,
        probe_angle: float | None = None,
        gate_duration: float | None = None,
    ) -> None:
        super().__init__(
            physical_qubits,
            qubit,
            backend,
            durations=durations,
            stage_times=stage_times,
            num_points=num_points,
            expected_time=expected_time,
            gate=gate,
            angle=angle,
            probe_angle=probe_angle,
            gate_duration=gate_duration,
        )

    @classmethod
    def _default_experiment_options(cls) -> Options:
        options = super()._default_experiment_options()
        options.update_options(stage_times=None, probe_angle=None)
        return options

    def _sweep(self, setting: Setting) -> list[QuantumCircuit]:
        options = self.experiment_options
        # Every small angle has the same step, so any one serves to find its duration.
        step = self._drive(setting, options.angle or 0.1)
        drive_time, decay_time, probe_time = self._stage_times(setting, step)
        drive_steps = round(drive_time / step.duration)
        if drive_steps < 1 or setting.grid.snap(decay_time) <= 0:
            raise InputError("The drive or the decay is shorter than the device can play.")
        drive_time = drive_steps * step.duration
        times = np.array(options.durations or self._times(drive_time, decay_time, probe_time))

        stages = np.searchsorted([drive_time, drive_time + decay_time], np.unique(times))
        if np.bincount(stages, minlength=3).min() < _LEAST_STAGE_POINTS:
            raise InputError(
                f"Each stage needs {_LEAST_STAGE_POINTS} or more of the `durations`: the drive "
                f"ends at {format_quantity(drive_time, 's')}, and the probe starts at "
                f"{format_quantity(drive_time + decay_time, 's')}."
            )

        driven_points = min(np.unique(times[times <= drive_time]).size, drive_steps)
        periods = min(_DRIVE_PERIODS, driven_points // 8 + 0.5)
        angle = options.angle or min(math.tau * periods / drive_steps, math.pi / 4)
        drive = self._drive(setting, angle)
        probe = self._drive(setting, options.probe_angle or angle * _PROBE_STRENGTH)
        idle = np.clip(times - drive_time, 0, decay_time)
        _check_size((times - idle).sum() / drive.pulse_duration)
        return [
            drive_decay_probe_circuit(
                time,
                setting.grid,
                drive=drive,
                drive_steps=drive_steps,
                decay=decay_time,
                probe=probe,
            )
            for time in times.tolist()
        ]

    def _stage_times(self, setting: Setting, step: Drive) -> list[float]:
        options = self.experiment_options
        if options.stage_times:
            return options.stage_times
        if options.durations:
            return [max(options.durations) / 3] * 3
        driven = self._decay_pulses(setting, _DRIVE_SPAN, _DRIVE_PULSES) * step.pulse_duration
        return [driven, _DECAY_SPAN * setting.expected.t1, driven]

    def _times(self, *stage_times: float) -> list[float]:
        """Space points evenly within each stage; the fast drive gets the most."""
        points = np.rint(np.cumsum([0, *_STAGE_SHARES]) * (self._num_points - 1))
        return np.interp(np.arange(self._num_points), points, np.cumsum([0, *stage_times])).tolist()


def _check_size(pulses: float) -> None:
    if pulses > MAX_PULSES:
        raise InputError(
            f"The sweep has {pulses:,.0f} gates, and the limit is {MAX_PULSES:,}: use fewer or "
            f"shorter trains. Durations are in seconds."
        )
