"""The truth channel at any times: the posterior mean, with its uncertainty."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import priors
from ..network.network import Network
from ..rivals import Rivals
from ..sweep import Sweep
from ..truth import Points
from .mixture import Cells

_CHUNK = 4096
# Rivals with less of the posterior than this cannot move the curve.
_NEGLIGIBLE = 1e-3


class _Group(NamedTuple):
    """Rivals of one form, each with its Gaussians under all drifts merged into one."""

    rivals: Rivals
    chances: np.ndarray
    shifts: np.ndarray
    covariances: np.ndarray


@dataclass(frozen=True, eq=False)
class MixedTrajectory:
    """A `Trajectory` that holds only data, so that results can pass between processes."""

    sweep: Sweep
    network: Network
    groups: list[_Group]

    @classmethod
    def of(cls, sweep: Sweep, network: Network, posterior: list[Cells]) -> MixedTrajectory:
        groups = []
        for cells in posterior:
            members = (cells.rows == np.arange(len(cells.rivals))[:, None]) * cells.chances
            chances = members.sum(1)
            if (
                kept := np.flatnonzero(chances >= min(_NEGLIGIBLE, posterior[0].chances.max()))
            ).size:
                members = members[kept] / chances[kept, None]
                shifts = members @ cells.shifts
                squares = cells.covariances + cells.shifts[:, None] * cells.shifts[..., None]
                squares = (members @ squares.reshape(len(squares), -1)).reshape(
                    -1, *squares.shape[1:]
                )
                covariances = squares - shifts[:, None] * shifts[..., None]
                groups.append(_Group(cells.rivals.take(kept), chances[kept], shifts, covariances))
        return cls(sweep, network, groups)

    def __call__(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        phases = self.sweep.trace.phase
        return self.at(times, 1.0, float(phases[np.abs(phases).argmin()]), with_error=True)

    def at(
        self,
        times: np.ndarray,
        polarity: np.ndarray | float,
        phase: np.ndarray | float,
        *,
        with_error: bool = False,
    ) -> tuple[np.ndarray, np.ndarray]:
        sweep = self.sweep
        x = (times - sweep.origin) / sweep.span
        arrays = x, polarity + 0 * x, phase + 0 * x
        parts = [
            self._moments(Points(*(each[k : k + _CHUNK] for each in arrays)), with_error)
            for k in range(0, x.size, _CHUNK)
        ]
        mean, variance = np.concatenate([np.empty((2, 0)), *parts], axis=1)
        # The error bars of the parameters assume that the form holds. Away from the data, a change
        # too small to have been seen keeps growing.
        beyond = (np.abs(x - 0.5) - 0.5).clip(0, 2)
        return sweep.in_input_units(mean), abs(sweep.gain) * np.sqrt(variance) * (1 + 2 * beyond)

    def _moments(self, points: Points, with_error: bool) -> np.ndarray:
        means, variances = [], []
        for group in self.groups:
            columns = group.rivals.evaluate(self.network, points)
            slopes = columns[:, :-1]
            mean = columns[:, -1] + (group.shifts[:, None] @ slopes)[:, 0]
            variance = (group.covariances @ slopes * slopes).sum(1) if with_error else 0 * mean
            if (points.x > 1).any():
                mean, variance = self._beyond(group, points, mean, variance)
            means.append(mean)
            variances.append(np.abs(variance))
        chances = np.concatenate([each.chances for each in self.groups])
        chances, mean = chances / chances.sum(), np.concatenate(means)
        centre = chances @ mean
        return np.array([centre, chances @ (np.concatenate(variances) + (mean - centre) ** 2)])

    def _beyond(
        self, group: _Group, points: Points, mean: np.ndarray, variance: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Past the data, hand over to the level of the whole trace as far as nothing is known.

        A course of which only the beginning was seen may turn back, and dynamics that have
        switched may switch again. Either way, the signal is then anywhere that it has been.
        """
        form, values = group.rivals.form, group.rivals.values
        last = [part for part in form.parts if part.segment == len(form.switches)]
        length = 1 - (values[:, form.switches[-1]] if form.switches else np.zeros(len(values)))
        speed = np.zeros(len(values))
        for part in last:
            turning = np.abs(values[:, part.frequency]) if part.is_tone else 0
            speed = np.maximum(speed, np.exp(-values[:, part.log_time].clip(-20)) + turning)
        unseen = np.exp(-((speed * length / priors.TRUSTED_COURSE) ** 2)) * bool(last)
        rate = len(form.switches) * (not self.sweep.trace.schedule) + unseen / length
        lost = -np.expm1(-rate[:, None] * (points.x - 1).clip(0))
        away = self.sweep.y.mean() - mean
        anywhere = self.sweep.y.var() + np.zeros(1)
        return mean + lost * away, (1 - lost) * (variance + lost * away**2) + lost * anywhere
