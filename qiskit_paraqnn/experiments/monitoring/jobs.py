"""The jobs of a monitor's rounds: submitting them, and getting their results now or later."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from qiskit import QiskitError
from qiskit.primitives import BaseSamplerV2
from qiskit_ibm_runtime import IBMBackend

from ...analysis.fetching import UnfetchedError, patiently
from ...devices.local import is_plain_simulator, simulated_noise
from ...storage.runs.records import Record
from ..device import ParaQNNDevice
from ..running.samplers import own_settings
from ..running.waiting import records_of, wait_for_jobs

SERVICE_FAULTS = (QiskitError, OSError)


class RoundJobs:
    """Plays the same circuits in every round.

    Attributes:
        circuits: Built once, since a chip's take seconds.
        is_simulated: Whether a round takes no time, and can be played again at will.
    """

    def __init__(self, experiment: ParaQNNDevice, sampler: BaseSamplerV2 | None) -> None:
        self.circuits = experiment._transpiled_circuits()
        self.is_simulated = is_plain_simulator(experiment.backend)
        self._experiment, self._sampler = experiment, sampler
        self._options = dict(vars(experiment.run_options))
        self._jobs: dict[str, Any] = {}
        if self.is_simulated and experiment._simulates_directly(sampler):
            own = self._options.get("noise_model") or own_settings(sampler).get("noise_model")
            model = own or simulated_noise(experiment.backend, experiment.physical_qubits)
            self._options["noise_model"] = model

    def submit(self, index: int, settings: Mapping[str, Any]) -> list[str]:
        """Submit a round, and return the ids of its jobs."""
        options = dict(self._options)
        if self.is_simulated and self._experiment._simulates_directly(self._sampler):
            rng = np.random.default_rng([settings["seed_simulator"], index])
            options["seed_simulator"] = int(rng.integers(2**31))
        jobs = self._experiment._run_jobs(self.circuits, self._sampler, **options)
        self._jobs |= {job.job_id(): job for job in jobs}
        return [job.job_id() for job in jobs]

    def collect(self, job_ids: Sequence[str]) -> tuple[list[Record], list[str]]:
        """Wait for a round. Return its records, and a sentence for each job that failed.

        Raises:
            UnfetchedError: A result that may exist could not be had. It is worth asking again.
        """
        try:
            jobs = {each: self._job(each) for each in job_ids}
            found = [job for job in jobs.values() if job is not None]
            wait_for_jobs(found)
            records, failures = records_of(found)
        except SERVICE_FAULTS as error:
            raise UnfetchedError(f"Lost touch with the backend ({type(error).__name__}).") from None
        for each in job_ids:
            if self._jobs.pop(each, None) is None:
                failures.append(f"Job {each} cannot be found again on this backend.")
        return records, failures

    def _job(self, job_id: str) -> Any:
        """A job that an earlier process submitted has to be looked up."""
        backend = self._experiment.backend
        if job_id not in self._jobs and isinstance(backend, IBMBackend):
            self._jobs[job_id] = patiently(backend.service.job, job_id)
        elif job_id not in self._jobs and hasattr(backend, "retrieve_job"):
            self._jobs[job_id] = patiently(backend.retrieve_job, job_id)
        return self._jobs.get(job_id)
