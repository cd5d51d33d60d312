"""What the experiments share: one qubit, a sweep sized from the backend, ISA circuits."""

from __future__ import annotations

import math
import warnings
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from qiskit import transpile
from qiskit.circuit import QuantumCircuit
from qiskit.providers import BackendV2
from qiskit.transpiler import Target
from qiskit_aer.noise import NoiseModel
from qiskit_experiments.framework import Options

from ..devices.expectations import Expectations, expectations_for
from ..devices.export import check_qubits, delay_granularity
from ..devices.local import is_plain_simulator, noise_before_readout
from ..devices.simulator.channels import Channels
from ..errors import InputError, SimulatorWarning
from ..storage.runs.run import out_of_service_reason
from ..trace import MIN_DISTINCT_TIMES
from .analysis import ParaQNNAnalysis
from .circuits import Grid
from .circuits.arrangement import arranged, refuse_short_sweep
from .options import checked_qubits
from .running.submission import SubmittingExperiment

_LISTED_SWEEPS = ("delays", "durations", "gate_counts")


@dataclass(frozen=True)
class Setting:
    """What a sweep is built for.

    Attributes:
        target: The backend's, or None while the experiment has no backend.
        grid: The delays that it can play.
        expected: The qubit's likely numbers.
    """

    target: Target | None
    grid: Grid
    expected: Expectations

    @classmethod
    def of(cls, backend: BackendV2 | None, qubit: int, model: NoiseModel | None) -> Setting:
        """Read a qubit's setting from a backend, and from a noise model where that is silent."""
        if backend is None:
            return cls(None, Grid(), expectations_for(None, qubit, Channels(None)))
        check_qubits(backend, [qubit])
        target = backend.target
        grid = Grid(target.dt or None, delay_granularity(target), target.min_length)
        return cls(target, grid, expectations_for(target, qubit, Channels(model)))


class SweepExperiment(SubmittingExperiment):
    """A sweep on one qubit. Options left as None are chosen anew for each backend."""

    kind: ClassVar[str]
    _default_points: ClassVar[int]
    _has_delays: ClassVar[bool] = True

    def __init__(
        self,
        physical_qubits: Sequence[int] | int | None,
        qubit: int | None,
        backend: BackendV2 | None,
        **options: Any,
    ) -> None:
        if (physical_qubits is None) == (qubit is None):
            raise InputError("Name the qubit once, as `qubit=0` or as `physical_qubits=[0]`.")
        name = "physical_qubits" if qubit is None else "qubit"
        qubits = checked_qubits(physical_qubits if qubit is None else qubit, name)
        if len(qubits) > 1:
            raise InputError(
                f"{type(self).__name__} measures one qubit: got {list(qubits)}. For several, use "
                f"ParaQNNDevice(qubits, kinds=[{self.kind!r}]) or a ParallelExperiment."
            )
        super().__init__(qubits, analysis=ParaQNNAnalysis(), backend=backend)
        self._set_arguments({"physical_qubits": list(qubits), "qubit": None}, **options)

    @classmethod
    def _default_experiment_options(cls) -> Options:
        options = super()._default_experiment_options()
        options.update_options(num_points=None, expected_time=None)
        return options

    @abstractmethod
    def _sweep(self, setting: Setting) -> list[QuantumCircuit]:
        """Build the circuits on qubit 0."""

    def circuits(self) -> list[QuantumCircuit]:
        """Return the circuits on qubit 0 and the backend's grid. A default sweep is shuffled."""
        circuits = self._sweep(self._setting())
        is_listed = any(map(self.experiment_options.get, _LISTED_SWEEPS))
        return arranged(circuits, self.kind, self.physical_qubits, shuffle=not is_listed)

    @property
    def _qubit(self) -> int:
        return self.physical_qubits[0]

    @property
    def _num_points(self) -> int:
        return self.experiment_options.num_points or self._default_points

    def _setting(self) -> Setting:
        if self.backend is None:
            return Setting.of(None, self._qubit, None)
        check_qubits(self.backend, self.physical_qubits)
        model = self.run_options.get("noise_model") or self._backend_noise()
        return Setting.of(self.backend, self._qubit, model)

    def _backend_noise(self) -> NoiseModel | None:
        """Return the noise model that helps to size the sweep."""
        return self.backend.options.get("noise_model")

    def _transpiled_circuits(self) -> list[QuantumCircuit]:
        width = self._qubit + 1 if self.backend is None else self.backend.num_qubits
        return [self._placed(circuit, width) for circuit in self._native_circuits()]

    def _native_circuits(self) -> list[QuantumCircuit]:
        """Return the circuits in the backend's gates, still on one wire."""
        circuits = self._checked_circuits()
        if self._is_native(circuits):
            # The transpiler would only place the qubit, and takes seconds over a gate train.
            return circuits
        options = self.transpile_options.__dict__ | {"initial_layout": [self._qubit]}
        return [self._narrowed(each) for each in transpile(circuits, self.backend, **options)]

    def _checked_circuits(self) -> list[QuantumCircuit]:
        """Return the circuits, unless running them would be a waste."""
        circuits = self.circuits()
        if self.backend is None:
            return circuits
        if not self.backend.target.instruction_supported("measure", (self._qubit,)):
            raise InputError(out_of_service_reason(self._qubit, self.backend.name))
        self._refuse_short_sweep(circuits)
        if is_plain_simulator(self.backend):
            model = self.run_options.get("noise_model")
            model = model or noise_before_readout(self.backend, self.physical_qubits)
            self._warn_if_noiseless(Channels(model), circuits)
        return circuits

    def _refuse_short_sweep(self, circuits: list[QuantumCircuit]) -> None:
        # A few listed times are wanted for their counts, and cost nothing on a simulator.
        lists = filter(None, map(self.experiment_options.get, _LISTED_SWEEPS))
        is_meant = any(len(set(each)) < MIN_DISTINCT_TIMES for each in lists)
        if is_meant and is_plain_simulator(self.backend):
            return
        refuse_short_sweep(circuits)

    def _narrowed(self, wide: QuantumCircuit) -> QuantumCircuit:
        """Keep our qubit's wire. The others hold at most the delays that scheduling pads with."""
        narrow = QuantumCircuit(1, 1, name=wide.name, metadata=wide.metadata)
        for instruction in wide.data:
            if wide.qubits[self._qubit] in instruction.qubits:
                narrow.append(instruction.operation, [0], [0] * len(instruction.clbits), copy=False)
        return narrow

    def _warn_if_noiseless(self, channels: Channels, circuits: list[QuantumCircuit]) -> None:
        t1, t2 = channels.coherence_times(self._qubit)
        relevant = t2 if self.kind in ("ramsey", "hahn", "cpmg") else t1
        if self._has_delays and relevant == math.inf and channels.understood:
            for circuit in circuits:
                circuit.metadata["paraqnn"]["noiseless"] = "delays"
            warnings.warn(
                f"Delays on {self.backend.name} are noiseless, or their noise ignores their "
                f"length, so qubit {self._qubit} will not decay. Pass a backend that knows its T1 "
                f"and T2: AerSimulator.from_backend(device), an AerSimulator whose noise model "
                f"starts from NoiseModel.from_backend(device), or "
                f"qiskit_paraqnn.devices.backend_from_profile(...).",
                SimulatorWarning,
                stacklevel=2,
            )

    def _metadata(self) -> dict[str, Any]:
        # The stock analyses look here for the measurement level.
        levels = {name: self.run_options.get(name) for name in ("meas_level", "meas_return")}
        return super()._metadata() | {name: each for name, each in levels.items() if each}
