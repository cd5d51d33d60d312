"""Rivals in which the readout gives the magnitude of an IQ signal, and not a projection of it."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from .. import priors
from ..rivals import Parameter, Rivals
from ..truth import LEVEL, Fold
from . import forms
from .account import Account
from .scans import Carrier


def folded_rivals(account: Account) -> Iterator[Rivals]:
    sweep, best = account.problem.sweep, account.leader.best()
    if not sweep.is_raw or not best.form.parts or best.form.switches or best.form.fold:
        return
    is_positive = bool((sweep.trace.values >= 0).all())
    is_named = sweep.trace.magnitude and is_positive
    main, is_single = best.form.parts[0], len(best.form.parts) == 1
    if is_single and is_named:
        yield _bent(account)
    if is_single and is_positive and not main.is_tone and sweep.trace.kind != "t1":
        yield from _rectified(account, forms.as_exponential(best).joined(best))
    expects_decay = sweep.trace.kind in ("t1", "hahn")
    is_odd = not is_single or main.sidebands or main.wander or (expects_decay and main.is_tone)
    if is_odd or account.is_rough or len(main.shape) > priors.FREE_MODES:
        for sign in [math.copysign(1, sweep.gain)] if is_named else [1.0, -1.0]:
            yield from _through_the_origin(account, best, sign, is_named)


def _zero(account: Account) -> tuple[float, float]:
    """Return where a value of zero lies, and which way larger values go."""
    sweep = account.problem.sweep
    return -sweep.level / sweep.gain, math.copysign(1, sweep.gain)


def _folded(rivals: Rivals, origin: Parameter, floor: Parameter, sign: float) -> Rivals:
    return rivals.extended(origin, floor).with_form(fold=Fold(rivals.size, rivals.size + 1, sign))


def _bent(account: Account) -> Rivals:
    """The line between the two states passes the origin at a distance, which bends the curve."""
    (zero, sign), best = _zero(account), account.leader.best(priors.BENT_RIVALS)
    if best.shapes.all():
        best = best.joined(forms.as_exponential(best.take([0])))
    main = best.form.parts[0]
    rivals, which = best.crossed(len(priors.FOLD_SHARES))
    level, size = sign * (rivals.values[:, LEVEL] - zero), sign * rivals.values[:, main.cosine]
    nearest = max(float((sign * (account.tangent.truth - zero)).min()), 1e-6)
    floor = nearest * np.array(priors.FOLD_SHARES)[which]

    def along(distance: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(distance**2 - floor**2, 1e-12))

    stretch = (along(level + size) - along(level)) / np.where(size, size, 1)
    rivals = rivals.with_prior(LEVEL, Parameter(along(level), priors.LEVEL_WIDTH * np.abs(stretch)))
    for index in best.form.linear[1:]:
        width, start = rivals.widths[:, index], sign * rivals.values[:, index]
        rivals = rivals.with_prior(index, Parameter(0.0, width * np.abs(stretch), start * stretch))
    rivals = _folded(rivals, Parameter(zero, 0.0), Parameter(floor, (nearest - floor) / 4), sign)
    return rivals.times(math.log(priors.NAMED_FOLD / len(priors.FOLD_SHARES)))


def _rectified(account: Account, rivals: Rivals) -> Iterator[Rivals]:
    """The length of a vector that decays to zero ends on a floor, which its own noise sets."""
    (zero, sign), main = _zero(account), rivals.form.parts[0]
    noise = float(np.std(account.tangent.residual))
    end = sign * (rivals.values[0, LEVEL] - zero)
    mean, width = priors.RECTIFIED_FLOOR
    if end < (mean + 3 * width) * noise:
        start = end + sign * rivals.values[:, main.cosine]
        rivals = rivals.with_prior(LEVEL, Parameter(0.0, 0.0)).started_at(main.cosine, start)
        floor = Parameter(mean * noise, width * noise)
        odds = priors.NAMED_FOLD if account.problem.sweep.trace.magnitude else priors.UNNAMED_FOLD
        rivals = _folded(rivals, Parameter(zero, 0.0), floor, sign).times(math.log(odds))
        yield rivals.take([0]) if not rivals.shapes[1] else rivals


def _through_the_origin(
    account: Account, best: Rivals, sign: float, is_named: bool
) -> Iterator[Rivals]:
    """The two states lie on opposite sides of the origin, so the curve folds back on itself."""
    sweep, main = account.problem.sweep, best.form.parts[0]
    _, decaying, ringing = np.log(priors.SIGNAL_ODDS[sweep.trace.kind])
    height = sign * account.problem.target
    least, reach = float(height.min()), float(np.ptp(height))
    origin = sign * _zero(account)[0] if is_named else least - reach / 4
    floor = max(least - origin, reach / 100)
    along = np.sqrt(np.maximum((height - origin) ** 2 - floor**2, 0))
    odds = math.log(priors.NAMED_FOLD / 4 if is_named else priors.UNNAMED_FOLD / 2)
    fold = (
        Parameter(sign * origin, 0.0 if is_named else priors.RAW_RANGE),
        Parameter(0.0, max(floor, priors.RAW_RANGE), floor),
        sign,
    )
    turn = float(account.problem.points.x[height.argmin()])
    if 0 < turn < 1 and along[0] * along[-1] > 0:
        time = turn / math.log1p(along[0] / along[-1])
        rivals = forms.with_part(forms.level(), sweep, [Carrier(0, time)])
        rivals = rivals.with_prior(LEVEL, Parameter(0.0, priors.LEVEL_WIDTH, -along[-1]))
        rivals = rivals.started_at(rivals.form.parts[0].cosine, along[0] + along[-1])
        yield _folded(rivals, *fold).times(odds + decaying)
    if main.frequency is None or sweep.drive(0):
        return
    seen = best.values[0, main.frequency] + np.append(
        0, best.values[0, [s.offset for s in main.sidebands]]
    )
    # A fit that ignores the fold makes the fringes die too soon.
    time = min(max(math.exp(best.values[0, main.log_time]), priors.USUAL_TIME), 1)
    candidates = {abs(seen[0]), abs(seen[0]) / 2, np.abs(seen).min()}
    rivals = forms.with_part(
        forms.level(), sweep, [Carrier(0, time, f) for f in sorted(candidates)]
    )
    centres = np.array([-0.3, -0.08, 0.08, 0.3]) * along.max()
    rivals, which = forms.from_extremum(rivals).crossed(centres.size)
    rivals = rivals.with_prior(LEVEL, Parameter(0.0, priors.LEVEL_WIDTH, centres[which]))
    rivals = rivals.started_at(rivals.form.parts[0].cosine, along.max() - np.abs(centres[which]))
    yield _folded(rivals, *fold).times(odds + ringing - math.log(2))
