"""A monitor at work: round after round, each saved before the next."""

from __future__ import annotations

import math
import secrets
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from qiskit.primitives import BaseSamplerV2
from qiskit.providers import BackendV2

from ...analysis.fetching import UnfetchedError
from ...analysis.live import coupling_of
from ...analysis.options import ReconstructionOptions
from ...analysis.outcome import Outcome
from ...analysis.pipeline import analyze_source
from ...devices import ProfileSimulator
from ...errors import InputError, ParaQNNError
from ...files import require_writable
from ...storage.measurement import ReadOptions
from ...storage.runs.composite import describe_experiment
from ...storage.runs.run import Run
from ...storage.runs.saving import RunFile
from ..device import ParaQNNDevice
from ..options import checked_backend
from ..running.plan import JobPlan
from ..running.samplers import backend_of, own_settings
from .clocks import SimulatedClock, WallClock
from .jobs import SERVICE_FAULTS, RoundJobs
from .settings import (
    DEFAULTS,
    KEPT_RUN_OPTIONS,
    backend_for,
    check_file_size,
    merged_settings,
    planned_rounds,
    saved_monitor,
)
from .state import state_of

MOST_FAILURES_IN_A_ROW = 12
"""More would outlast a device's maintenance, and each failed job may be charged."""

# A simulation would spend most of its time on its state, so it analyzes only this many traces for
# that. A device spends this share of the time.
_SIMULATED_STATES, _STATE_SHARE = 5, 0.2
# A simulated round can be played again, so a file past this many records is saved as it doubles.
_LARGE_SIMULATION = 20_000


class Watch:
    """A monitor that is ready to start, or to go on from its file. Making one submits nothing.

    Args:
        backend: Where to run. A saved monitor knows, and so does a sampler.
        path: Its file.
        given: The schedule and the run options; None for what is not given.
        sampler: The user's own.
        options: Of the analysis.
        log: Takes each line of progress.

    Attributes:
        backend: Where it runs.
        run: What it has measured so far.
    """

    def __init__(
        self,
        backend: BackendV2 | None,
        path: Path,
        given: Mapping[str, Any],
        sampler: BaseSamplerV2 | None,
        options: ReconstructionOptions,
        log: Callable[[str], None],
    ) -> None:
        saved = saved_monitor(path)
        backend = backend if sampler is None else backend_of(sampler)
        self.backend = backend = checked_backend(backend_for(saved, backend))
        if saved and saved.backend != backend.name:
            raise InputError(f"{path} was measured on {saved.backend}, and not on {backend.name}.")
        stated = {name: value for name, value in given.items() if value is not None}
        # A sampler's default shots suit one job, and would make a night cost hours.
        stated = {n: v for n, v in own_settings(sampler).items() if n != "shots"} | stated
        settings = merged_settings(stated, saved)
        run_options = {n: v for n, v in stated.items() if n not in DEFAULTS}
        run_options |= {n: settings[n] for n in KEPT_RUN_OPTIONS if n in settings}
        experiment = ParaQNNDevice(settings["qubits"], backend, settings["kinds"])
        experiment.set_run_options(**run_options)

        self._round_plan = experiment.plan(sampler=sampler)
        self._jobs = RoundJobs(experiment, sampler)
        check_file_size(self._jobs.circuits, settings)
        self._clock = SimulatedClock(backend) if self._jobs.is_simulated else WallClock()
        self._file, self._options, self._log = RunFile(path), options, log
        self._saved_records, self._next_state = 0, 0.0
        # Named one by one, so that no account detail can slip into the file.
        kept = {
            n: settings[n] for n in (*DEFAULTS, *KEPT_RUN_OPTIONS, "rounds_left") if n in settings
        }
        kept |= {"qubits": list(experiment.physical_qubits), **self._simulation(settings)}
        run = saved or Run(
            backend=backend.name,
            coupling=coupling_of(backend),
            experiment=describe_experiment(experiment.experiment_type, experiment._metadata()),
            out_of_service=tuple(experiment.skipped),
        )
        self.run = replace(run, options={**run.options, **kept})

    @property
    def plan(self) -> JobPlan:
        """The size of all the rounds that are still to come. A slow queue makes them fewer."""
        each, rounds = self._round_plan, self.run.options["rounds_left"]
        totals = {
            name: rounds * getattr(each, name) for name in ("circuits", "jobs", "qpu_seconds")
        }
        return replace(each, **totals)

    @property
    def cost(self) -> str:
        """The plan as a sentence."""
        plan = replace(self.plan, account=None)
        how = " on a device; this is a simulation" if self._jobs.is_simulated else ""
        rounds = self.run.options["rounds_left"]
        return f"{self.backend.name}: {rounds:,} round{'s' * (rounds != 1)}, {plan}{how}"

    def carry_out(self, *, curve_fit: bool) -> list[Outcome]:
        """Play the remaining rounds, and return the analysis of all of them.

        Raises:
            ParaQNNError: No further round can be played. The file holds the earlier ones.
        """
        path = self._file.path
        require_writable(path.parent)
        self._save()
        self._log(f"Saving every round in {path}")
        try:
            self._play()
        finally:
            self._save()
        if not self.run.records:
            raise ParaQNNError(f"No round gave any data. {self._last_failure}".strip())
        outcomes = analyze_source(self.run, ReadOptions(), self._options, curve_fit=curve_fit)
        outcomes = [replace(each, source=str(path)) for each in outcomes]
        results, options = [each.to_dict() for each in outcomes], outcomes[0].settings
        self._file.write(
            replace(self.run, results=results, options={**self.run.options, **options})
        )
        return outcomes

    def _simulation(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Return what it takes to meet the same qubits and the same shots when going on."""
        if not isinstance(self._clock, SimulatedClock):
            return {}
        seed = settings.get("seed_simulator", self.backend.options.get("seed_simulator"))
        seed = secrets.randbits(30) if seed is None else int(seed)
        clock = self._clock.clock
        clock.seed = settings.get("seed_history", clock.seed)
        if "seed_history" in settings:
            clock.now = 0.0
        kept: dict[str, Any] = {"seed_simulator": seed, "seed_history": clock.settle(seed)}
        if isinstance(self.backend, ProfileSimulator):
            kept["profile"] = self.backend.profile.model_dump(mode="json", exclude_defaults=True)
        return kept

    def _play(self) -> None:
        every = self.run.options["every"]
        self._collect()
        due = self._clock.now()
        if self.run.rounds:
            # The time for which it was stopped does not count.
            last = self.run.rounds[-1]
            due = max(due, last.submitted + every, last.ended or due)
        while self.run.options["rounds_left"] > 0:
            self._clock.wait_until(due)
            missed = int((self._clock.now() - due) // every)
            self._set_rounds_left(self.run.options["rounds_left"] - missed)
            if self.run.options["rounds_left"] > 0:
                self._play_round()
                self._stop_if_hopeless()
            due += (missed + 1) * every
        self._collect()

    def _play_round(self) -> None:
        before = self.run
        try:
            self._submit()
            self._collect()
        finally:
            # A simulated job dies with this process, so its round is to be played again.
            if self._jobs.is_simulated and any(each.ended is None for each in self.run.rounds[-1:]):
                self.run = before

    def _submit(self) -> None:
        now, failure = self._clock.now(), None
        try:
            job_ids = self._jobs.submit(len(self.run.rounds), self.run.options)
        except SERVICE_FAULTS as error:
            # The error's own text is left out of the file, since it can quote the account.
            job_ids, failure = [], f"The job was not accepted ({type(error).__name__})."
            self._log(f"{failure} {getattr(error, 'message', '')}".strip())
        run = self.run.with_round_submitted(job_ids, now)
        run = run.with_round_ended((), now, [failure]) if failure else run
        self.run = replace(
            run, options={**run.options, "rounds_left": run.options["rounds_left"] - 1}
        )
        if not self._jobs.is_simulated:
            self._save()

    def _collect(self) -> None:
        """Fetch every round that is outstanding. One that cannot be had now is asked for again."""
        for index in [k for k, each in enumerate(self.run.rounds) if each.ended is None]:
            waiting = self.run.rounds[index]
            try:
                records, failures = self._jobs.collect(waiting.job_ids)
            except UnfetchedError as error:
                self._log(f"{self._heading(index)}: {error} It will be asked for again.")
                continue
            records = self._clock.placed(records, waiting.submitted)
            self.run = self.run.with_round_ended(records, self._clock.now(), failures, index)
            count = len(self.run.records)
            if (
                not self._jobs.is_simulated
                or not _LARGE_SIMULATION < count < 2 * self._saved_records
            ):
                self._save()
            for failure in failures:
                self._log(f"{self._heading(index)}: {failure}")
            if records:
                self._show_state(index)

    def _show_state(self, index: int) -> None:
        if self._jobs.is_simulated:
            parts = 1 + max(_SIMULATED_STATES // len(self.run.experiment["components"]), 1)
            is_due = (index + 1) % math.ceil(planned_rounds(self.run.options) / parts) == 0
            if not (is_due and self.run.options["rounds_left"]):
                return
        elif time.monotonic() < self._next_state:
            self._log(f"{self._heading(index)}: saved")
            return
        start = time.monotonic()
        self._log(f"{self._heading(index)}: {state_of(self.run, self._options)}")
        self._next_state = start + (time.monotonic() - start) / _STATE_SHARE

    def _heading(self, index: int) -> str:
        total = len(self.run.rounds) + self.run.options["rounds_left"]
        return f"{self._clock.written(self._clock.now())} round {index + 1} of {total}"

    def _stop_if_hopeless(self) -> None:
        recent = self.run.rounds[-MOST_FAILURES_IN_A_ROW:]
        if sum(bool(each.failures) for each in recent) == MOST_FAILURES_IN_A_ROW:
            raise ParaQNNError(
                f"Stopped after {len(recent)} failed rounds in a row. {self._last_failure}"
            )

    @property
    def _last_failure(self) -> str:
        return next((each.failures[-1] for each in self.run.rounds[::-1] if each.failures), "")

    def _set_rounds_left(self, count: int) -> None:
        self.run = replace(self.run, options={**self.run.options, "rounds_left": max(count, 0)})

    def _save(self) -> None:
        self.run = self._file.write(self.run)
        self._saved_records = len(self.run.records)
