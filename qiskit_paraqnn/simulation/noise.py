"""Noise to add to a clean trace, one value per point in the order of measurement."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError

Seed = int | np.random.Generator | None


def gaussian_noise(n_points: int, *, sigma: float, seed: Seed = None) -> np.ndarray:
    """Sample white noise of standard deviation `sigma`.

    Examples:
        >>> from qiskit_paraqnn.simulation import gaussian_noise
        >>> round(float(gaussian_noise(10_000, sigma=0.1, seed=1).std()), 2)
        0.1
    """
    _check_count(n_points)
    _check_size("sigma", sigma)
    return np.random.default_rng(seed).normal(0.0, sigma, n_points)


def telegraph_noise(
    n_points: int, *, amplitude: float, flip_chance: float, seed: Seed = None
) -> np.ndarray:
    """Sample a two-level fluctuator that starts in either level.

    Args:
        n_points: How many values to return.
        amplitude: Every value is plus or minus this.
        flip_chance: The chance that a point differs from the one before it.
        seed: Source of randomness.

    Examples:
        >>> from qiskit_paraqnn.simulation import telegraph_noise
        >>> sorted(set(telegraph_noise(100, amplitude=0.1, flip_chance=0.2, seed=1).tolist()))
        [-0.1, 0.1]
    """
    _check_count(n_points)
    _check_size("amplitude", amplitude)
    _check_chance("flip_chance", flip_chance)
    rng = np.random.default_rng(seed)
    flips = rng.random(n_points) < flip_chance
    return amplitude * rng.choice([-1.0, 1.0]) * (-1.0) ** flips.cumsum()


def pink_noise(n_points: int, *, rms: float, seed: Seed = None) -> np.ndarray:
    """Sample 1/f noise whose mean is exactly zero and whose root mean square is exactly `rms`.

    Examples:
        >>> from qiskit_paraqnn.simulation import pink_noise
        >>> round(float(pink_noise(1000, rms=0.05, seed=1).std()), 6)
        0.05
    """
    _check_count(n_points)
    _check_size("rms", rms)
    if n_points == 1:
        return np.zeros(1)
    # Cut from a longer record, because a Fourier series would end where it began.
    spectrum = np.fft.rfft(np.random.default_rng(seed).normal(size=2 * n_points))
    spectrum[1:] /= np.sqrt(np.arange(1, spectrum.size))
    noise = np.fft.irfft(spectrum)[:n_points]
    return rms * (noise - noise.mean()) / noise.std()


def apply_spam(population: ArrayLike, *, error: float) -> np.ndarray:
    """Return P(1) as read when preparation and measurement flip the outcome with chance `error`.

    Examples:
        >>> from qiskit_paraqnn.simulation import apply_spam
        >>> apply_spam([0.0, 1.0], error=0.02).tolist()
        [0.02, 0.98]
    """
    _check_chance("error", error)
    return error + (1 - 2 * error) * np.asarray(population, dtype=float)


def _check_count(n_points: int) -> None:
    if not isinstance(n_points, int | np.integer) or n_points < 1:
        raise InputError(f"`n_points` must be a positive integer: got {n_points!r}.")


def _check_size(name: str, size: float) -> None:
    if not 0 <= size < math.inf:
        raise InputError(f"`{name}` must be finite and not negative: got {size}.")


def _check_chance(name: str, chance: float) -> None:
    if not 0 <= chance <= 1:
        raise InputError(f"`{name}` must be between 0 and 1: got {chance}.")
