"""Designing each round from the results so far. It knows no backend."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...kinds import decay_time_name
from ...result import Reconstruction
from .allocation import allocate
from .belief import Belief
from .design import Block, Design
from .goal import Goal
from .layouts import pilot_points
from .needs import Need, Place, needs_of
from .sharing import Sharing

# A pilot has one over the relative error in shots, within these limits and this share of a budget.
_PILOT_SHOTS, _PILOT_SHARE = (24, 200), 0.12

Results = Mapping[Place, Reconstruction]


@dataclass(frozen=True)
class Planner:
    """Where to measure next.

    Attributes:
        stored: The decay time that the backend states for each trace to be measured.
        neighbours: Pairs of qubits that take turns in every experiment but T1.
        shot_overhead: The seconds of each shot outside its sequence.
    """

    goal: Goal
    stored: Mapping[Place, float]
    neighbours: Sequence[Sequence[int]]
    shot_overhead: float

    def pilot(self) -> Design:
        """Return the first round, which trusts the stored times only for their scale."""
        blocks: list[Block] = [
            {place: pilot_points(place[1], self.stored[place]) for place in turn}
            for turn in Sharing(self.stored, self.neighbours).turns
        ]
        budget = self.goal.max_qpu_seconds or math.inf
        affordable = _PILOT_SHARE * budget / Design(blocks, 1).seconds(self.shot_overhead)
        return Design(blocks, int(np.clip(min(1 / self.goal.aim, affordable), *_PILOT_SHOTS)))

    def next_round(self, results: Results, seconds: float, *, is_last: bool) -> Design | None:
        """Return a round of at most `seconds` of circuits; None if there is nothing to gain."""
        return self._allocate(self._needs(results), seconds, is_last)

    def forecast(self) -> float:
        """Return the seconds of circuits after the pilot, if all qubits are as stored, and good."""
        needs = {place: Need(Belief.assumed(place[1], time)) for place, time in self.stored.items()}
        design = self._allocate(needs, math.inf, is_last=True)
        return design.seconds(self.shot_overhead) if design else 0.0

    def shortfalls(self, results: Results, ending: str) -> dict[Place, str]:
        """Say why each trace is short of the stated error. `ending` says why the run stopped."""
        found = {}
        for place, need in self._needs(results).items():
            name = decay_time_name(place[1])
            estimate = results[place].estimates[name]
            if need.given_up:
                found[place] = f"{name} was given up. {need.given_up}"
            elif self.goal.relative_error:
                error = estimate.stderr / estimate.value
                reached = f"is known to {error:.2%}" if error < 1 else "is not bounded"
                found[place] = f"{name} {reached}, and not {self.goal.aim:.2%}. {ending}"
        return found

    def _needs(self, results: Results) -> dict[Place, Need]:
        wanted = {place: each for place, each in results.items() if place in self.stored}
        return needs_of(wanted, self.stored, self.goal.aim)

    def _allocate(self, needs: dict[Place, Need], seconds: float, is_last: bool) -> Design | None:
        aim, overhead = self.goal.aim, self.shot_overhead
        return allocate(needs, self.neighbours, aim, seconds, overhead, is_last=is_last)
