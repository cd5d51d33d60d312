"""The rival accounts of a scan: a walk alone, levels with jumps between them, and curves."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter

from ..priors import EXCESS_SIGMAS, LEAST_VARIANCE, NEGLIGIBLE_NATS
from . import dips, levels, priors
from .expansion import Fitted, advanced, solved
from .fit import BLANK, Fit, Problem, reread
from .priors import GAIN, LOG_TIME, STRETCH
from .tuning import tuned, with_breaks

# In the first rounds the curves are still too far off to say which traces are odd.
_BLIND_ROUNDS = 1


def search(first: Fit, *, is_parameter: bool) -> list[Fitted]:
    """Return the accounts that have a chance, the best first."""
    tracked = first.problem.tracked
    plain = _afresh(first)
    if problem := _reweighted(plain.fit):
        first = replace(first, problem=problem, noise=plain.fit.noise)
        plain = _afresh(first)
    plain = _with_pedestal(_with_readout_breaks(_with_blanks(_with_drift(plain, first))), first)
    plain = _with_formula(plain, first)
    # Rivals keep its noise, since a change in that would outweigh what they differ in.
    rivals = [plain]

    def best() -> Fitted:
        return _better(*rivals)

    def improves(fit: Fit) -> bool:
        bar = best().score
        rivals.append(_settled(fit, to_beat=bar))
        return rivals[-1].score > bar + 1

    if proposal := levels.from_breaks(plain.fit):
        improves(proposal)
    if plain.fit.setting.walks[tracked] or len(rivals) > 1:
        for count in range(2, min(priors.MOST_CLUSTERS, len(first.channels) // 2) + 1):
            is_better = improves(levels.from_clusters(plain.fit, count))
            if not is_better and (count > 2 or best().fit.levels.size <= 2):
                break
        if not is_parameter and best().fit.setting.walks[tracked]:
            improves(levels.from_ends(plain))
        if is_parameter:
            rivals += _curves(plain)

    # Two searches that end in the same account must not count twice.
    ranked = sorted(rivals, key=lambda each: each.score)
    distinct = {(e.fit.levels.size, len(e.fit.dips), e.fit.degree): e for e in ranked}
    kept = [each for each in distinct.values() if each.score > ranked[-1].score - NEGLIGIBLE_NATS]
    kept = [each if each is plain else _settled(each.fit, is_thorough=True) for each in kept]
    return sorted(kept, key=lambda each: -each.score)


def _curves(plain: Fitted) -> Iterator[Fitted]:
    """Yield the accounts in which the tracked channel has dips, or a smooth course, or both."""
    bases, fit = [plain], plain.fit
    while fit.problem.tracked == LOG_TIME and len(bases) <= priors.MOST_DIPS:
        deeper = _settled(_with_dip(bases[-1].fit), to_beat=bases[-1].score)
        is_local = all(dips.is_local(each, fit.problem.stack.places) for each in deeper.fit.dips)
        if deeper.score <= bases[-1].score or not is_local:
            break
        bases.append(deeper)
    yield from bases[1:]
    for base in {len(each.fit.dips): each for each in (plain, bases[-1])}.values():
        setting, scores = base.fit.setting.having(fit.problem.tracked, None), [base.score]
        for degree in (each for each in priors.DEGREES if 2 * each < len(fit.channels)):
            tried = _settled(replace(base.fit, setting=setting, degree=degree), to_beat=max(scores))
            yield tried
            scores.append(tried.score)
            # An even curve gains nothing from an odd degree.
            if len(scores) > 3 and max(scores[-2:]) < max(scores[1:-2]):
                break


def _settled(
    fit: Fit,
    *,
    is_thorough: bool = False,
    learns_noise: bool = False,
    to_beat: float = -math.inf,
    shapes: range = priors.SHAPES,
) -> Fitted:
    """Fit the Gaussian and the readings in turn. Only `is_thorough` wakes a steady channel."""
    tracked, every = fit.problem.tracked, range(fit.channels.shape[1])
    previous = -math.inf
    for number in range(priors.MOST_ROUNDS):
        fitted = solved(fit, every if is_thorough else {tracked, *fit.setting.moving}, shapes)
        # From afar a simpler shape looks better than it is, so none is taken back.
        if number > _BLIND_ROUNDS and fitted.fit.setting.shape > fit.setting.shape:
            shapes = range(fitted.fit.setting.shape, shapes.stop)
        fit = advanced(fitted)
        if learns_noise:
            fit = replace(fit, noise=fitted.expansion.noise(fitted.solution))
        fit = levels.merged(fit, fitted)
        change = abs(fitted.score - previous)
        is_hopeless = fitted.score + priors.HOPE * change < to_beat - NEGLIGIBLE_NATS
        is_same = fit.levels.size == fitted.fit.levels.size and number > _BLIND_ROUNDS
        if is_same and (change < priors.SETTLED_NATS or is_hopeless):
            break
        previous = fitted.score
        if number >= _BLIND_ROUNDS or not learns_noise:
            fit = reread(fit)
    return fitted


def _afresh(fit: Fit, to_beat: float = -math.inf, shapes: range = priors.SHAPES) -> Fitted:
    """Fit with everything open, the size of the noise too."""
    return _settled(fit, is_thorough=True, learns_noise=True, to_beat=to_beat, shapes=shapes)


def _better(*rivals: Fitted) -> Fitted:
    return max(rivals, key=lambda each: each.score)


def _reweighted(fit: Fit) -> Problem | None:
    """Give less weight to a stretch of a raw signal that is much noisier, if there is one."""
    stack = fit.problem.stack
    if stack.is_counted or len(stack) < priors.NOISE_TRACES:
        return None
    squares = (stack.weights * (stack.values - fit.curves) ** 2).sum(1) / stack.counts
    local = median_filter(squares, priors.NOISE_TRACES, mode="mirror") + LEAST_VARIANCE
    factors = local / np.median(local)
    chance = math.exp(EXCESS_SIGMAS * math.sqrt(1 / np.median(stack.counts)))
    if np.abs(np.log(factors)).max() < math.log(max(priors.NOISE_CHANGE, chance)):
        return None
    return replace(fit.problem, stack=replace(stack, weights=stack.weights / factors[:, None]))


def _with_formula(fitted: Fitted, first: Fit) -> Fitted:
    """Start again without free moves, which can end up mimicking a formula of another time."""
    if fitted.fit.setting.shape in priors.FORMULAS:
        return fitted
    return _better(fitted, _afresh(_restarted(fitted.fit, first), fitted.score, priors.FORMULAS))


def _with_pedestal(fitted: Fitted, first: Fit) -> Fitted:
    """Let the end level follow a gain that clearly moves. Nothing says that it should stay."""
    solution = fitted.solution
    if not solution.setting.walks[GAIN]:
        return fitted
    index = solution.setting.moving.index(GAIN)
    doubt = solution.band.covariances[0][:, index, index].mean()
    if solution.walks[:, GAIN].var() < priors.CLEAR_WALK * doubt:
        return fitted
    start = _restarted(fitted.fit, first)
    tried = _afresh(replace(start, setting=start.setting._replace(has_pedestal=True)))
    return tried if tried.score > fitted.score - priors.PEDESTAL_COST else fitted


def _restarted(fit: Fit, first: Fit) -> Fit:
    """Go back to the survey's exponentials, with what has been learned of the noise and walks."""
    is_blank = fit.chances[:, BLANK, None] > 0.5
    channels = np.where(is_blank, fit.channels, first.channels)
    channels[:, STRETCH] = 0
    return replace(fit, channels=channels, moves=first.moves, setting=fit.setting._replace(shape=0))


def _with_blanks(fitted: Fitted) -> Fitted:
    """Try whether the faintest traces are blank, so that the gain need not follow them."""
    fit, gains = fitted.fit, np.abs(fitted.fit.channels[:, GAIN])
    is_faint = gains < priors.FAINT_GAIN * np.quantile(gains, 0.9)
    if not is_faint.any():
        return fitted
    channels = fit.channels.copy()
    channels[is_faint] = np.median(channels[~is_faint], axis=0)
    chances = np.where(is_faint[:, None], [0.0, 0.0, 1.0], fit.chances)
    start = reread(replace(fit, channels=channels, chances=chances))
    return _better(fitted, _afresh(start, fitted.score))


def _with_drift(fitted: Fitted, first: Fit) -> Fitted:
    """Try a readout that moves within each sweep, or it would pass for a qubit that scatters."""
    fit = fitted.fit
    if not fit.setting.moving and fit.noise.dispersion == 1:
        return fitted
    faint = fit.noise._replace(drift=priors.DRIFT_SIZES[0])
    starts = (replace(fit, noise=faint._replace(tilt=each)) for each in priors.FIRST_DRIFT_TILTS)
    start = _better(*(solved(each, fit.setting.moving, priors.SHAPES) for each in starts))
    # A shape that is new in every sweep may already have taken up the drift.
    stretch = fit.setting.walks[STRETCH]
    if start.score < fitted.score and not (stretch and stretch.is_quick(fit.problem.stack.gaps)):
        return fitted
    best = _afresh(replace(first, noise=start.fit.noise))
    sizes, tilts, colours = priors.DRIFT_SIZES, priors.DRIFT_TILTS, priors.DRIFT_COLOURS
    for name, values in (("drift", sizes), ("tilt", tilts), ("colour", colours), ("drift", sizes)):
        best = _climbed_noise(best, name, values)
    return _better(fitted, best)


def _climbed_noise(best: Fitted, name: str, values: tuple[float, ...]) -> Fitted:
    """Step one property of the noise up or down its values, for as long as the evidence rises."""
    start, at = best, values.index(getattr(best.fit.noise, name))
    for onward in (values[at + 1 :], values[:at][::-1]):
        for value in onward if best is start else ():
            noise = best.fit.noise._replace(**{name: value})
            tried = _afresh(replace(best.fit, noise=noise), best.score)
            if tried.score <= best.score:
                break
            best = tried
    return best


def _with_readout_breaks(fitted: Fitted) -> Fitted:
    """Let the other channels jump, or a smoothed step in one would leak into the tracked one."""
    system, setting = fitted.solution.system, fitted.fit.setting
    for channel in set(setting.moving) - {system.tracked}:
        setting = max(setting, with_breaks(system, setting, channel), key=system.score)
    if setting == fitted.fit.setting:
        return fitted
    setting = tuned(system, setting, range(system.channels), priors.SHAPES)
    return _afresh(replace(fitted.fit, setting=setting))


def _with_dip(fit: Fit) -> Fit:
    places, channels = fit.problem.stack.places, fit.likeliest
    dip = dips.deepest(fit.path - dips.profile(fit.dips, places)[0], places)
    chances = fit.chances * [0, 0, 1]
    chances[:, 0] = 1 - chances.sum(1)
    setting = fit.setting.having(LOG_TIME, None)
    return replace(
        fit, channels=channels, dips=np.vstack([fit.dips, dip]), chances=chances, setting=setting
    )
