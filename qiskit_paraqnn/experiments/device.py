"""Many qubits at once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from qiskit.circuit import QuantumCircuit
from qiskit.providers import BackendV2
from qiskit_experiments.framework import Options

from ..devices.export import all_qubits, check_qubits, neighbour_pairs
from ..devices.local import is_plain_simulator, noise_before_readout
from ..devices.stored import stored_calibration
from ..errors import InputError
from ..kinds import COHERENCE_KINDS
from ..storage.runs.run import out_of_service_reason
from .analysis import ParaQNNAnalysis
from .circuits.side_by_side import Lane, side_by_side
from .circuits.turns import without_neighbours
from .coherence import ParaQNNT1, ParaQNNT2Hahn, ParaQNNT2Ramsey
from .drive_decay_probe import ParaQNNDriveDecayProbe
from .options import check_size, checked_backend, checked_qubits
from .rabi import ParaQNNRabi
from .running.submission import SubmittingExperiment
from .sweep import SweepExperiment

EXPERIMENTS: dict[str, Any] = {
    each.kind: each
    for each in (ParaQNNRabi, ParaQNNT1, ParaQNNT2Ramsey, ParaQNNT2Hahn, ParaQNNDriveDecayProbe)
}
"""The experiment class for each kind."""


class ParaQNNDevice(SubmittingExperiment):
    """Default sweeps on many qubits side by side, each sized for its own qubit.

    The circuits carry the metadata of a `ParallelExperiment`. The analysis trains all traces
    together and adds `T_phi` and `detuning`; it draws figures only with `plot=True`.

    Args:
        physical_qubits: By default all of the backend's.
        backend: Where to run, unless `run` is given one.
        kinds: Which experiments to run, by kind.
        separate_neighbours: Whether coupled qubits take turns in every experiment but T1. ZZ
            coupling would look like beating in Ramsey, and an echo does not refocus it when
            both qubits flip.

    Examples:
        >>> from qiskit_ibm_runtime.fake_provider import FakeManilaV2
        >>> from qiskit_paraqnn import ParaQNNDevice
        >>> experiment = ParaQNNDevice([0, 1], FakeManilaV2(), kinds=["t1", "hahn"])
        >>> data = experiment.run(seed_simulator=1).block_for_results()
        >>> data.analysis_results("T1", dataframe=True).quality.tolist()
        ['good', 'good']
    """

    def __init__(
        self,
        physical_qubits: Iterable[int] | None = None,
        backend: BackendV2 | None = None,
        kinds: Sequence[str] | str = COHERENCE_KINDS,
        separate_neighbours: bool = True,
    ) -> None:
        if physical_qubits is None or (
            isinstance(physical_qubits, str) and physical_qubits == "all"
        ):
            if backend is None:
                raise InputError("To measure every qubit, pass `backend=` to the constructor.")
            physical_qubits = all_qubits(checked_backend(backend))
        qubits = checked_qubits(physical_qubits)
        super().__init__(qubits, analysis=ParaQNNAnalysis(plot=False), backend=backend)
        self.set_experiment_options(kinds=kinds, separate_neighbours=separate_neighbours)
        # A stored configuration loses its backend, and with it the meaning of "all".
        self.__init_kwargs__.update(
            physical_qubits=list(qubits), kinds=self.experiment_options.kinds
        )

    @classmethod
    def _default_experiment_options(cls) -> Options:
        options = super()._default_experiment_options()
        options.update_options(kinds=list(COHERENCE_KINDS), separate_neighbours=True)
        return options

    def set_experiment_options(self, **fields: Any) -> None:
        """Set `kinds`, `separate_neighbours` or `max_circuits`."""
        if "kinds" in fields:
            kinds = [fields["kinds"]] if isinstance(fields["kinds"], str) else fields["kinds"]
            if not kinds or not EXPERIMENTS.keys() >= set(kinds):
                raise InputError(f"`kinds` must be among {', '.join(EXPERIMENTS)}: got {kinds}.")
            fields["kinds"] = list(dict.fromkeys(kinds))
        super().set_experiment_options(**fields)

    @property
    def skipped(self) -> dict[int, str]:
        """The qubits that the backend cannot run, each with the reason."""
        if self.backend is None:
            return {}
        check_qubits(self.backend, self.physical_qubits)
        target = self.backend.target
        pulses = [name for name in ("sx", "rx") if name in target]
        return {
            qubit: out_of_service_reason(qubit, self.backend.name)
            for qubit in self.physical_qubits
            if not target.instruction_supported("measure", (qubit,))
            or (pulses and not any(target.instruction_supported(n, (qubit,)) for n in pulses))
        }

    def skipped_traces(self) -> list[list[Any]]:
        """Return the qubit, the kind and the reason of each trace that cannot be measured."""
        kinds = self.experiment_options.kinds
        return [[qubit, kind, reason] for qubit, reason in self.skipped.items() for kind in kinds]

    def stored_times(self) -> dict[tuple[int, str], float]:
        """Return, by qubit and kind, the T1 or T2 that the backend leads one to expect."""
        times = {}
        for qubit, kind in self._component_indices():
            expected = self._component(kind, qubit)._setting().expected
            times[qubit, kind] = expected.t1 if kind == "t1" else expected.t2
        return times

    def circuits(self) -> list[QuantumCircuit]:
        """Return the circuits, with the qubits numbered in the order of `physical_qubits`."""
        return self._combined(on_device=False)

    def _transpiled_circuits(self) -> list[QuantumCircuit]:
        return self._combined(on_device=True)

    def _train_pulses(self) -> float:
        pulses = 0.0
        for kind, qubits in self._turns():
            for qubit in qubits:
                pulses += self._component(kind, qubit)._train_pulses()
                check_size(pulses)
        return pulses

    def _combined(self, on_device: bool) -> list[QuantumCircuit]:
        self._train_pulses()
        target = None if self.backend is None else self.backend.target
        on_device = on_device and target is not None
        width = self.backend.num_qubits if on_device else self.num_qubits
        circuits: list[QuantumCircuit] = []
        indices, noise = self._component_indices(), self._shared_noise() if on_device else {}
        for kind, qubits in self._turns():
            lanes = []
            for qubit in qubits:
                experiment = self._component(kind, qubit)
                experiment.set_run_options(**noise)
                wire = qubit if on_device else self.physical_qubits.index(qubit)
                parts = experiment._native_circuits() if on_device else experiment.circuits()
                lanes.append(Lane(indices[qubit, kind], qubit, wire, parts))
            for joint in side_by_side(lanes, width, target, self.experiment_type):
                joint.name = f"{kind}_{len(circuits)}"
                circuits.append(joint)
        return circuits

    def _shared_noise(self) -> dict[str, Any]:
        """Return a simulator's noise as a run option, which spares each component deriving it."""
        if not is_plain_simulator(self.backend) or self.run_options.get("noise_model"):
            return {}
        return {"noise_model": noise_before_readout(self.backend, self.physical_qubits)}

    def _component_indices(self) -> dict[tuple[int, str], int]:
        places = [(qubit, kind) for kind, qubits in self._turns() for qubit in qubits]
        return {place: index for index, place in enumerate(places)}

    def _component(self, kind: str, qubit: int) -> SweepExperiment:
        experiment = EXPERIMENTS[kind](qubit=qubit, backend=self.backend)
        experiment.set_run_options(**self.run_options.__dict__)
        if self._set_transpile_options:
            experiment.set_transpile_options(**self.transpile_options.__dict__)
        return experiment

    def _turns(self) -> list[tuple[str, list[int]]]:
        """Return each kind with the qubits that run it at the same time."""
        skipped = self.skipped
        qubits = [qubit for qubit in self.physical_qubits if qubit not in skipped]
        if not qubits:
            raise InputError(" ".join(skipped.values()))
        turns = [qubits]
        if self.experiment_options.separate_neighbours and self.backend is not None:
            turns = without_neighbours(qubits, neighbour_pairs(self.backend, qubits))
        return [
            (kind, group)
            for kind in self.experiment_options.kinds
            for group in ([qubits] if kind == "t1" else turns)
        ]

    def _metadata(self) -> dict[str, Any]:
        components = self._component_indices()
        return super()._metadata() | {
            "stored": stored_calibration(self.backend) if self.backend else [],
            "skipped": self.skipped_traces(),
            "component_types": [EXPERIMENTS[kind].__name__ for _, kind in components],
            "component_metadata": [{"physical_qubits": [qubit]} for qubit, _ in components],
        }
