"""Our experiments inside a stock `ParallelExperiment` or `BatchExperiment`.

A composite submits the circuits itself, through the runtime's sampler. On a simulator that
converts the whole device's noise model for each circuit, needs memory for 2^n amplitudes, and
gives every circuit the same seed. A component is told of neither its composite nor the sampler,
so they are read from the call stack. Where they are not found, the composite runs as it would.
"""

from __future__ import annotations

import inspect
import zlib
from dataclasses import dataclass
from typing import Any

from qiskit.primitives import BaseSamplerV2
from qiskit.providers import BackendV2, JobV1
from qiskit_experiments.framework import BaseExperiment
from qiskit_experiments.framework.composite.composite_experiment import CompositeExperiment

from ..devices.local import is_plain_simulator, runs_as, simulated_noise
from ..devices.simulator import SamplingSimulator
from .advice import advise
from .samplers import RUNTIME_SAMPLERS

_QUICK_DEVICE_QUBITS = 16


def enclosing_run() -> tuple[CompositeExperiment, BaseSamplerV2 | None] | None:
    """From a component's `_finalize`, return the composite that will submit, and its sampler."""
    submitter = None
    frame = inspect.currentframe()
    while frame is not None and frame.f_code is not BaseExperiment.run.__code__:
        if frame.f_code is CompositeExperiment._finalize.__code__:
            composite = frame.f_locals["self"]
            # With separate jobs, each component submits its own circuits.
            if not composite.experiment_options.get("separate_jobs"):
                submitter = composite
        frame = frame.f_back
    if frame is None or submitter is None:
        return None
    return submitter, frame.f_locals.get("sampler")


def leaves(experiment: BaseExperiment) -> list[BaseExperiment]:
    """Return the experiments that make circuits, however deeply they are nested."""
    if not isinstance(experiment, CompositeExperiment):
        return [experiment]
    return [leaf for each in experiment.component_experiment() for leaf in leaves(each)]


@dataclass
class _Loan:
    """A composite, and the backend that it is owed."""

    composite: CompositeExperiment
    backend: BackendV2

    def end(self) -> None:
        self.composite._backend = self.backend

    def __deepcopy__(self, memo: dict) -> _Loan:
        # The sampler runs a deep copy of the simulator, which must reach the same composite.
        return self


class _LentSimulator(SamplingSimulator):
    """Simulates a composite's backend for one run, and then gives it that backend back."""

    def __init__(self, composite: CompositeExperiment, seed: int | None) -> None:
        backend = composite.backend
        noise_model = simulated_noise(backend, composite.physical_qubits)
        super().__init__(backend.name, backend.target, noise_model)
        self.loan = _Loan(composite, backend)
        self._run_seed = seed

    def run(self, circuits: Any, parameter_binds: Any = None, **run_options: Any) -> JobV1:
        self.loan.end()
        if self._run_seed is not None:
            # Each job has a copy of this object, and must not repeat another's random numbers.
            label = f"{self._run_seed} {circuits[0].name}"
            self.set_options(seed_simulator=zlib.crc32(label.encode()))
            self._run_seed = None
        return super().run(circuits, parameter_binds, **run_options | {"seed_simulator": None})


def lend_simulator(
    composite: CompositeExperiment, sampler: BaseSamplerV2 | None, seed: int | None
) -> None:
    """Have a composite of one-qubit experiments simulated as ours are when they run alone."""
    if isinstance(composite.backend, _LentSimulator):
        # The last run failed before it submitted anything.
        composite.backend.loan.end()
    backend = composite.backend
    if composite._backend_run or not _is_slow(backend):
        return
    if sampler is None:
        composite._backend = _LentSimulator(composite, seed)
    elif runs_as(sampler, *RUNTIME_SAMPLERS) and (
        seed is not None or (backend.coupling_map and backend.num_qubits > _QUICK_DEVICE_QUBITS)
    ):
        advise(
            f"On {backend.name} this sampler converts the whole noise model for each circuit of "
            f"a composite experiment, and a seed gives them all the same shot noise. Pass the "
            f"backend in place of `sampler=`.",
        )


def _is_slow(backend: BackendV2) -> bool:
    return is_plain_simulator(backend) and not isinstance(backend, SamplingSimulator)
