"""The frequencies that a joint fit should start from, aliases included."""

from __future__ import annotations

import math
from itertools import product

import numpy as np

from .fringes import Fringes, Start

_TRIAL_RATES = (1.0, 4.0, 16.0)
_STEPS_PER_TURN = 6
_MOST_TURNS = 4_000
_CLOSE_SHARE = 0.2
_PEAKS = 3
_BLOCK = 1_000_000


def starts_for(fringes: Fringes) -> list[Start]:
    """Return the strongest tones, as starts."""
    neighbour = fringes.data.trace
    if fringes.is_echo:
        # The two traces turn opposite ways, each at half of ZZ.
        tones = _tones(fringes, neighbour >= 0, 1 - 2 * neighbour)
        return [Start(contrast, 2 * turns, 0.0, rate) for turns, contrast, rate in tones]
    ground, excited = (_tones(fringes, neighbour == k, np.ones(neighbour.size)) for k in (0, 1))
    # One quadrature cannot tell on which side of zero the first tone lies.
    signs = (1,) if fringes.is_signed else (1, -1)
    return [
        Start(contrast, other - sign * turns, sign * turns, rate)
        for (turns, contrast, rate), (other, _, _), sign in product(ground, excited, signs)
    ]


def highest_turns(fringes: Fringes) -> float:
    """Return the fastest fringe that the closer delays follow, in turns over the sweep."""
    own = [np.unique(fringes.x[fringes.data.trace == k].round(12)) for k in (0, 1)]
    step = max(np.quantile(np.diff(each), _CLOSE_SHARE) for each in own)
    return min(float(1 / (2 * step)), _MOST_TURNS)


def _tones(
    fringes: Fringes, chosen: np.ndarray, direction: np.ndarray
) -> list[tuple[float, float, float]]:
    """Return the turns, size and rate of the damped cosines that explain the most."""
    x, values = fringes.x[chosen], fringes.data.values[chosen]
    highest = highest_turns(fringes)
    turns = np.arange(-highest * fringes.is_signed, highest, 1 / _STEPS_PER_TURN)
    envelopes = np.exp(-np.outer(x, _TRIAL_RATES)) * fringes.polarity[chosen, None]
    sizes, gains = [], []
    for block in np.array_split(turns, 1 + turns.size * x.size // _BLOCK):
        waves = np.cos(math.tau * np.outer(block, x * direction[chosen]) - fringes.phase[chosen])
        overlaps = waves @ (envelopes * (values - values.mean())[:, None])
        norms = waves**2 @ envelopes**2 - (waves @ envelopes) ** 2 / x.size + 1e-12
        sizes.append(overlaps / norms)
        gains.append(overlaps**2 / norms)
    size, gain = np.concatenate(sizes), np.concatenate(gains)
    rate, best = gain.argmax(axis=1), gain.max(axis=1)
    steps = np.diff(best, prepend=-1, append=-1)
    peaks = np.flatnonzero((steps[:-1] > 0) & (steps[1:] <= 0))
    # A frequency of exactly zero has no slope to leave by.
    return [
        (turns[k] + 0.1 / _STEPS_PER_TURN, size[k, rate[k]], _TRIAL_RATES[rate[k]])
        for k in peaks[np.argsort(-best[peaks])[:_PEAKS]].tolist()
    ]
