"""How to sample a trajectory so that it can be seen, however fast it oscillates."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..result import Reconstruction

# Past this many periods across the panel, the lines of an oscillation merge into a blot.
_MOST_VISIBLE_PERIODS = 70
_SAMPLES_PER_PERIOD = 16
_MOST_SAMPLES = 24_000
_ENVELOPE_BINS = 120


@dataclass(frozen=True)
class Segment:
    """The trajectory and its two-sigma band between two switch times."""

    times: np.ndarray
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


def sample_segments(result: Reconstruction, start: float, stop: float) -> list[Segment]:
    """Evaluate the trajectory finely enough to follow its fastest frequency."""
    edges = [start, *(time for time in result.switch_times if start < time < stop), stop]
    segments = []
    for left, right in pairwise(edges):
        wanted = _SAMPLES_PER_PERIOD * fastest_frequency(result) * (right - left)
        times = np.linspace(left, right, int(np.clip(wanted, 600, _MOST_SAMPLES)))
        if wanted > _MOST_SAMPLES:
            # An even grid that is too coarse would strobe, and show a beat that is not there.
            times[1:-1] += np.random.default_rng(0).random(times.size - 2) * (times[1] - times[0])
        elif result.trace.times.size < times.size:
            # A log-spaced sweep has detail near its start that an even grid steps over.
            measured = result.trace.times
            times = np.union1d(times, measured[(measured > left) & (measured < right)])
        mean, stderr = result.trajectory(times)
        segments.append(Segment(times, mean, mean - 2 * stderr, mean + 2 * stderr))
    return segments


def fastest_frequency(result: Reconstruction) -> float:
    """Return the highest frequency that was measured or programmed, in hertz; 0 for none."""
    found = [abs(each.value) for each in result.estimates.values() if each.unit == "Hz"]
    programmed = [stage.frequency for stage in result.trace.schedule]
    return max(filter(math.isfinite, found + programmed), default=0.0)


def count_periods(values: np.ndarray) -> float:
    """Count oscillations by their turning points, leaving out those too small to see."""
    steps = np.diff(values)
    steps = steps[np.abs(steps) > 1e-9 * np.ptp(values)]
    return np.count_nonzero(steps[1:] * steps[:-1] < 0) / 2


def is_crowded(times: np.ndarray, values: np.ndarray, span: float) -> bool:
    """Whether a curve oscillates too fast to draw as a line in a panel `span` seconds wide."""
    periods = count_periods(values)
    return periods > 4 and periods * span > _MOST_VISIBLE_PERIODS * np.ptp(times)


def envelope(times: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return times, and the least and greatest value around each, over whole periods."""
    bins = int(np.clip(count_periods(values) / 2, 2, _ENVELOPE_BINS))
    starts = np.linspace(0, times.size, bins, endpoint=False).astype(int)
    # A decaying oscillation has its extremes at the start of each bin.
    low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    return np.append(times[starts], times[-1]), np.append(low, low[-1]), np.append(high, high[-1])
