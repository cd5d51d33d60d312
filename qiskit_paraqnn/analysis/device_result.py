"""The result for many qubits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..kinds import KINDS
from ..result import Estimate, Reason, Reconstruction
from ..storage.jobs.results import essential_records
from ..storage.measurement import ReadOptions
from ..storage.runs.run import Run, out_of_service_reason
from .dephasing import (
    detuning,
    exceeds_relaxation_limit,
    pure_dephasing_time,
    relaxation_limit_flag,
)
from .fitness import READOUT_ERROR, Fitness, assess
from .options import ReconstructionOptions
from .outcome import Outcome
from .pipeline import analyze_source
from .readout import misreadings, readout_error

if TYPE_CHECKING:
    from pandas import DataFrame
    from qiskit.providers import BackendV2
    from qiskit.transpiler import Target
    from qiskit_experiments.framework import ExperimentData

    from ..devices import Profile
    from .standard_fit import StandardFit


@dataclass(eq=False, repr=False)
class DeviceResult:
    """What was measured on each qubit. The first three mappings go from qubit to kind.

    Attributes:
        reconstructions: Of every trace that could be analyzed, a dead qubit's included.
        standard_fits: Of the same traces, unless the comparison was off.
        failures: A sentence for each trace that could not be measured or analyzed.
        osc_freqs: Each qubit's virtual Ramsey detuning, in hertz.
        rounds: How many times the device was asked for data.
        qpu_seconds: What that cost, as IBM billed it or else as planned; None if it is not known.
        shortfalls: From qubit to kind, why a decay time did not reach `relative_error`.
        job_failures: A sentence about each job that failed or was cancelled.
        data: The counts and job ids, when the result comes from `characterize`.
        stored: Each qubit's "T1", "T2" and "readout_error" as the backend stated them at the time.
        out_of_service: The qubits that the backend could not run, each with a sentence.
        backend_name: Of the backend that was measured, where that is known.

    Examples:
        >>> from qiskit import QuantumCircuit, transpile
        >>> from qiskit_ibm_runtime.fake_provider import FakeManilaV2
        >>> from qiskit_paraqnn import characterize
        >>> backend = FakeManilaV2()
        >>> result = characterize(backend, kinds="t1", curve_fit=False, seed_simulator=1)
        >>> sorted(result.ranking), result.estimates(0)["T1"].quality
        ([0, 1, 2, 3, 4], 'good')
        >>> circuit = QuantumCircuit(2)
        >>> circuit.measure_all()
        >>> placed = transpile(circuit, target=result.to_target(backend))
    """

    reconstructions: dict[int, dict[str, Reconstruction]]
    standard_fits: dict[int, dict[str, StandardFit]] = field(default_factory=dict)
    failures: dict[int, dict[str, str]] = field(default_factory=dict)
    osc_freqs: dict[int, float] = field(default_factory=dict)
    rounds: int = field(default=1, kw_only=True)
    qpu_seconds: float | None = field(default=None, kw_only=True)
    shortfalls: dict[int, dict[str, str]] = field(default_factory=dict, kw_only=True)
    job_failures: list[str] = field(default_factory=list)
    data: ExperimentData | None = None
    stored: dict[int, dict[str, float]] = field(default_factory=dict)
    out_of_service: dict[int, str] = field(default_factory=dict)
    backend_name: str | None = None

    @classmethod
    def from_outcomes(cls, outcomes: Sequence[Outcome]) -> DeviceResult:
        """File the outcomes of one source by qubit and kind."""
        if not _have_own_places(outcomes):
            raise InputError(
                "A device result needs each trace's qubit and kind, and one trace of a kind per "
                "qubit. Use ParaQNNAnalysis for other composite experiments."
            )
        run = outcomes[0].run if outcomes else None
        result = cls({}, stored=run.stored, backend_name=run.backend) if run else cls({})
        for outcome in outcomes:
            qubit, kind = outcome.qubit, outcome.kind
            assert qubit is not None
            assert kind is not None
            if outcome.result is None:
                result.failures.setdefault(qubit, {})[kind] = str(outcome.error)
            else:
                result.reconstructions.setdefault(qubit, {})[kind] = outcome.result
            if outcome.run and outcome.run.qpu_seconds:
                result.rounds, result.qpu_seconds = len(outcome.run.rounds), outcome.run.qpu_seconds
                if shortfall := outcome.run.shortfalls.get((qubit, kind)):
                    result.shortfalls.setdefault(qubit, {})[kind] = shortfall
            if outcome.standard_fit is not None:
                result.standard_fits.setdefault(qubit, {})[kind] = outcome.standard_fit
            if outcome.measurement.osc_freq is not None:
                result.osc_freqs[qubit] = outcome.measurement.osc_freq
            for idle in outcome.run.out_of_service if outcome.run else ():
                reason = out_of_service_reason(idle, outcome.backend)
                result.failures.setdefault(idle, {})[kind] = result.out_of_service[idle] = reason
        return result

    @property
    def qubits(self) -> list[int]:
        """Every qubit that was asked for, in order."""
        return sorted(self.reconstructions.keys() | self.failures.keys())

    def estimates(self, qubit: int) -> dict[str, Estimate]:
        """Return the estimates of all of a qubit's traces, and those derived from them."""
        return self._measured(qubit) | self.derived_estimates(qubit)

    def derived_estimates(self, qubit: int) -> dict[str, Estimate]:
        """Return "T_phi" given T1 and echo, and "detuning" given Ramsey."""
        measured, derived = self._measured(qubit), {}
        if "T1" in measured and "T2" in measured:
            derived["T_phi"] = pure_dephasing_time(measured["T1"], measured["T2"])
        ramsey = self.reconstructions.get(qubit, {}).get("ramsey")
        if ramsey and qubit in self.osc_freqs:
            derived["detuning"] = detuning(ramsey, self.osc_freqs[qubit])
        return derived

    def flags(self, qubit: int) -> tuple[str, ...]:
        """Return a sentence for each of T2 and T2* that exceeds 2 T1."""
        measured = self._measured(qubit)
        return tuple(
            relaxation_limit_flag(measured["T1"], measured[key], name)
            for key, name in (("T2", "T2"), ("T2star", "T2*"))
            if {"T1", key} <= measured.keys()
            and exceeds_relaxation_limit(measured["T1"], measured[key])
        )

    def remarks(self, qubit: int) -> tuple[str, ...]:
        """Return a sentence for each of a qubit's failures and flags."""
        return tuple(dict.fromkeys([*self.failures.get(qubit, {}).values(), *self.flags(qubit)]))

    @cached_property
    def fitness(self) -> dict[int, Fitness]:
        """For each qubit: its readout error, its change from `stored`, its rank, and any faults."""
        found = assess(self._with_readout, self.stored)
        for qubit, sentence in self.out_of_service.items():
            found[qubit] = replace(found[qubit], avoid=(Reason(sentence, "out_of_service"),))
        return found

    @property
    def ranking(self) -> list[int]:
        """The measured qubits from the best to the worst, with those to avoid last."""
        ranks = {qubit: each.rank for qubit, each in self.fitness.items() if each.rank}
        return sorted(ranks, key=ranks.__getitem__)

    @property
    def avoid(self) -> dict[int, tuple[Reason, ...]]:
        """The qubits that a circuit should keep off, each with its reasons."""
        return {qubit: each.avoid for qubit, each in self.fitness.items() if each.avoid}

    def to_dataframe(self) -> DataFrame:
        """Return a table with one row for each qubit, in seconds and hertz.

        It has `rank`, `avoid`, `error`, `avoid_reasons` and `notes`, and a column for each estimate
        and for `readout_error`, which is NaN where that is bad. Beside each stand its `_stderr` and
        `_quality` and, where they apply, `_lower_limit`, `_upper_limit`, `_stored` and `_change`.
        """
        from .device_frame import device_frame

        return device_frame(self)

    def to_target(self, backend: BackendV2 | None = None) -> Target:
        """Return a copy of a backend's target with the measured times, readout and their errors.

        Pass it to the transpiler as `target=`, which then keeps off qubits that have collapsed.

        Args:
            backend: By default the one that the result came from. It is only read.
        """
        from .measured_target import measured_target

        backend = backend or getattr(self.data, "backend", None)
        if not hasattr(backend, "target"):
            raise InputError(
                "Pass the backend whose target is to be updated: `to_target(backend)`."
            )
        assert backend is not None
        names = {backend.name, self.backend_name or backend.name}
        # A simulator may stand in for a device under any name.
        if len(names) > 1 and all(name.startswith("ibm_") for name in names):
            raise InputError(f"This was measured on {self.backend_name}, not on {backend.name}.")
        return measured_target(self._with_readout, backend)

    def to_profile(self, backend: BackendV2 | None = None) -> Profile:
        """Return a calibration profile that simulates what was measured.

        Args:
            backend: Supplies gates, neighbours and whatever was not measured well. By
                default the backend that the result came from, if that is known.
        """
        # Profiles bring in Aer, which the analysis of stored counts can do without.
        from .measured_profile import MeasuredQubit, measured_profile

        measured = {
            qubit: MeasuredQubit(
                self.estimates(qubit),
                self.reconstructions.get(qubit, {}).get("ramsey"),
                misreadings(self.reconstructions.get(qubit, {})),
                self.remarks(qubit),
            )
            for qubit in self.qubits
        }
        return measured_profile(measured, backend or getattr(self.data, "backend", None))

    def __str__(self) -> str:
        lines = []
        for qubit in self.qubits:
            cells = [
                f"{name} {each}" + (" (bad)" if each.reasons else "")
                for name, each in self.estimates(qubit).items()
            ]
            cells += self.shortfalls.get(qubit, {}).values()
            lines.append(f"qubit {qubit}: " + ", ".join([*cells, *self.remarks(qubit)]))
        lines += [f"Avoid qubit {qubit}: {' '.join(each)}" for qubit, each in self.avoid.items()]
        return "\n".join([*lines, *self.job_failures])

    @property
    def _with_readout(self) -> dict[int, dict[str, Estimate]]:
        found = {qubit: self._measured(qubit) for qubit in self.qubits}
        for qubit, by_kind in self.reconstructions.items():
            if error := readout_error(by_kind):
                found[qubit][READOUT_ERROR] = error
        return found

    def _measured(self, qubit: int) -> dict[str, Estimate]:
        by_kind = self.reconstructions.get(qubit, {})
        merged: dict[str, Estimate] = {}
        # In this order a dedicated sweep wins over the same name from drive-decay-probe.
        for kind in sorted(by_kind, key=list(KINDS).index):
            for name, estimate in by_kind[kind].estimates.items():
                merged.setdefault(name, estimate)
        return merged


def describes_device(outcomes: Sequence[Outcome]) -> bool:
    """Whether the outcomes of one source are best shown by qubit, and not one by one."""
    return len(outcomes) > 1 and _have_own_places(outcomes)


def _have_own_places(outcomes: Sequence[Outcome]) -> bool:
    places = {(each.qubit, each.kind) for each in outcomes}
    return len(places) == len(outcomes) and not any(None in place for place in places)


def analyze_device(
    records: Sequence[Mapping[str, Any]],
    *,
    seed: int = 0,
    network: Any = None,
    curve_fit: bool = True,
    device: str = "cpu",
    executor: Executor | None = None,
) -> DeviceResult:
    """Analyze the `data()` of `ParaQNNDevice`, or of any composite of our experiments.

    All traces are trained together, and one that fails costs no other. `seed`, `network`,
    `device` and `executor` are those of `reconstruct_many`.

    Examples:
        >>> from qiskit_paraqnn import ParaQNNDevice, backend_from_profile
        >>> from qiskit_paraqnn.experiments import analyze_device
        >>> data = ParaQNNDevice([0], backend_from_profile(seed=1), "t1").run(analysis=None)
        >>> result = analyze_device(data.block_for_results().data(), curve_fit=False)
        >>> round(result.estimates(0)["T1"].value, 5)
        0.00012
    """
    options = ReconstructionOptions(seed=seed, network=network, device=device, executor=executor)
    run = Run(essential_records(records))
    outcomes = analyze_source(run, ReadOptions(), options, curve_fit=curve_fit)
    return DeviceResult.from_outcomes(outcomes)
