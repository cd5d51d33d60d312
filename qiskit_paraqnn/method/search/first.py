"""The first rivals: no signal, one decay and one tone, wherever the scans find them."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .. import priors
from ..rivals import Parameter, Rivals
from . import forms
from .account import Account
from .fitting import Fit, fit
from .scans import Carrier
from .shapes import in_every_shape


class Located(NamedTuple):
    """What scans of the values find: a decay, and fitted fringes. Either may be out of the race."""

    decay: Carrier | None
    fringes: Rivals | None
    fit: Fit | None
    has_slow_fringes: bool
    is_faint: bool


def locate(account: Account) -> Located:
    problem, sweep = account.problem, account.problem.sweep
    _, decaying, ringing = priors.SIGNAL_ODDS[sweep.trace.kind]
    expects_fringes = ringing > decaying / 2
    stretch = account.stretch(problem.target)
    decay, curve = stretch.best_decay()
    left = (stretch.y - curve) * problem.root
    # Where a decay is expected and leaves no structure, fringes are not worth a scan.
    is_plain = left[1:] @ left[:-1] < 2 * np.mean(left**2) * math.sqrt(left.size)
    is_settled = not expects_fringes and is_plain and decay.gain > stretch.total / 2
    # A sweep that skips periods has many peaks of nearly one height, which only a fit can rank.
    peaks = priors.ALIASES if sweep.tick and not sweep.drive(0) else priors.UNEVEN_ALIASES
    tones = [] if is_settled else stretch.best_tones(peaks)
    bar = stretch.significance(max(each.gain for each in (decay, *tones)))

    def is_near(carrier: Carrier) -> bool:
        return stretch.significance(carrier.gain) > min(bar - 2 * priors.RULED_OUT, bar / 2)

    def is_fast(tone: Carrier) -> bool:
        return (
            bool(sweep.drive(0))
            or visible_angle(tone.frequency, tone.time, 1) > priors.SLOWEST_TONE
        )

    fringes, fitted, is_peak_slow = None, None, bool(tones) and not is_fast(tones[0])
    if fast := [each for each in tones if is_near(each) and is_fast(each)]:
        rivals = forms.with_part(forms.level().times(math.log(ringing)), sweep, fast)
        found = (fitted := fit(rivals, problem)).best(priors.ALIASES, priors.RULED_OUT)
        # On uneven times a peak of the scan can be several cells off, so the cell follows the fit.
        place = found.form.parts[0].frequency or 0
        found = found.with_prior(place, Parameter(found.values[:, place], found.widths[:, place]))
        fringes = distinct(found, place, 1 / 2)
    has_decay = is_near(decay) or is_peak_slow or not fast
    return Located(
        decay if has_decay else None,
        fringes,
        fitted,
        expects_fringes or (is_peak_slow and tones[0].gain > decay.gain),
        bar < priors.PLAIN_SIGNAL * stretch.x.size or stretch.x.size < priors.FEW_POINTS,
    )


def first_rivals(account: Account, located: Located) -> None:
    """Weigh no signal, a decay and fringes, each in all of the network's shapes."""
    sweep = account.problem.sweep
    nothing, decaying, ringing = np.log(priors.SIGNAL_ODDS[sweep.trace.kind])
    if located.fringes:
        spread(account, located.fringes)
    if located.decay:
        plain = forms.with_part(forms.level().times(decaying), sweep, [located.decay])
        decays = account.add(in_every_shape(plain, account.problem), solve_sizes=False)
        is_open = decays.total > account.total - 2 * priors.RULED_OUT
        is_open = is_open or is_slow(account.leader.best())
        is_expected = ringing > decaying - 1
        is_likely = located.has_slow_fringes and (is_expected or account.is_rough)
        # A decay that overshoots its end level needs a large drift, or else a slow fringe.
        if is_open and not sweep.drive(0) and (is_likely or _needs_large_drift(account)):
            duration = max(forms.signal_duration(decays.best()), priors.SLOWEST_TONE * sweep.step)
            _slow_fringes(account, min(duration, 1), ringing, is_likely=is_likely)
    if located.is_faint and (account.is_rough or account.contrast < priors.FAINT_SIGMAS):
        account.add(forms.level().times(nothing))


def spread(account: Account, rivals: Rivals, *, is_new: bool = True) -> None:
    """Weigh rivals in every shape and, if they nearly do, as starting at an extremum."""
    main = rivals.form.parts[0]
    shaped = in_every_shape(forms.from_any_phase(rivals), account.problem)
    if main.sine is not None and not main.segment and not account.problem.sweep.origin:
        tilt = np.abs(shaped.values[:, main.sine]) / (np.abs(shaped.values[:, main.cosine]) + 1e-30)
        shaped = shaped.joined(forms.from_extremum(shaped.take(np.flatnonzero(tilt < 1))))
    if not is_new:
        is_same = (shaped.shapes == rivals.shapes[0]) & (shaped.widths == rivals.widths[0]).all(1)
        shaped = shaped.take(np.flatnonzero(~is_same))
    account.add(shaped, solve_sizes=False)


def visible_angle(frequency: float, time: float, length: float) -> float:
    """Return through how many radians a tone turns while it can be seen."""
    return abs(frequency) * min(length, priors.VISIBLE_TIMES * time)


def is_slow(rival: Rivals, periods: float = 2) -> bool:
    """Whether about so many periods, or fewer, can be seen."""
    frequency = rival.form.parts[0].frequency
    angle = 0 if frequency is None else rival.values[0, frequency] * forms.signal_duration(rival)
    return abs(angle) < periods * priors.SLOWEST_TONE


def distinct(rivals: Rivals, index: int, share: float) -> Rivals:
    """Drop rivals whose parameter has come within a share of its cell of an earlier one's."""
    found, cell = rivals.values[:, index], rivals.widths[:, index]
    is_repeat = np.tril(np.abs(found[:, None] - found) < share * cell, -1).any(1)
    return rivals.take(np.flatnonzero(~is_repeat))


def _needs_large_drift(account: Account) -> bool:
    return bool(account.leader.best().shapes[0]) and account.tangent.drift_gain > priors.HINT


def _slow_fringes(account: Account, duration: float, log_odds: float, *, is_likely: bool) -> None:
    """Tile the frequencies at which part of a fringe can pass for a decay, and the reverse."""
    problem, sweep = account.problem, account.problem.sweep
    cell = priors.SLOW_CELL / duration
    frequencies = cell * (np.arange(priors.SLOW_CELLS) + 0.5)
    if sweep.is_signed:
        frequencies = np.append(frequencies, -frequencies)
    carriers = [Carrier(0, duration / 2, each) for each in frequencies]
    rivals = forms.with_part(
        forms.level().times(log_odds), sweep, carriers, 0, cell / forms.ROOT_TAU
    )
    pinned = rivals if sweep.origin else forms.from_extremum(rivals)
    account.add(forms.unmoved_shapes(pinned, problem.network) if is_likely else pinned)
    if is_likely and not sweep.origin:
        account.add(rivals)
