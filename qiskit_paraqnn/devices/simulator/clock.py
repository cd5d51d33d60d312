"""Simulated time, and what a qubit's T1 and frequency do along it.

A history is a function of the seed and the time alone. It is drawn in cells of time, each with
its own random numbers, so a night costs no more than the moments that are measured, and a
simulation that is taken up again meets the same qubit.
"""

from __future__ import annotations

import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.signal import lfilter

from ..profile import Disturbances, Switching, Wander

REP_DELAY = 250e-6
"""Seconds between two shots, which is the default of IBM's devices."""

# A cell is this many correlation times long, so it remembers nothing of the last but one.
_CELL = 24
_STEPS_PER_CORRELATION_TIME = 256
_STEPS = _CELL * _STEPS_PER_CORRELATION_TIME
# The circuits of a job meet the same few cells, for each qubit and process.
_CELLS_KEPT = 512

_Streams = tuple[int, int, int]
"""The seed, the qubit and the process. With a cell, they choose its random numbers."""


@dataclass
class Clock:
    """The time on a simulator. Each job moves it on by as long as a device would take.

    Attributes:
        now: Seconds. Set it to skip a wait.
        seed: Chooses the history of every qubit. With None, the first job's seed does.
    """

    now: float = 0.0
    seed: int | None = None

    def settle(self, seed: int | None = None) -> int:
        """Choose the history, unless that has been done, and return its seed."""
        if self.seed is None:
            self.seed = secrets.randbits(31) if seed is None else seed
        return self.seed

    def relaxation_rate(
        self, qubit: int, t1: float, moves: Disturbances, times: np.ndarray
    ) -> np.ndarray:
        """Return 1 / T1 at each time, for a qubit whose T1 is otherwise `t1`."""
        rate = np.full(times.shape, 1 / t1)
        if switching := moves.t1_switching:
            rate[_is_on(switching, times, self._streams(qubit, 0))] = 1 / switching.t1
        if wander := moves.t1_wander:
            rate *= np.exp(-_wandered(wander, times, self._streams(qubit, 1)))
        return rate

    def frequency_shift(self, qubit: int, moves: Disturbances, times: np.ndarray) -> np.ndarray:
        """Return the hertz that jumps and wander add at each time."""
        shift = np.zeros(times.shape)
        if jumps := moves.frequency_jumps:
            shift += jumps.shift * _is_on(jumps, times, self._streams(qubit, 2))
        if wander := moves.frequency_wander:
            shift += _wandered(wander, times, self._streams(qubit, 3))
        return shift

    def _streams(self, qubit: int, process: int) -> _Streams:
        return self.settle(), qubit, process


def _stream(streams: _Streams, cell: int) -> np.random.Generator:
    return np.random.default_rng([*streams, cell % 2**63])


def _by_cell(
    times: np.ndarray, memory: float, draw: Callable[[int, np.ndarray], np.ndarray]
) -> np.ndarray:
    """Call `draw` with each cell and how far into it the times are, from 0 to 1."""
    cells, places = np.divmod(times.ravel() / (_CELL * memory), 1)
    order = np.argsort(cells, kind="stable")
    values = np.empty(cells.size)
    for inside in np.split(order, np.flatnonzero(np.diff(cells[order])) + 1):
        if inside.size:
            values[inside] = draw(int(cells[inside[0]]), places[inside])
    return values.reshape(times.shape)


def _is_on(switching: Switching, times: np.ndarray, streams: _Streams) -> np.ndarray:
    """A two-state Markov process is one that draws its state afresh at random moments."""
    share_on = switching.time_on / (switching.time_on + switching.time_off)

    def draw(cell: int, places: np.ndarray) -> np.ndarray:
        moments, chances = _draws(streams, cell)
        chances = np.append(_draws(streams, cell - 1)[1][-1], chances)
        return chances[np.searchsorted(moments, places)] < share_on

    return _by_cell(times, share_on * switching.time_off, draw) > 0


@lru_cache(maxsize=_CELLS_KEPT)
def _draws(streams: _Streams, cell: int) -> tuple[np.ndarray, np.ndarray]:
    rng = _stream(streams, cell)
    count = max(rng.poisson(_CELL), 1)
    return np.sort(rng.random(count)), rng.random(count)


def _wandered(wander: Wander, times: np.ndarray, streams: _Streams) -> np.ndarray:
    def draw(cell: int, places: np.ndarray) -> np.ndarray:
        return np.interp(places * _STEPS, np.arange(_STEPS + 1.0), _course(streams, cell))

    return wander.rms * _by_cell(times, wander.correlation_time, draw)


@lru_cache(maxsize=_CELLS_KEPT)
def _course(streams: _Streams, cell: int) -> np.ndarray:
    """An Ornstein-Uhlenbeck process is white noise behind a filter of one pole."""
    kept = math.exp(-1 / _STEPS_PER_CORRELATION_TIME)
    kicks = [_stream(streams, each).standard_normal(_STEPS) for each in (cell - 1, cell)]
    return lfilter([math.sqrt(1 - kept**2)], [1, -kept], np.concatenate(kicks))[_STEPS - 1 :].copy()
