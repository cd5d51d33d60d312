"""Traces whose truth is known, with contrast, offset, time scale and rates drawn widely."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from qiskit_paraqnn import Trace
from qiskit_paraqnn.simulation import pink_noise, telegraph_noise

CLEAN = ("clean decay", "clean fringes")
DISTURBED = ("two rates", "Gaussian", "beating", "chirp", "outliers", "burst", "telegraph")
FAMILIES = (*CLEAN, *DISTURBED, "drift")
FURTHER = (
    "fringes, phase off",
    "stretched",
    "random walk",
    "beating + outliers",
    "Gaussian + telegraph",
    "three tones",
)

Shape = Callable[..., np.ndarray]


@dataclass(frozen=True)
class Case:
    """A trace with its truth. In scaled time x, that is `level + amplitude * shape(x, *form)`."""

    trace: Trace
    truth: np.ndarray
    decay_time: float
    shape: Shape
    form: tuple[float, ...]

    @property
    def name(self) -> str:
        """The name of the decay time among the estimates."""
        return "T1" if self.trace.kind == "t1" else "T2star"


def draw(family: str, seed: int, points: int = 101, shots: int = 1000) -> Case:
    """Draw a case. Families that are not tied to one kind alternate between T1 and Ramsey."""
    rng = np.random.default_rng([seed, zlib.crc32(family.encode())])
    x, span = np.linspace(0, 1, points), 10 ** rng.uniform(-6, -3)
    has_fringes = any(word in family for word in ("fringes", "beating", "chirp", "tones")) or (
        family not in ("clean decay", "two rates") and bool(seed % 2)
    )
    shape, form, decay_time = _shape(family, has_fringes, rng, points)
    contrast = rng.uniform(0.4, 0.92)
    low = 0.01 + rng.uniform(0, 0.98 - contrast)
    level, amplitude = (low + contrast / 2, contrast / 2) if has_fringes else (low, contrast)
    truth = level + amplitude * shape(x, *form)
    values = _measure(family, truth, shots, rng)
    trace = Trace(span * x, values, shots, "ramsey" if has_fringes else "t1")
    return Case(trace, truth, span * decay_time, shape, form)


def drive_decay_probe(
    seed: int, points: int = 201, shots: int = 1000
) -> tuple[Trace, np.ndarray, np.ndarray]:
    """Return a trace without its schedule, its truth from the Bloch equations, and its switches."""
    from scipy.linalg import expm

    rng = np.random.default_rng([seed, 1])
    x, span = np.linspace(0, 1, points), 10 ** rng.uniform(-6, -3)
    switches = np.array([rng.uniform(0.25, 0.42), rng.uniform(0.6, 0.75)])
    drives = math.tau * np.array([rng.uniform(12, 30), 0, rng.uniform(3, 7)])
    relaxation = 1 / rng.uniform(0.15, 0.6)
    dephasing = relaxation * rng.uniform(0.5, 1.5)
    state, population = np.array([0.0, 1.0, 1.0]), np.empty(points)
    for drive, start, stop in zip(drives, [0, *switches], [*switches, 1], strict=True):
        bloch = np.array([[-dephasing, -drive, 0], [drive, -relaxation, relaxation], [0, 0, 0]])
        inside = (x >= start) & (x <= stop)
        population[inside] = (1 - (expm(bloch * (x[inside, None, None] - start)) @ state)[:, 1]) / 2
        state = expm(bloch * (stop - start)) @ state
    error = rng.uniform(0.005, 0.08)
    truth = error + (1 - 2 * error) * population
    values = rng.binomial(shots, truth) / shots
    return Trace(span * x, values, shots, "drive_decay_probe"), truth, span * switches


def _shape(
    family: str, has_fringes: bool, rng: np.random.Generator, points: int
) -> tuple[Shape, tuple[float, ...], float]:
    time = 1 / rng.uniform(2, 5)
    # At least about four points fall in each period.
    most = min(12, points / 5)
    frequency, phase = math.tau * rng.uniform(most / 3, most), rng.choice([0, math.pi])
    if family == "fringes, phase off":
        # From far below what the shots resolve to a radian.
        phase += rng.choice([-1, 1]) * 10 ** rng.uniform(-2, 0)
    fringes = (frequency, phase) if has_fringes else ()
    if family == "two rates":
        form = (time, time / rng.uniform(4, 10), rng.uniform(0.3, 0.6))
        return _two_rates, form, brentq(lambda x: _two_rates(x, *form) - 1 / math.e, 0, 1)
    if "Gaussian" in family:
        return _gaussian, (time, *fringes), time
    if family == "stretched":
        return (
            _stretched,
            (time, rng.uniform(1.3, 2.8) if has_fringes else rng.uniform(0.6, 1.7), *fringes),
            time,
        )
    time = (
        1 / rng.uniform(1.2, 3)
        if family in ("chirp", "three tones") or "beating" in family
        else time
    )
    if "beating" in family:
        gap = math.tau * rng.uniform(1.2, 3) * min(1, most / 8)
        return (
            _tones,
            (time, phase, frequency - gap / 2, frequency + gap / 2, rng.uniform(0.35, 0.65)),
            time,
        )
    if family == "three tones":
        gaps = math.tau * rng.uniform(1.2, 2.5, 2) * min(1, most / 8)
        return (
            _tones,
            (time, phase, frequency - gaps[0], frequency, frequency + gaps[1], 0.3, 0.4),
            time,
        )
    if family == "chirp":
        return _chirp, (time, *fringes, rng.choice([-1, 1]) * rng.uniform(0.1, 0.3)), time
    return _exponential, (time, *fringes), time


def _stretched(
    x: np.ndarray, time: float, power: float, frequency: float = 0, phase: float = 0
) -> np.ndarray:
    return np.exp(-(np.abs(x / time) ** power)) * np.cos(frequency * x + phase)


def _exponential(x: np.ndarray, time: float, *fringes: float) -> np.ndarray:
    return _stretched(x, time, 1, *fringes)


def _gaussian(x: np.ndarray, time: float, *fringes: float) -> np.ndarray:
    return _stretched(x, time, 2, *fringes)


def _two_rates(x: np.ndarray, slow: float, fast: float, share: float) -> np.ndarray:
    return (1 - share) * _exponential(x, slow) + share * _exponential(x, fast)


def _chirp(x: np.ndarray, time: float, frequency: float, phase: float, sweep: float) -> np.ndarray:
    return _exponential(x, time) * np.cos(frequency * x * (1 + sweep * x / 2) + phase)


def _tones(x: np.ndarray, time: float, phase: float, *rest: float) -> np.ndarray:
    """`rest` holds n frequencies, and then the shares of all but the last."""
    frequencies, shares = rest[: len(rest) // 2 + 1], rest[len(rest) // 2 + 1 :]
    return np.array([*shares, 1 - sum(shares)]) @ [
        _exponential(x, time, f, phase) for f in frequencies
    ]


def _measure(family: str, truth: np.ndarray, shots: int, rng: np.random.Generator) -> np.ndarray:
    points, population = truth.size, truth.copy()
    if "telegraph" in family:
        population += telegraph_noise(points, amplitude=0.04, flip_chance=0.08, seed=rng)
    if family == "drift":
        population += pink_noise(points, rms=0.02, seed=rng)
    if family == "random walk":
        walk = rng.normal(size=points).cumsum()
        population += 0.02 * (walk - walk.mean()) / walk.std()
    if family == "burst":
        length = round(points * rng.uniform(0.1, 0.25))
        start = rng.integers(points - length + 1)
        population[start : start + length] += rng.normal(0, 0.1, length)
    values = rng.binomial(shots, population.clip(0, 1)) / shots
    if "outliers" in family:
        hit = rng.choice(points, round(0.05 * points), replace=False)
        values[hit] = rng.integers(shots + 1, size=hit.size) / shots
    return values
