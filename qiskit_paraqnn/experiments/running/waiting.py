"""Waiting for jobs, and saying which of them failed."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from qiskit.providers import Job
from qiskit_experiments.framework import ExperimentData

from ...analysis.fetching import UnfetchedError, fetch_missing, status_of
from ...analysis.sources import load_run
from ...errors import ParaQNNError
from ...storage.runs.records import Record

_FIRST_POLL, _SLOWEST_POLL = 0.05, 5.0


def wait_for_counts(
    data: ExperimentData, progress: Callable[[dict[str, str]], None] | None = None
) -> list[str]:
    """Block until every job has ended and its outcome is in `data.data()`.

    A result that the data failed to fetch is fetched again. Interrupting the wait leaves the jobs
    running.

    Args:
        data: What `run` returned.
        progress: Called at each poll with the status of each job id, such as "QUEUED".

    Returns:
        A sentence about each job that failed or was cancelled.

    Raises:
        ParaQNNError: No job gave a result.

    Examples:
        >>> from qiskit_paraqnn.experiments import wait_for_counts
        >>> from qiskit_paraqnn import ParaQNNT1, backend_from_profile
        >>> data = ParaQNNT1(qubit=0).run(backend_from_profile(seed=1), analysis=None)
        >>> wait_for_counts(data), len(data.data())
        ([], 51)
    """
    wait_for_jobs(data.jobs(), progress)
    failures = fetch_missing(data.block_for_results())
    if not data.data():
        raise ParaQNNError(" ".join(failures) or "The experiment has no jobs.")
    return failures


def records_of(jobs: Sequence[Job]) -> tuple[list[Record], list[str]]:
    """Return the records of jobs that have ended, and a sentence about each that gave none.

    Raises:
        UnfetchedError: A result that may exist could not be had. It is worth asking again.
    """
    records: list[Record] = []
    failures = []
    for job in jobs:
        try:
            records += load_run(job).records
        except UnfetchedError:
            raise
        except ParaQNNError as error:
            failures.append(str(error))
    return records, failures


def wait_for_jobs(
    jobs: Sequence[Job], progress: Callable[[dict[str, str]], None] | None = None
) -> None:
    """Block until every job has ended, one way or another."""
    pause = _FIRST_POLL
    while True:
        statuses = {job.job_id(): status_of(job) for job in jobs}
        if progress is not None:
            progress(statuses)
        if set(statuses.values()) <= {"DONE", "ERROR", "CANCELLED"}:
            break
        time.sleep(pause)
        pause = min(1.5 * pause, _SLOWEST_POLL)
