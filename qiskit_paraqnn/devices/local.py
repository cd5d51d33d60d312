"""The fast route for Aer simulators and IBM's fake backends."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qiskit.circuit import QuantumCircuit
from qiskit.providers import BackendV2, JobV1
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel
from qiskit_ibm_runtime.fake_provider.fake_backend import FakeBackendV2

from .export import read_qubit, reported_readout
from .simulator.backend import SamplingSimulator
from .simulator.channels import Channels
from .simulator.jobs import FinishedJob, sampled_job
from .simulator.noise import noise_model_for, readout_error
from .simulator.sampling import IndependentQubits, NeedsAerError


def is_plain_simulator(backend: BackendV2) -> bool:
    """Whether all that the backend does is apply a noise model, so that we can do it instead."""
    run = getattr(getattr(backend, "run", None), "__func__", None)
    plain = (AerSimulator, FakeBackendV2, GenericBackendV2, SamplingSimulator)
    return any(run is each.run for each in plain)


def simulated_noise(backend: BackendV2, qubits: Sequence[int]) -> NoiseModel | None:
    """Return a plain simulator's noise model; for a fake, one that covers only these qubits."""
    model = noise_before_readout(backend, qubits)
    is_derived = model is not backend.options.get("noise_model")
    if model is None or not is_derived or not isinstance(backend, FakeBackendV2):
        return model
    # A fake's own `run` takes its misreadings from its properties, and not from its target.
    properties = backend.properties()
    for qubit in qubits if properties else ():
        if readout := reported_readout(properties, qubit):
            model.add_readout_error(readout_error(readout), [qubit], warnings=False)
    return model


def noise_before_readout(backend: BackendV2, qubits: Sequence[int]) -> NoiseModel | None:
    """Return the same, right but for a fake's misreadings, which are slow to look up."""
    model = backend.options.get("noise_model")
    if model is not None or isinstance(backend, AerSimulator):
        return model
    target = backend.target
    if "sx" not in target:
        # A profile has no place for the errors of other gates.
        return NoiseModel.from_backend(backend)
    return noise_model_for([read_qubit(target, q, Channels(None)) for q in qubits], target.dt)


def simulate(
    backend: BackendV2,
    batches: Sequence[Sequence[QuantumCircuit]],
    noise_model: NoiseModel | None,
    *,
    shots: int,
    seed: int | None,
    memory: bool,
) -> list[JobV1]:
    """Run each batch of circuits as one job of a plain simulator, with independent shots."""
    is_ours = isinstance(backend, SamplingSimulator)
    surroundings, clock = (backend.surroundings, backend.clock) if is_ours else (None, None)
    source = IndependentQubits(Channels(noise_model), backend.dt, surroundings, seed, clock)
    jobs: list[JobV1] = []
    for batch in batches:
        try:
            jobs.append(sampled_job(backend, source, batch, shots, memory))
        except NeedsAerError:
            aer = (
                backend
                if isinstance(backend, AerSimulator)
                else AerSimulator(target=backend.target)
            )
            options = {"noise_model": noise_model, "seed_simulator": source.next_seed()}
            job = aer.run(list(batch), shots=shots, memory=memory, **options)
            jobs.append(FinishedJob(backend, job.result()))
    return jobs


def independent_seeds(seed: int | None, count: int) -> list[int]:
    """Return a seed for each job. Aer counts up from its seed, so near seeds would overlap."""
    return np.random.default_rng(seed).integers(2**31, size=count).tolist()
