"""The search for every explanation of a trace that has weight."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .. import priors
from ..median import median
from ..network.network import Network
from ..noise import LOUD, PROPOSED, CalibrationPoints, Noise, Outliers, Tangent, Telegraph
from ..problem import Problem
from ..rivals import Rivals
from ..sweep import Sweep
from . import spikes
from .account import Account
from .growth import completed, may_hide_a_switch, started, with_switches
from .opening import white_account


def search(sweep: Sweep, network: Network) -> list[Account]:
    """Return an account for each reading of the noise, that of white noise and drift first."""
    accounts = [white := white_account(sweep, network)]
    # Wild points would send the search after every part that can chase them.
    is_spiky = white.tangent.without_drift.is_spiky
    _follow(accounts, early := LOUD if is_spiky else (CalibrationPoints,), white.tangent)
    if is_open := _best(accounts).total < white.total + priors.SWITCH_NATS:
        accounts[0] = white = completed(white)
        if sweep.trace.kind == "drive_decay_probe":
            accounts[0] = white = with_switches(white)
    if not is_spiky and is_open and (despiked := spikes.despiked(white)):
        _follow(accounts, [Outliers], despiked, margin=priors.HOPELESS)
    leading = _best(accounts) if is_spiky or not is_open else white
    _follow(accounts, [each for each in PROPOSED if each not in early], leading.tangent)
    signals = [each for each in white.fits if each.rivals.form.parts]
    if signals and white.is_rough and not _best(accounts).leader.rivals.form.parts:
        # A drift that passes for a telegraph is so large that it passes for a slow signal too.
        _follow(accounts, [Telegraph], Account(white.problem, signals).tangent)
    for beat in spikes.overlooked_beats(_best(accounts)):
        _follow(accounts, [Outliers], beat.tangent, priors.HOPELESS, beat.leader.best())
    if mended := spikes.mended(_best(accounts)):
        tangent = replace(mended.tangent, sweep=sweep)
        _follow(accounts, [Outliers], tangent, priors.HOPELESS, mended.leader.best())
    best = _best(accounts)
    if not may_hide_a_switch(best) and sweep.trace.kind != "drive_decay_probe":
        return accounts
    # Any noise can stand in for a switch, so the white account gets its chance as well.
    return [with_switches(a) if a is best or (a is white and is_open) else a for a in accounts]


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
    """Whether a reading drops the calibration points too, though those explain everything."""
    if not isinstance(best.problem.noise, CalibrationPoints) or best.is_rough:
        return False
    is_dropped = best.problem.noise.outlier > 0.5
    return bool((noise.variance[is_dropped] > priors.LOUD_SIGMAS**2 * median(noise.variance)).all())
