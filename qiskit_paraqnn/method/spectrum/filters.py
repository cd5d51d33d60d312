"""How much noise of each frequency a sequence of evenly spaced π pulses lets through.

With `n` pulses at the times `(k - 1/2) t / n`, Gaussian noise of one-sided density `S` leaves the
coherence `exp(-chi)`, where

    chi = 2 pi^2 t^2 * integral of S(f) F_n(f t) df
    F_n(x) = (2 / (pi x))^2 sin^4(pi x / 2n) sin^2(pi x + pi n / 2) / cos^2(pi x / n)

and `F_0(x) = sinc^2(x)`. Each `F_n` has the area 1/2, so white noise gives `chi = pi^2 S t`.
"""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np
import scipy  # Loads each of its parts on first use.

FINE_STEP = 0.01
"""The relative width of a bin wherever a line can be resolved."""

_COARSE_STEP = 0.06
# How far the fine bins reach past the probed band, and the coarse ones past those.
_FINE_BELOW, _FINE_ABOVE, _COARSE_REACH = 3.0, 8.0, 300.0
_MOST_FINE_BINS = 1500
_SAMPLES_PER_LOBE = 16
# Past this many harmonics only the mean of the filter matters.
_HARMONICS = 16


def bin_edges(low: float, high: float) -> np.ndarray:
    """Return the edges, in hertz, of bins that cover all that decays in a band can feel."""
    start, stop, reach = np.log([low / _FINE_BELOW, high * _FINE_ABOVE, _COARSE_REACH])
    fine = np.linspace(start, stop, min(math.ceil((stop - start) / FINE_STEP), _MOST_FINE_BINS))
    coarse = np.arange(_COARSE_STEP, reach, _COARSE_STEP)
    return np.exp(np.r_[start - coarse[::-1], fine, stop + coarse])


def filter_weights(pulses: int, times: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return `W`, shape `(times, bins)`, such that `chi = W @ S` for `S` at the bins' centres."""
    area = _area_below(pulses)
    x, last = np.outer(times, edges), area.x[-1]
    below = area(np.clip(x, area.x[0], last))
    # The rest of the area lies in a tail that falls as 1 / x^2.
    below += (0.5 - area(last)) * (1 - last / np.maximum(x, last))
    below[:, -1] = 0.5
    return 2 * math.pi**2 * times[:, None] * np.maximum(np.diff(below), 0)


def _filter(pulses: int, x: np.ndarray) -> np.ndarray:
    if not pulses:
        return np.sinc(x) ** 2
    angle = math.pi * x
    lobes = np.cos(angle) if pulses % 2 else np.sin(angle)
    return (2 * np.sin(angle / (2 * pulses)) ** 2 * lobes / (angle * np.cos(angle / pulses))) ** 2


@lru_cache(maxsize=32)
def _area_below(pulses: int) -> scipy.interpolate.PPoly:
    # Samples lie between the multiples of 1/2, at which the formula is 0 / 0.
    even = (np.arange(_SAMPLES_PER_LOBE * _HARMONICS * max(pulses, 2)) + 0.5) / _SAMPLES_PER_LOBE
    # Steep spectra weigh the faint low end heavily, so it is sampled geometrically.
    x = np.r_[np.geomspace(1e-6, even[4], 120, endpoint=False), even[4:]]
    return scipy.interpolate.CubicSpline(x, _filter(pulses, x)).antiderivative()
