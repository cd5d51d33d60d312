"""The first account of a trace, under white noise and drift."""

from __future__ import annotations

import numpy as np

from .. import priors
from ..network.network import Network
from ..noise import Noise, White
from ..problem import Guess, Problem
from ..sweep import Sweep
from .account import Account
from .first import locate
from .growth import started
from .scans import Stretch

# The share of white noise's variance that smoothing over three points leaves in the residual.
_LEFT_BY_SMOOTHING = 3 / 8


def white_account(sweep: Sweep, network: Network) -> Account:
    guess, block = _first_guess(sweep)
    noise: Noise = White.around(sweep, guess.truth, _LEFT_BY_SMOOTHING)
    problem = Problem.of(sweep, network, noise, guess, block)
    located = None if sweep.switches else locate(Account(problem))
    if located and located.fit and not located.decay:
        # Fringes tell more of the weights than the first guess could.
        tangent = Account(problem, [located.fit]).tangent
        problem = Problem.of(sweep, network, noise.refined(tangent), tangent, block)
    return started(problem, located)


def _first_guess(sweep: Sweep) -> tuple[Guess, int]:
    """Return an exponential mended by its smoothed residual, and how many points to average."""
    stretch = Stretch.of(sweep, sweep.points, sweep.y, np.ones(sweep.y.size))
    decay, curve = stretch.best_decay()
    left = stretch.y - curve
    left = np.concatenate([left[1:2], left, left[-2:-1]])
    truth = sweep.y - left[1:-1] + np.convolve(left, [0.25, 0.5, 0.25], "valid")
    fall = np.exp(-sweep.x / decay.time) * sweep.points.polarity
    sensitivity = fall * sweep.x / decay.time * np.ptp(curve) / (np.ptp(fall) + 1e-300)
    return Guess(truth, sensitivity), _block(sweep, stretch, decay.time)


def _block(sweep: Sweep, stretch: Stretch, decay_time: float) -> int:
    block = sweep.y.size // priors.AVERAGED_POINTS
    if block < 2 or np.ptp(sweep.trace.phase) or not sweep.trace.is_sweep.all():
        return 1
    if (np.diff(sweep.moments) < 0).any():
        return 1
    gains = stretch.gains(np.exp(-np.outer([1, priors.QUICKEST_SCANNED_RATE], sweep.x))).max(0)
    bands = np.array_split(gains, max(gains.size // priors.AVERAGED_POINTS, 1))
    is_peak = np.concatenate([each > priors.SURE_PEAK * np.median(each) for each in bands])
    is_peak[gains.argmax()] = True
    fastest = max(stretch.frequencies[is_peak].max(), 1 / decay_time)
    return max(min(block, int(priors.BLOCK_ANGLE * sweep.y.size / fastest)), 1)
