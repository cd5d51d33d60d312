"""The search over rivals for one trace.

It is a generator that yields jobs and is sent their fits, so that the searches of many traces can
be trained together without knowing of each other.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from ..network.plausibility import shape_cost
from ..network.rival import Rival
from ..network.truth import CENTRE
from ..sweep import Sweep
from ..training.batches import Job
from ..training.readouts import Fit, train_readouts
from . import moves
from .symptoms import Symptoms

_MOST_ROUNDS = 14
# In nats: how far behind the best a rival may be and still have its neighbours tried...
_CLOSE = 3.0
# ...and how far the best with plain noise, or with switches, may be. Noise parts are quick to
# cover for a truth channel that is only half built.
_PROMISING = 12.0
_HOPELESS = 8.0
_OUTCLASSED = 40.0
# A long trace is first searched on this many of its points, where wrong turns are cheap.
_SCOUTING_POINTS = 1000


class Outcome(NamedTuple):
    """All distinct fits, best first, and the lowest loss so far at each training step."""

    fits: list[Fit]
    losses: np.ndarray


Search = Generator[list[Job], list[Fit], Outcome]


def run_together(searches: Sequence[Search], device: torch.device) -> list[Outcome]:
    """Run searches round by round, training the jobs of each round in shared batches."""
    waiting = {index: next(search) for index, search in enumerate(searches)}
    outcomes = {}
    while waiting:
        fits = iter(train_readouts([job for jobs in waiting.values() for job in jobs], device))
        for index, jobs in list(waiting.items()):
            try:
                waiting[index] = searches[index].send([next(fits) for _ in jobs])
            except StopIteration as finished:
                outcomes[index] = finished.value
                del waiting[index]
    return [outcomes[index] for index in range(len(searches))]


def search(sweep: Sweep, modes: np.ndarray, allowed: Callable[[Rival], bool]) -> Search:
    """Improve on the best rivals one change at a time, until the evidence stops paying."""
    is_long = sweep.x.size > 2 * _SCOUTING_POINTS
    frontier = _Frontier(sweep.thinned(_SCOUTING_POINTS) if is_long else sweep, modes, allowed)
    losses = yield from _climb(frontier, list(frontier.jobs(moves.first_rivals(frontier.sweep))))
    if is_long:
        frontier, jobs = frontier.handed_over_to(sweep)
        losses = yield from _climb(frontier, jobs)
    return Outcome(frontier.fits, np.minimum.accumulate(losses))


def _climb(frontier: _Frontier, jobs: list[Job]) -> Generator[list[Job], list[Fit], list[float]]:
    losses: list[float] = []
    for round_number in range(_MOST_ROUNDS):
        fits = yield jobs
        losses += max(fits, key=_evidence).losses
        frontier.add(fits)
        jobs = list(frontier.next_jobs(may_switch=round_number > 0))
        if not jobs:
            break
    return losses


class _Frontier:
    """The fits so far, and which changes to them have been tried."""

    def __init__(self, sweep: Sweep, modes: np.ndarray, allowed: Callable[[Rival], bool]) -> None:
        self.sweep, self.modes, self.allowed = sweep, modes, allowed
        self.fits: list[Fit] = []
        self._tried: dict[tuple, list[Rival]] = defaultdict(list)
        self._symptoms: dict[Fit, Symptoms] = {}
        self._extended: set[Fit] = set()
        self._cut: set[tuple] = set()
        # For each noise process: how far behind it was when last tried, and behind what evidence.
        self._outclassed: dict[str, tuple[float, float]] = {}

    def handed_over_to(self, sweep: Sweep) -> tuple[_Frontier, list[Job]]:
        """Continue on all the points from the best rivals, without trying again those that failed."""
        successor, best = _Frontier(sweep, self.modes, self.allowed), self.fits[0]
        successor._outclassed = {
            noise: (math.inf, 0.0)
            for noise in self._outclassed
            if self._is_outclassed(noise) and noise != "telegraph"
        }
        for fit in self.fits:
            if fit.log_evidence < best.log_evidence - _PROMISING:
                successor._tried[_form(fit.rival)] += [fit.job.rival, fit.rival]
        close = [fit for fit in self.fits[:3] if fit.log_evidence >= best.log_evidence - _CLOSE]
        return successor, list(successor.jobs(replace(fit.rival, noise_state=()) for fit in close))

    def add(self, fits: list[Fit]) -> None:
        for fit in fits:
            form = _form(fit.rival)
            self._tried[form].append(fit.rival)
            twins = [
                f for f in self.fits if _is_near(f.rival, fit.rival) and _form(f.rival) == form
            ]
            if not twins:
                self.fits.append(fit)
            elif fit.log_evidence > twins[0].log_evidence + 0.1:
                self.fits[self.fits.index(twins[0])] = fit
        self.fits.sort(key=_evidence, reverse=True)
        best = self.fits[0].log_evidence
        for noise in {fit.rival.noise for fit in fits}:
            own = next(fit for fit in self.fits if fit.rival.noise == noise)
            self._outclassed[noise] = (best - own.log_evidence, best)

    def _is_outclassed(self, noise: str) -> bool:
        """Whether a noise process lost by more than the truth channel has gained since."""
        if noise not in self._outclassed:
            return False
        deficit, best_then = self._outclassed[noise]
        return deficit > _OUTCLASSED + 4 * (self.fits[0].log_evidence - best_then)

    def jobs(self, rivals: Iterable[Rival], parent: Fit | None = None) -> Iterator[Job]:
        """Yield jobs for those rivals that are allowed and have not been tried."""
        for rival in filter(self.allowed, rivals):
            # Plain noise is back in the running as soon as the missing dynamics are found.
            may_recover = rival.noise == "white" and self.sweep.x.size <= 2 * _SCOUTING_POINTS
            if self.fits and not may_recover and self._is_outclassed(rival.noise):
                continue
            tried = self._tried[_form(rival)]
            if any(_is_near(rival, other) for other in tried):
                continue
            tried.append(rival)
            if parent is None:
                weights = np.full(self.sweep.x.size, 10 / (self.sweep.y.var() + 1e-9))
                yield Job(self.sweep, rival, self.modes, self.sweep.y, weights)
            else:
                bar = parent.log_evidence - _HOPELESS
                # The parent's residual is already rid of the noise that it has resolved.
                keeps_noise = rival.noise == parent.rival.noise
                target = parent.truth + parent.residual if keeps_noise else self.sweep.y
                yield Job(self.sweep, rival, self.modes, target, parent.weights, bar)

    def next_jobs(self, may_switch: bool) -> Iterator[Job]:
        best = self.fits[0]
        hopeful = [fit for fit in self.fits if fit.log_evidence >= best.log_evidence - _PROMISING]
        leaders = [
            best,
            *[fit for fit in hopeful if fit.rival.noise == "white"][:1],
            *[fit for fit in hopeful if fit.rival.switches][:1],
        ]
        # An implausible shape that fits well points to a plausible one that has not been tried.
        close = [
            fit
            for fit in self.fits[:3]
            if fit.log_evidence + shape_cost(fit.rival, self.sweep) > best.log_evidence - _CLOSE
        ]
        close += [
            fit
            for fit in hopeful
            if fit.rival.noise == "drift"
            and best.rival.noise == "white"
            and not best.rival.is_textbook
        ][:1]
        for fit in leaders + close:
            if not math.isfinite(fit.log_evidence):
                continue
            if fit not in self._symptoms:
                self._symptoms[fit] = Symptoms(fit)
                yield from self.jobs(moves.alternatives(self._symptoms[fit]), fit)
            if fit in leaders and fit not in self._extended:
                self._extended.add(fit)
                yield from self.jobs(moves.extensions(self._symptoms[fit]), fit)
                if (
                    fit.rival.noise == "telegraph"
                    and fit.rival.noise_state[4] * self.sweep.x.size < 50
                ):
                    yield from self._relevelled(fit)
        if may_switch and not self.sweep.trace.schedule and best in self._symptoms:
            yield from self._switch_jobs(self._symptoms[best])

    def _relevelled(self, fit: Fit) -> Iterator[Job]:
        """Restart with the loud or the quiet part of the trace on the telegraph's other level.

        Training cannot get there by small steps, and often either level fits.
        """
        swing = fit.truth - CENTRE - fit.rival.offset
        swing /= np.abs(swing).max() + 1e-300
        rival = replace(fit.rival, noise_state=_blurred(fit.rival.noise_state))
        step, bar = 2 * fit.rival.noise_state[3], fit.log_evidence - _HOPELESS
        for shift in (swing, -swing, 1 - np.abs(swing), np.abs(swing) - 1):
            yield Job(self.sweep, rival, self.modes, fit.truth + step * shift, fit.weights, bar)

    def _switch_jobs(self, symptoms: Symptoms) -> Iterator[Job]:
        rival = symptoms.fit.rival
        extras = len(rival.carriers + rival.envelope + rival.phase + rival.baseline)
        extras -= len(rival.live_segments)
        is_settled = (
            rival.noise in ("white", "telegraph") and extras <= 1 and not symptoms.is_misfit
        )
        place = tuple(round(20 * time) for time in rival.switches)
        if is_settled or place in self._cut:
            return
        self._cut.add(place)
        noises = ["white", rival.noise] if rival.noise in ("drift", "wander") else ["white"]
        cut = list(moves.with_new_switches(rival, self.sweep, depth=1 if rival.switches else 2))
        rivals = (
            Rival(each.carriers, each.switches, noise=noise) for each in cut for noise in noises
        )
        # The parent's weights may have written the very dynamics that a switch explains off as noise.
        for job in self.jobs(rivals):
            yield job._replace(bar=symptoms.fit.log_evidence - _PROMISING)


def _blurred(telegraph_state: tuple[float, ...]) -> tuple[float, ...]:
    """Add white noise, so that the first steps do not commit to levels."""
    white, _, spread, amplitude, flip = telegraph_state
    return white + amplitude**2 / 4, 0.002, spread, amplitude, flip


def _evidence(fit: Fit) -> float:
    return fit.log_evidence


def _form(rival: Rival) -> tuple:
    return (
        tuple(sorted((each.segment, bool(each.frequency)) for each in rival.carriers)),
        tuple(map(len, (rival.switches, rival.jumps, rival.envelope, rival.phase, rival.baseline))),
        rival.shared_decay,
        rival.noise,
    )


def _is_near(one: Rival, other: Rival) -> bool:
    """Whether two rivals of one form would train to the same place."""
    if len(one.carriers) != len(other.carriers) or one.noise != other.noise:
        return False
    if (one.envelope or one.phase) and abs(
        math.log(one.window.length / other.window.length)
    ) > 0.25:
        return False
    if any(abs(a - b) > 0.008 for a, b in zip(one.switches, other.switches, strict=False)):
        return False
    if one.noise == "telegraph" and one.noise_state and other.noise_state:
        sizes = [sum(each.amplitude for each in rival.carriers) for rival in (one, other)]
        if abs(one.offset - other.offset) + abs(sizes[0] - sizes[1]) > 0.7 * one.noise_state[3]:
            return False
    first, second = (
        sorted(r.carriers, key=lambda c: (c.segment, c.frequency)) for r in (one, other)
    )
    return abs(sum(one.phase[:1]) - sum(other.phase[:1])) < 1 and all(
        abs(a.frequency - b.frequency) < 1.5 + 0.3 * min(a.rate, b.rate)
        for a, b in zip(first, second, strict=True)
    )
