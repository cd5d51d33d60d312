"""`characterize`: from a backend to its qubits' coherence, in one call."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from qiskit.primitives import BaseSamplerV2
from qiskit.providers import BackendV2
from qiskit_experiments.framework import ExperimentData

from ..analysis.device_result import DeviceResult
from ..analysis.options import ReconstructionOptions
from ..analysis.pipeline import analyze_source
from ..errors import InputError
from ..files import require_writable
from ..kinds import COHERENCE_KINDS
from ..storage.measurement import ReadOptions
from .device import ParaQNNDevice
from .options import checked_backend
from .rounds.campaign import Campaign, Watcher
from .rounds.continuing import continuation, saved_rounds
from .rounds.goal import Goal
from .running.plan import recorded_seconds
from .running.samplers import backend_of
from .running.waiting import wait_for_counts


def characterize(
    backend: BackendV2 | None = None,
    qubits: Iterable[int] | None = None,
    kinds: Sequence[str] | str = COHERENCE_KINDS,
    *,
    relative_error: float | None = None,
    max_qpu_seconds: float | None = None,
    save: str | os.PathLike[str] | None = None,
    resume: str | os.PathLike[str] | None = None,
    sampler: BaseSamplerV2 | None = None,
    separate_neighbours: bool = True,
    seed: int = 0,
    network: Any = None,
    curve_fit: bool = True,
    executor: Executor | None = None,
    **run_options: Any,
) -> DeviceResult:
    """Measure and analyze some qubits, or the whole device, and wait for the result.

    With `relative_error` or `max_qpu_seconds` it measures in rounds: a cheap pilot, and up to four
    more that put shots where they buy the most. Otherwise it plays the default sweeps once.

    Args:
        backend: Where to run, unless `sampler` says so.
        qubits: By default all.
        kinds: By default T1, Ramsey and echo, which are also all that rounds can measure.
        relative_error: The error bar wanted of each decay time, such as 0.03 for 3%.
        max_qpu_seconds: The most that all rounds may cost, the overhead of their jobs included.
            Without `relative_error`, it is spent on the least error that it buys.
        save: A new file, in which each round is kept as it arrives.
        resume: Such a file, to continue with its own qubits and kinds. Its error and its budget
            hold unless they are given anew, and the budget counts what it has spent.
        sampler: The user's own sampler, with any Batch or Session.
        separate_neighbours: As in `ParaQNNDevice`.
        seed: Of the analysis. That of a simulator is the run option `seed_simulator`.
        network: As in `reconstruct_many`.
        curve_fit: Whether to run the standard fit as well. Rounds never do, since it cannot use
            their points.
        executor: As in `reconstruct_many`.
        **run_options: Such as `shots`.

    Raises:
        ParaQNNError: No job gave a result. If some did, the others are in `job_failures`.

    Examples:
        >>> from qiskit_paraqnn import backend_from_profile, characterize
        >>> backend = backend_from_profile(seed=1)
        >>> result = characterize(backend, [0], "t1", relative_error=0.05, max_qpu_seconds=20)
        >>> t1 = result.estimates(0)["T1"]
        >>> t1.stderr < 0.05 * t1.value and result.qpu_seconds < 20
        True
    """
    # A fault in these should show before the device has been paid for.
    analysis = ReconstructionOptions(seed=seed, network=network, executor=executor)
    goal = Goal(relative_error, max_qpu_seconds)
    backend = backend if sampler is None else backend_of(sampler)
    path: Path | None
    if resume is not None:
        if save is not None or qubits is not None or kinds is not COHERENCE_KINDS:
            raise InputError("A run that is resumed keeps its own file, qubits and kinds.")
        run, path = saved_rounds(resume), Path(resume)
        device, goal = continuation(run, checked_backend(backend), goal)
    else:
        run, path = None, None if save is None else _new_file(Path(save), goal)
        device = ParaQNNDevice(qubits, backend, kinds, separate_neighbours)
    device.set_run_options(**run_options)
    if goal == Goal():
        return _in_one_run(device, sampler, analysis, curve_fit)
    checked_backend(backend)
    file = None if path is None else lambda: path
    return _in_rounds(Campaign(device, goal, analysis, sampler=sampler, run=run, file=file), device)


def _new_file(path: Path, goal: Goal) -> Path:
    if goal == Goal():
        raise InputError("`save` is for rounds. Save any other run with `save_run(result.data)`.")
    if os.path.lexists(path):
        raise InputError(f"{path} exists and is never overwritten: continue it with `resume=`.")
    require_writable(path.parent)
    return path


def _in_one_run(
    device: ParaQNNDevice,
    sampler: BaseSamplerV2 | None,
    analysis: ReconstructionOptions,
    curve_fit: bool,
) -> DeviceResult:
    data = device.run(sampler=sampler, analysis=None)
    try:
        job_failures = wait_for_counts(data)
        outcomes = analyze_source(data, ReadOptions(), analysis, curve_fit=curve_fit)
        result = DeviceResult.from_outcomes(outcomes)
    except BaseException as error:
        error.add_note(f"The job ids are: {', '.join(data.job_ids)}")
        raise
    options = device.effective_run_options(sampler)
    result.qpu_seconds = recorded_seconds(device.backend, data.data(), options)
    result.data, result.job_failures = data, job_failures
    return result


def _in_rounds(campaign: Campaign, device: ParaQNNDevice) -> DeviceResult:
    try:
        outcomes = campaign.carry_out(Watcher())
        campaign.save_results(outcomes)
    except BaseException as error:
        if campaign.run.job_ids:
            error.add_note(f"The job ids are: {', '.join(campaign.run.job_ids)}")
        raise
    result = DeviceResult.from_outcomes(outcomes)
    result.job_failures = campaign.failures
    result.data = ExperimentData(backend=device.backend, job_ids=list(campaign.run.job_ids))
    result.data.add_data(list(campaign.run.records))
    stored = campaign.run.experiment.get("stored", [])
    result.data.metadata.update(skipped=device.skipped_traces(), stored=stored)
    return result
