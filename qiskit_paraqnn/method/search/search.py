"""The search for every explanation of a trace that has weight."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .. import priors
from ..median import median
from ..network.network import Network
from ..noise import LOUD, PROPOSED, CalibrationPoints, Noise, Outliers, Tangent, Telegraph, White
from ..problem import Guess, Problem
from ..rivals import Rivals
from ..sweep import Sweep
from .account import Account
from .first import locate
from .growth import completed, may_hide_a_switch, started, with_switches
from .scans import Stretch

# The share of white noise's variance that smoothing over three points leaves in the residual.
_LEFT_BY_SMOOTHING = 3 / 8


def search(sweep: Sweep, network: Network) -> list[Account]:
    """Return an account for each reading of the noise, that of white noise and drift first."""
    accounts = [white := _white(sweep, network)]
    # Wild points would send the search after every part that can chase them.
    is_spiky = white.tangent.without_drift.is_spiky
    _follow(accounts, early := LOUD if is_spiky else (CalibrationPoints,), white.tangent)
    if is_open := _best(accounts).total < white.total + priors.SWITCH_NATS:
        accounts[0] = white = completed(white)
        if sweep.trace.kind == "drive_decay_probe":
            accounts[0] = white = with_switches(white)
    if not is_spiky and is_open and (despiked := _despiked(white)):
        _follow(accounts, [Outliers], despiked, margin=priors.HOPELESS)
    leading = _best(accounts) if is_spiky or not is_open else white
    _follow(accounts, [each for each in PROPOSED if each not in early], leading.tangent)
    signals = [each for each in white.fits if each.rivals.form.parts]
    if signals and white.is_rough and not _best(accounts).leader.rivals.form.parts:
        # A drift that passes for a telegraph is so large that it passes for a slow signal too.
        _follow(accounts, [Telegraph], Account(white.problem, signals).tangent)
    for beat in _overlooked_beats(_best(accounts)):
        _follow(accounts, [Outliers], beat.tangent, priors.HOPELESS, beat.leader.best())
    if mended := _mended(_best(accounts)):
        tangent = replace(mended.tangent, sweep=sweep)
        _follow(accounts, [Outliers], tangent, priors.HOPELESS, mended.leader.best())
    best = _best(accounts)
    if not may_hide_a_switch(best) and sweep.trace.kind != "drive_decay_probe":
        return accounts
    # Any noise can stand in for a switch, so the white account gets its chance as well.
    return [with_switches(a) if a is best or (a is white and is_open) else a for a in accounts]


def _white(sweep: Sweep, network: Network) -> Account:
    guess, block = _first_guess(sweep)
    noise: Noise = White.around(sweep, guess.truth, _LEFT_BY_SMOOTHING)
    problem = Problem.of(sweep, network, noise, guess, block)
    located = None if sweep.switches else locate(Account(problem))
    if located and located.fit and not located.decay:
        # Fringes tell more of the weights than the first guess could.
        tangent = Account(problem, [located.fit]).tangent
        problem = Problem.of(sweep, network, noise.refined(tangent), tangent, block)
    return started(problem, located)


def _best(accounts: list[Account]) -> Account:
    return max(accounts, key=lambda each: each.total)


def _follow(
    accounts: list[Account],
    kinds: Sequence[type[Noise]],
    tangent: Tangent,
    margin: float = priors.NOISE_MARGIN,
    known: Rivals | None = None,
) -> None:
    """Add an account for each promising reading that these kinds of noise propose.

    Args:
        known: Rivals that a fresh search may not find again.
    """
    leader, white = _best(accounts).leader.best(), accounts[0].problem
    if known is None and leader.form.switches and not white.sweep.switches:
        known = leader
    proposals = [each for kind in kinds for each in kind.proposals(tangent)]
    for gain, noise in sorted(proposals, key=lambda pair: -pair[0]):
        # A proposal is judged against a truth that was fitted without it, so it can catch up.
        needed = priors.CATCHING_UP * (_best(accounts).total - accounts[0].total) - margin
        if gain < (min(needed, priors.NEGLIGIBLE_NATS) if isinstance(noise, Outliers) else needed):
            continue
        if _only_drops_more(noise, _best(accounts)):
            continue
        account = started(Problem.of(white.sweep, white.network, noise, tangent, white.block))
        if known is not None and known.form not in account.forms:
            account.add(known, solve_sizes=False)
        lag = _best(accounts).total - account.total
        if lag < (priors.HOPELESS if account.is_rough and gain > 0 else priors.OUT_OF_REACH):
            account = completed(account)
        elif lag > priors.NEGLIGIBLE_NATS:
            continue
        noise, tried = account.problem.noise, [each.problem.noise for each in accounts]
        if not any(type(each) is type(noise) and noise.resembles(each) for each in tried):
            accounts.append(account)


def _only_drops_more(noise: Noise, best: Account) -> bool:
    """Whether a reading ignores all the points that the best does, which explains the rest."""
    is_dropped = best.problem.noise.outlier > 0.5
    if not isinstance(best.problem.noise, CalibrationPoints) or best.is_rough:
        return False
    return bool((noise.variance[is_dropped] > priors.LOUD_SIGMAS**2 * median(noise.variance)).all())


def _despiked(white: Account) -> Tangent | None:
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


def _overlooked_beats(best: Account) -> list[Account]:
    """Return beats that lost to one tone, if only because outliers have passed for loud noise."""
    if not best.tangent.is_wrecked:
        return []
    beats = [each for each in best.fits if any(part.sidebands for part in each.rivals.form.parts)]
    beats.sort(key=lambda each: -each.total)
    return [Account(best.problem, [each]) for each in beats[: priors.OVERLOOKED_BEATS]]


def _mended(best: Account) -> Account | None:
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
    return completed(_white(replace(sweep, y=y), best.problem.network)) if is_spike.any() else None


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
