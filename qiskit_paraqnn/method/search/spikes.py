"""Other truths to find outliers by, where spikes have wrecked the fit that would show them."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .. import priors
from ..noise import LOUD, Tangent
from .account import Account
from .growth import completed, started
from .opening import white_account


def despiked(white: Account) -> Tangent | None:
    """Return a fit that ignores spikes, if they may have wrecked the one that would show them."""
    problem, sweep, best = white.problem, white.problem.sweep, white.leader.best()
    parts, is_poor = best.form.parts, white.tangent.roughness > priors.SWITCH_NATS
    is_short = sweep.y.size < 3 * priors.FEW_POINTS and sweep.trace.is_sweep.all()
    if is_short and sweep.trace.kind in ("t1", "hahn"):
        if not is_poor and [part.is_tone for part in parts] == [False]:
            return None
        windows = sliding_window_view(np.pad(problem.target, 2, "edge"), 5)
        return started(replace(problem, target=np.median(windows, axis=1), drift=0)).tangent
    if is_poor and any(best.values[0, part.log_time] < math.log(3 * sweep.step) for part in parts):
        is_kept = problem.points.x > sweep.distinct[1]
        return started(replace(problem, root=problem.root * (is_kept + 1e-3), drift=0)).tangent
    return None


def overlooked_beats(best: Account) -> list[Account]:
    """Return beats that lost to one tone, if only because outliers have passed for loud noise."""
    if not best.tangent.is_wrecked:
        return []
    beats = [each for each in best.fits if any(part.sidebands for part in each.rivals.form.parts)]
    beats.sort(key=lambda each: -each.total)
    return [Account(best.problem, [each]) for each in beats[: priors.OVERLOOKED_BEATS]]


def mended(best: Account) -> Account | None:
    """Search again with the spikes filled in, if loud noise may have swallowed fringes."""
    sweep, noise = best.problem.sweep, best.problem.noise
    if not isinstance(noise, LOUD) or not any(p.is_tone for p in best.leader.rivals.form.parts):
        return None
    signs = np.sign(sweep.y - best.tangent.truth)
    is_smooth = signs[1:] @ signs[:-1] > priors.LOUD_SIGMAS * math.sqrt(signs.size)
    if not (is_smooth or best.is_rough) or sweep.distinct.size < sweep.y.size:
        return None
    # How far each point is from the cubic through its four neighbours.
    leaps = np.convolve(np.pad(sweep.y, 2, "reflect"), [1, -4, 6, -4, 1], "valid") / 6
    squares = leaps**2
    is_spike = squares == sliding_window_view(np.pad(squares, 1), 3).max(1)
    is_spike &= squares > priors.LOUD_SIGMAS**2 * np.median(squares) / priors.MEDIAN_OF_A_SQUARE
    y = sweep.y - is_spike * leaps
    if is_smooth:
        # Spikes side by side can pass for a fast tone, which a running median removes.
        medians = np.median(sliding_window_view(np.pad(sweep.y, 2, "edge"), 5), axis=1)
        y = np.where(np.abs(y - medians) > priors.OUTLIER_WIDTH / 2 * np.ptp(y), medians, y)
    if not is_spike.any():
        return None
    return completed(white_account(replace(sweep, y=y), best.problem.network))
