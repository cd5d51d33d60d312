"""What the experiments that drive the qubit with a train of gates share."""

from __future__ import annotations

import math
import warnings
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from qiskit.circuit import QuantumCircuit
from qiskit_aer.noise import NoiseModel
from qiskit_experiments.framework import Options

from ..devices.expectations import TYPICAL_PULSE_DURATION
from ..devices.local import is_plain_simulator, noise_before_readout
from ..devices.simulator.channels import Channels
from ..errors import InputError, SimulatorWarning
from ..units import format_quantity
from .circuits import Drive
from .options import check_size
from .sweep import Setting, SweepExperiment


class DrivenExperiment(SweepExperiment):
    """A sweep whose time is the length of a train of native gates."""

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

    @abstractmethod
    def _trains(self, setting: Setting) -> tuple[float, Iterator[QuantumCircuit]]:
        """Return the number of pulses in the sweep, and its circuits, which are built on demand."""

    def _train_pulses(self) -> float:
        return self._trains(self._setting())[0]

    def _sweep(self, setting: Setting) -> list[QuantumCircuit]:
        pulses, circuits = self._trains(setting)
        check_size(pulses)
        return list(circuits)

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

    def _backend_noise(self) -> NoiseModel | None:
        # The error of a pulse sizes a train, and a fake holds no model until it has first run.
        if is_plain_simulator(self.backend) and "sx" in self.backend.target:
            return noise_before_readout(self.backend, self.physical_qubits)
        return super()._backend_noise()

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
                stacklevel=2,
            )
        return super()._checked_circuits()

    def _warn_if_noiseless(self, channels: Channels, circuits: list[QuantumCircuit]) -> None:
        super()._warn_if_noiseless(channels, circuits)
        gate = self._pulse(self._setting())[0]
        native = gate in self.backend.target
        if native and channels.error(gate, self._qubit) is None and channels.understood:
            warnings.warn(
                f"The train is made of {gate}, which is noiseless on {self.backend.name}. Pass a "
                f"noise model with an error on {gate}, or choose the other gate with `gate=`.",
                SimulatorWarning,
                stacklevel=2,
            )
