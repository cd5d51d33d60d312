"""Carrying the rounds out: submit, save, wait, save, analyze, and plan again."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from qiskit import QiskitError
from qiskit.primitives import BaseSamplerV2
from qiskit.providers import Job
from qiskit_ibm_runtime import IBMBackend

from ...analysis.live import coupling_of
from ...analysis.options import ReconstructionOptions
from ...analysis.outcome import Outcome
from ...analysis.pipeline import Progress, analyze_source
from ...devices.local import independent_seeds
from ...devices.stored import stored_calibration
from ...errors import InputError, ParaQNNError
from ...kinds import COHERENCE_KINDS
from ...storage.measurement import ReadOptions
from ...storage.runs.composite import describe_experiment
from ...storage.runs.run import Run
from ...storage.runs.saving import RunFile
from ..device import ParaQNNDevice
from ..running.account import account_of, billed_seconds, check_allowance
from ..running.plan import JOB_OVERHEAD, MAX_EXECUTIONS, execution_cap, shot_overhead
from ..running.samplers import is_in_session, is_runtime_sampler
from ..running.waiting import records_of, wait_for_jobs
from .design import Design
from .experiment import RoundExperiment
from .goal import Goal
from .ledger import Ledger
from .planner import Planner, Results

LATER_ROUNDS = 2
# With no more than this many jobs' overhead left, a further job would take too much of it.
_OVERHEADS_FOR_TWO_ROUNDS = 4


class Watcher:
    """What a campaign tells and asks whoever started it. This one stays silent, and agrees."""

    def before_round(self, number: int, seconds: float, total: float) -> None:
        """Hear of a round's planned seconds and the run's with them, and raise to stop it."""

    def wait(self, jobs: Sequence[Job]) -> None:
        """Block until the jobs have ended."""
        wait_for_jobs(jobs)

    def analyzing(self) -> AbstractContextManager[Progress | None]:
        """Return a context for one analysis, which yields whatever is to hear of its progress."""
        return nullcontext()


class Campaign:
    """A run in rounds.

    Args:
        device: Names the backend, the qubits, the kinds and the run options.
        goal: The error and the budget.
        analysis: How each round's results are reconstructed.
        sampler: The user's own.
        run: What to add to: a new run with any options to record, or a saved one to continue.
        file: Returns the path to save at, when there is first something to save.
        expected_time: A guess of every decay time, in place of the backend's.

    Attributes:
        run: All that has been measured so far.
    """

    def __init__(
        self,
        device: ParaQNNDevice,
        goal: Goal,
        analysis: ReconstructionOptions,
        *,
        sampler: BaseSamplerV2 | None = None,
        run: Run | None = None,
        file: Callable[[], Path] | None = None,
        expected_time: float | None = None,
    ) -> None:
        self._device, self._backend, self._sampler = device, device.backend, sampler
        self._goal, self._analysis, self._path = goal, analysis, file
        self._options = _checked_run_options(device, sampler)
        self._planner = _planner(device, goal, self._options.get("rep_delay"), expected_time)
        run, on_ibm = run or Run(), isinstance(self._backend, IBMBackend)
        self._ledger = Ledger(
            goal.max_qpu_seconds or math.inf,
            on_ibm,
            on_ibm and is_in_session(sampler),
            list(run.options.get("qpu_seconds", ())),
        )
        asked = {
            "qubits": list(device.physical_qubits),
            "kinds": device.experiment_options.kinds,
            "separate_neighbours": device.experiment_options.separate_neighbours,
            "seed": analysis.seed or 0,
            **{name: value and float(value) for name, value in vars(goal).items()},
        }
        stated = {"stored": stored_calibration(self._backend)}
        self.run = replace(
            run,
            backend=self._backend.name,
            coupling=coupling_of(self._backend),
            out_of_service=tuple(device.skipped),
            experiment=run.experiment or describe_experiment(device.experiment_type, stated),
            options={**run.options, **asked},
        )

    def forecast(self) -> float:
        """Return the QPU seconds still to be spent if the stored times hold, or those allowed.

        Raises:
            InputError: The budget does not cover the pilot.
        """
        seconds = LATER_ROUNDS * JOB_OVERHEAD + self._planner.forecast()
        if not self.run.records:
            pilot = JOB_OVERHEAD + self._planner.pilot().seconds(self._planner.shot_overhead)
            if pilot > self._ledger.plannable(self._ledger.cap()):
                raise InputError(
                    f"Nothing was submitted: the first round alone needs about {pilot:.1f} s of "
                    f"QPU time, too much for a budget of {self._ledger.budget:g} s. Allow more, "
                    f"or measure fewer kinds."
                )
            seconds += pilot
        return max(min(seconds, self._ledger.budget - self._ledger.spent), 0)

    def carry_out(self, watcher: Watcher) -> list[Outcome]:
        """Measure until the goal is met or the rounds are used up, and analyze the whole run.

        Raises:
            ParaQNNError: The pilot gave no result, or a finished job could not be fetched.
        """
        if self.run.rounds and self.run.rounds[-1].ended is None:
            service = self._backend.service
            self._collect(list(map(service.job, self.run.rounds[-1].job_ids)), watcher)
        if not self.run.records:
            check_allowance(self._backend, self.forecast())
            self._collect(self._submit(self._planner.pilot(), watcher), watcher)
        if not self.run.records:
            raise ParaQNNError(" ".join(self.failures))

        self._save(shortfalls=[])
        ending = "The rounds were used up: continue the run to add more."
        outcomes = self._analyze(watcher)
        for left in range(LATER_ROUNDS, 0, -1):
            if (design := self._design(_results(outcomes), left)) is None:
                break
            try:
                jobs = self._submit(design, watcher)
            except (ParaQNNError, QiskitError, OSError) as error:
                # What has been paid for is still worth its analysis.
                ending = f"A further round was not submitted: {getattr(error, 'message', error)}"
                break
            self._collect(jobs, watcher)
            outcomes = self._analyze(watcher)
        if self._ledger.plannable(self._cap()) < 2 * JOB_OVERHEAD:
            ending = "The QPU time that was allowed is spent."

        shortfalls = self._planner.shortfalls(_results(outcomes), ending)
        self._save(shortfalls=[[*place, reason] for place, reason in shortfalls.items()])
        return [
            replace(each, run=self.run, measurement=self.run.with_shortfall(each.measurement))
            for each in outcomes
        ]

    @property
    def failures(self) -> list[str]:
        """A sentence about each job that gave no result."""
        return [failure for each in self.run.rounds for failure in each.failures]

    def save_results(self, outcomes: Sequence[Outcome]) -> None:
        """Keep what the analysis found beside the counts."""
        self.run = replace(self.run, results=[each.to_dict() for each in outcomes])
        self._save()

    def _cap(self) -> float:
        account = account_of(self._backend)
        left = account.seconds_left if account else None
        return self._ledger.cap(left, self._options.get("max_execution_time"))

    def _design(self, results: Results, rounds_left: int) -> Design | None:
        seconds = self._ledger.plannable(self._cap())
        is_last = rounds_left == 1 or seconds < _OVERHEADS_FOR_TWO_ROUNDS * JOB_OVERHEAD
        seconds -= JOB_OVERHEAD * (1 if is_last else 2)
        # No shot is shorter than its overhead, so this keeps a job within IBM's executions.
        seconds = min(seconds, MAX_EXECUTIONS * self._planner.shot_overhead)
        return self._planner.next_round(results, seconds, is_last=is_last) if seconds > 0 else None

    def _submit(self, design: Design, watcher: Watcher) -> list[Job]:
        number = len(self.run.rounds)
        experiment = RoundExperiment(design, number, self._backend)
        options = self._device.run_options.__dict__ | {"shots": design.shots, "meas_level": 2}
        seed = self._options.get("seed_simulator")
        # Any other sampler can be seeded only by its owner.
        if seed is not None and (self._sampler is None or is_runtime_sampler(self._sampler)):
            options["seed_simulator"] = independent_seeds(seed, number + 1)[number]
        experiment.set_run_options(**options)
        # In a Session the building is paid for too, so what is left is known only after it.
        experiment.circuits()
        cap = self._cap()
        seconds, jobs = experiment.fit_into(self._ledger.plannable(cap), self._sampler)
        if self._ledger.is_billed:
            usual = self._options.get("max_execution_time") or execution_cap(seconds, None)
            experiment.set_run_options(max_execution_time=int(min(usual, cap / jobs)))

        watcher.before_round(number, seconds, self._ledger.spent + seconds)
        submitted = experiment.submit(self._sampler)
        self._ledger.charges.append(seconds)
        self.run = self.run.with_round_submitted([job.job_id() for job in submitted], time.time())
        # A simulated job dies with this process, so its id alone is not worth a file.
        if self._ledger.is_billed:
            self._save()
        return submitted

    def _collect(self, jobs: Sequence[Job], watcher: Watcher) -> None:
        watcher.wait(jobs)
        # If this raises, the round stays open, so that continuing the run fetches it.
        records, failures = records_of(jobs)
        bills = list(map(billed_seconds, jobs)) if self._ledger.is_billed else [None]
        self._ledger.settle(None if None in bills else sum(filter(None, bills)))
        self.run = self.run.with_round_ended(records, time.time(), failures)
        self._save()

    def _analyze(self, watcher: Watcher) -> list[Outcome]:
        with watcher.analyzing() as progress:
            return analyze_source(
                self.run, ReadOptions(), self._analysis, curve_fit=False, progress=progress
            )

    @cached_property
    def _file(self) -> RunFile | None:
        return RunFile(self._path()) if self._path else None

    def _save(self, **options: Any) -> None:
        options["qpu_seconds"] = list(self._ledger.charges)
        self.run = replace(self.run, options={**self.run.options, **options})
        if self._file:
            self.run = self._file.write(self.run)


def _results(outcomes: Sequence[Outcome]) -> Results:
    return {
        (each.qubit, each.kind): each.result
        for each in outcomes
        if each.result and each.qubit is not None and each.kind
    }


def _checked_run_options(device: ParaQNNDevice, sampler: BaseSamplerV2 | None) -> dict[str, Any]:
    given = {name: each for name, each in device.run_options.__dict__.items() if each is not None}
    if others := [kind for kind in device.experiment_options.kinds if kind not in COHERENCE_KINDS]:
        raise InputError(f"Rounds measure {', '.join(COHERENCE_KINDS)}, and not {others[0]}.")
    if "shots" in given:
        raise InputError("Rounds choose their own shots: give an error or a budget, or `shots`.")
    if given.get("meas_level", 2) != 2:
        raise InputError("Rounds are planned from counts: leave `meas_level` at 2.")
    return device.effective_run_options(sampler)


def _planner(
    device: ParaQNNDevice, goal: Goal, rep_delay: float | None, expected_time: float | None
) -> Planner:
    stored = {place: expected_time or time for place, time in device.stored_times().items()}
    separate = device.experiment_options.separate_neighbours
    neighbours = coupling_of(device.backend) if separate else ()
    return Planner(goal, stored, neighbours, shot_overhead(device.backend, rep_delay))
