"""What to add to the leader. Some things are always weighed, others on a hint."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from .. import priors
from ..network.channels import DRIFT_RMS, IS_RATE_WALK, PHASE_MODES
from ..rivals import Parameter, Rivals
from ..truth import phase_modes, tones_of
from . import forms
from .account import Account
from .first import is_slow, visible_angle
from .fitting import promised_gain, promising
from .scans import Carrier


def further_rivals(account: Account) -> Iterator[Rivals]:
    """Yield the leader with one thing added."""
    leader, network = account.leader, account.problem.network
    best, form = leader.best(), leader.rivals.form
    main, is_rough = form.parts[0], account.is_rough
    plain = best if not best.shapes[0] else best.joined(forms.as_exponential(best))
    is_free = len(main.shape) > priors.FREE_MODES
    if _may_hold_more(account):
        yield from _from_the_residual(account, plain)
    if main.frequency is not None:
        duration = forms.signal_duration(best)
        if not form.fold:
            yield from _simpler_chord(account, best)
        if is_rough and len(form.parts) == 1 and not form.fold:
            yield from _chords(account, best)
        # A drive hides the splittings that would make a slow beat likely without any sign.
        may_beat = is_rough or account.problem.sweep.trace.kind != "rabi"
        fewest = priors.FEWEST_BEATING_PERIODS if duration >= 1 else 1
        may_beat = may_beat and not is_slow(best, fewest)
        if may_beat and not main.sidebands and not main.wander and not is_free:
            # A bend can hide a beat under any shape. An exponential leaves little room.
            beats = promising(_slow_beats(account, best, duration), account.problem)
            yield forms.unmoved_shapes(beats, network) if best.shapes[0] else beats
        if not is_slow(best):
            if not main.wander and (is_rough or not main.sidebands):
                wandering = forms.with_wander(plain, network)
                is_open = is_rough or account.problem.sweep.is_raw
                if is_open or promised_gain(wandering, account.problem) > priors.WANDER_HINT:
                    yield wandering
            if not main.wander and is_rough:
                yield forms.with_wander(plain, network, priors.STRONG_WANDER[0]).times(
                    math.log(priors.STRONG_WANDER[1])
                )
            if not main.wander and not main.sidebands and is_rough:
                yield from _strong_chirps(account, best)
    elif len(form.parts) == 1 and not is_free and (is_rough or _may_slow_down(account)):
        yield forms.with_faster_decay(forms.as_exponential(best), account.problem.sweep)
    if is_rough and not is_free and not main.sidebands:
        yield forms.with_free_envelope(best)


def _slow_beats(account: Account, rivals: Rivals, duration: float) -> Rivals:
    """Tile the splittings at which two tones pass for one that decays faster."""
    main = rivals.form.parts[0]
    assert main.frequency is not None
    assert main.sine is not None
    cell = priors.BEAT_CELL / duration
    offsets = cell * (np.arange(priors.BEAT_CELLS) + 0.5)
    share = Parameter(1.0, priors.EVEN_SHARE_WIDTH)
    rivals = forms.with_sideband(rivals, account.problem, offsets, cell / 2.5, share)
    offsets = rivals.values[:, -1]
    # The tones lie on either side of the one that was seen, and outlast it.
    lower = rivals.values[:, main.frequency] - offsets / 2
    width = np.maximum(rivals.widths[:, main.frequency], offsets / 2)
    rivals = rivals.times(np.log(width / rivals.widths[:, main.frequency]))
    rivals = rivals.with_prior(main.frequency, Parameter(lower, width))
    rivals.values[:, [main.cosine, main.sine]] /= 2
    longer = rivals.values[:, main.log_time] + np.minimum(offsets * duration / 15, 0.8)
    return rivals.started_at(main.log_time, longer)


def _may_hold_more(account: Account) -> bool:
    """Whether the residual of counts is large enough for a further part to pay for itself."""
    problem = account.problem
    if problem.sweep.is_raw or problem.noise.excess:
        return True
    points, misfit = problem.root.size, account.residual() ** 2 @ problem.root**2
    return bool(misfit > 3 * priors.HINT + points - 3 * math.sqrt(2 * points))


def _from_the_residual(account: Account, plain: Rivals) -> Iterator[Rivals]:
    """Yield rivals with a tone or a decay that stands out of the residual of some segment."""
    sweep = account.problem.sweep
    form, best = plain.form, plain.take([0])
    main, residual = form.parts[0], account.residual()
    tones = sum(part.is_tone + len(part.sidebands) for part in form.parts)
    for segment in range(len(form.switches) + 1):
        stretch = account.stretch(residual, segment, form.limits(best.values[0], segment))
        is_beside = main.frequency is not None and main.segment == segment
        times = [forms.signal_duration(best) / 2, stretch.length] if is_beside else None
        # A drift that has absorbed a tone overstates the noise there, so a large share counts too.
        peaks = [
            each
            for each in stretch.best_tones(priors.ALIASES, times)
            if each.gain
            > min(
                priors.HINT * _noise_at(account, each.frequency),
                max(stretch.total / 3, 2 * priors.HINT),
            )
            and visible_angle(each.frequency, each.time, stretch.length) > priors.SLOWEST_TONE
        ]
        if peaks and tones < priors.MOST_TONES:
            if is_beside:
                offsets = np.array([p.frequency for p in peaks]) - best.values[0, main.frequency]
                share = Parameter(*priors.SIDEBAND_SHARE, start=0.3)
                width = priors.FREQUENCY_CELL / times[0] if times else 0
                beats = forms.with_sideband(plain, account.problem, offsets, width, share)
                yield beats.times(-math.log(2))
            if len(form.parts) < len(form.switches) + priors.MOST_PARTS:
                extra = forms.with_part(plain, sweep, peaks[:1], segment)
                yield extra.times(math.log(priors.EXTRA_PART))
        has_decay = any(p.segment == segment and not p.is_tone for p in form.parts)
        if not has_decay and (decay := stretch.best_decay()[0]).gain > priors.HINT:
            extra = forms.with_part(plain, sweep, [decay], segment)
            yield extra.times(math.log(priors.EXTRA_PART))


def _noise_at(account: Account, frequency: float) -> float:
    """Return how much louder the noise is at a frequency than the weights say."""
    problem, drift = account.problem, account.drift
    variance = float(account.leader.variances[drift].min())
    if not drift or IS_RATE_WALK[drift]:
        return variance
    if problem.sweep.is_shuffled:
        return variance * (1 + DRIFT_RMS[drift] ** 2)
    sizes = problem.network.drifts(problem.sweep.y.size)[drift, : problem.drifts.modes.shape[-1]]
    mode = int(abs(frequency) / math.pi)
    return variance * (1 + problem.root.size * sizes[mode : mode + 1].sum() ** 2 / 2)


def _strong_chirps(account: Account, best: Rivals) -> Iterator[Rivals]:
    """Yield the tone with free phase modes, from where it is and from the best steady sweep."""
    problem, main = account.problem, best.form.parts[0]
    assert main.frequency is not None
    best = forms.from_any_phase(forms.as_exponential(best))
    limits = best.form.limits(best.values[0], main.segment)
    stretch = account.stretch(problem.target, main.segment, limits)
    sweeps = priors.STRONGEST_CHIRP * np.linspace(-1, 1, priors.SCANNED_CHIRPS)
    if stretch.x.size * sweeps.size > priors.MOST_NUMBERS:
        return
    share = stretch.x / stretch.length
    bends = np.outer(sweeps, share * (1 - share))
    gains = stretch.gains(np.exp(-1.5 * share - 1j * bends))
    row, peak = np.unravel_index(gains.argmax(), gains.shape)
    lasting = best.started_at(main.log_time, math.log(stretch.length / 1.5))
    cell = best.widths[0, main.frequency]
    width = max(abs(sweeps[row]) / 4, priors.FREE_PHASE_WIDTH)
    swept = forms.with_wander(lasting.joined(lasting), problem.network, 1.0, width)
    modes = phase_modes(problem.network.phase_table[PHASE_MODES:], share)
    free = slice(swept.size - priors.FREE_MODES, None)
    swept.values[1, free] = np.linalg.lstsq(modes.T, bends[row])[0]
    frequencies = [best.values[0, main.frequency], stretch.frequencies[peak]]
    yield swept.with_prior(main.frequency, Parameter(frequencies, cell))


def _chords(account: Account, best: Rivals) -> Iterator[Rivals]:
    """Yield several lasting tones at once. One at a time, they pass for a single short one."""
    known = 1 + len(best.form.parts[0].sidebands)
    if best.form.switches or known > 2:
        return
    stretch = account.stretch(account.problem.target)
    for time, frequencies, sizes in stretch.best_chords(account.residual() ** 2 @ stretch.weights):
        if frequencies.size > known:
            yield _chord(account, time, frequencies, (sizes[1:] / sizes[0]).real)


def _simpler_chord(account: Account, best: Rivals) -> Iterator[Rivals]:
    """Yield the same tones under one envelope, or less the weakest if they have one already."""
    parts, values = [part for part in best.form.parts if part.is_tone], best.values
    frequencies, sizes = (each[:, 0] for each in tones_of(parts, values))
    order = np.argsort(-np.abs(sizes), kind="stable")[: sizes.size - (len(parts) == 1)]
    if order.size > 1 and len(parts) == len(best.form.parts) and not best.form.switches:
        time = min(math.exp(max(values[0, part.log_time] for part in parts)), 2)
        yield _chord(account, time, frequencies[order], sizes[order[1:]] / sizes[order[0]])


def _chord(account: Account, time: float, frequencies: np.ndarray, shares: np.ndarray) -> Rivals:
    sweep = account.problem.sweep
    level = forms.level().times(math.log(priors.SIGNAL_ODDS[sweep.trace.kind][2]))
    rivals = forms.with_part(level, sweep, [Carrier(0, time, frequencies[0])])
    for offset, share in zip(frequencies[1:] - frequencies[0], shares, strict=True):
        prior, width = (
            Parameter(*priors.SIDEBAND_SHARE, share),
            priors.FREQUENCY_CELL / min(time, 1),
        )
        rivals = forms.with_sideband(rivals, account.problem, offset, width, prior)
    return rivals if sweep.origin else rivals.joined(forms.from_extremum(rivals))


def _may_slow_down(account: Account) -> bool:
    """Whether the likeliest shape has a long tail, or a fast start would have been missed."""
    best, problem = account.leader.best(), account.problem
    start = problem.sweep.distinct[0] / math.exp(best.values[0, best.form.parts[0].log_time])
    return bool(problem.network.slows_down[best.shapes[0]] or start > priors.LATE_START)
