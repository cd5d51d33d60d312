"""How one account grows: first rivals, additions to the leader, and noise that follows it."""

from __future__ import annotations

import math

import numpy as np

from .. import priors
from ..median import median
from ..noise import White
from ..problem import Problem
from ..truth import Form
from . import first, moves, switches
from .account import Account
from .folds import folded_rivals


def started(problem: Problem, located: first.Located | None = None) -> Account:
    account = Account(problem)
    if problem.sweep.switches:
        switches.programmed(account)
    else:
        first.first_rivals(account, located or first.locate(account))
    return account


def completed(account: Account) -> Account:
    return _settled(_grown(account, account.forms, set()))


def with_switches(account: Account) -> Account:
    if account.has_tried_switches or account.problem.sweep.trace.schedule:
        return account
    known, account.has_tried_switches = account.forms, True
    switches.blind(account)
    if account.leader.rivals.form in known:
        return account
    return _settled(_grown(account, {form for form in account.forms if not form.jumps}, known))


def may_hide_a_switch(account: Account) -> bool:
    """Whether an account is poor, or good only by means of parts or noise that could hide much."""
    form, points = account.leader.rivals.form, account.problem.sweep.y.size
    is_pliant = len(form.parts) > 2 or any(
        max(len(part.shape), len(part.wander)) > priors.FREE_MODES
        or len(part.sidebands) + 2 * bool(part.wander) + 2 * (len(form.parts) - 1) > 2
        for part in form.parts
    )
    is_loud = account.problem.noise.feature is priors.Feature.BURSTS and account.is_rough
    roughness = account.tangent.roughness / math.sqrt(max(points / 100, 1))
    return not form.fold and (is_pliant or is_loud or roughness > priors.SWITCH_NATS)


def _grown(account: Account, spread: set[Form], visited: set[Form]) -> Account:
    """Try what may be added to the leader, for as long as that changes the leader."""
    most = len(visited) + priors.MOST_TONES + priors.MOST_PARTS
    while (form := account.leader.rivals.form).parts and form not in visited:
        if form not in spread:
            spread.add(form)
            first.spread(account, account.leader.best(), is_new=False)
        elif len(visited) == most:
            break
        else:
            visited.add(form)
            for rivals in [*moves.further_rivals(account), *folded_rivals(account)]:
                account.add(rivals)
    return account


def _settled(account: Account) -> Account:
    """Bring the noise and the truth up to date with each other."""
    for _ in range(priors.NOISE_ROUNDS):
        earlier, old, tangent = account, account.problem, account.tangent
        noise = old.noise.refined(tangent)
        drift = account.drift if tangent.drift_gain > priors.ROUGH_NATS else 0
        is_same_noise = noise.resembles(old.noise) and old.noise.holds_at(tangent)
        if is_same_noise and (old.drift or not drift) and _is_same_walk(account):
            break
        problem = Problem.of(old.sweep, old.network, noise, tangent, old.block, drift)
        # Once the noise is far better understood, what was tried before deserves another look.
        is_clearer = median(noise.variance / old.noise.variance) < 0.5
        account = (
            Account(problem) if isinstance(noise, White) or not is_clearer else started(problem)
        )
        for each in [each for each in earlier.fits if each.rivals.form not in account.forms]:
            rows = each.scores >= min(earlier.total - priors.RULED_OUT, each.scores.max())
            account.add(each.rivals.take(np.flatnonzero(rows)), solve_sizes=False)
        known = earlier.forms | account.forms
        account = _grown(account, known, set() if is_clearer else set(known))
        account.losses[:0], account.has_tried_switches = earlier.losses, earlier.has_tried_switches
        if abs(account.total - earlier.total) < priors.SETTLED_NATS:
            break
    return account


def _is_same_walk(account: Account) -> bool:
    """Whether a walking rate was weighed against about the right curve."""
    problem = account.problem
    if problem.block > 1:
        return True
    used = np.sqrt((problem.drifts.modes[1] ** 2).mean(1))
    right = np.abs(account.tangent.sensitivity) * problem.root
    return bool(np.sum((used - right) ** 2) <= np.sum(right**2) / 3 + 1)
