"""What the qubit and the readout did along a scan, in words."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from ...result import Finding
from ...units import format_quantity
from ..priors import CONVINCED
from . import priors
from .axis import Axis
from .curve import MOVES, PEDESTAL
from .dips import LOG_WIDTH, POSITION
from .estimates import Quantity, is_blank
from .fit import STRAY
from .jumps import Jump, Stretch, stretches
from .posterior import Posterior
from .priors import GAIN, LEVEL, STRETCH
from .walks import FOR_GOOD

_LISTED_LEVELS = 4


def findings(
    posterior: Posterior, quantities: Sequence[Quantity], jumps: Sequence[Jump], axis: Axis
) -> list[Finding]:
    """Return what happened to the tracked quantity, and then to the rest."""
    *others, tracked = quantities
    found = [*_jumping(posterior, tracked, jumps, axis), *_dips(posterior, tracked, axis)]
    walking = sum(w for w, _, setting in posterior.components if setting.walks[tracked.channel])
    still = sum(
        chance
        for chance, rival, setting in posterior.components
        if not (setting.walks[tracked.channel] or rival.fit.levels.size > 1 or len(rival.fit.dips))
        if not rival.fit.degree
    )
    fit = posterior.best.fit
    if fit.chances[:, STRAY].mean() > priors.MOST_STRAYS:
        still = 0.0
    curved = sum(w for w, rival, _ in posterior.components if rival.fit.degree)
    if _may_be_noise(posterior, tracked.channel):
        still = min(still, 0.5)
    elif max(curved, walking) > CONVINCED or (not found and still < 1 - priors.SURE):
        found.append(_wandering(posterior, tracked, axis, is_alone=not found))
    if not found:
        found.append(_steady(posterior, tracked, still))
    moving = [each for each in fit.setting.moving if not _may_be_noise(posterior, each)]
    found += [_wandering(posterior, each, axis) for each in others if each.channel in moving]
    if STRETCH in moving:
        low, high = np.exp(np.quantile(posterior.moments[0][:, STRETCH], [0, 1])).tolist()
        found.append(
            Finding(
                f"changing shape: the stretch exponent moves by a factor of {high / low:.2f}",
                factor=high / low,
            )
        )
    return [*found, *_readout(posterior, axis), *_noise(posterior)]


def _may_be_noise(posterior: Posterior, channel: int) -> bool:
    """Whether a channel only scatters, as little as a drift of another colour could make it."""
    fit = posterior.best.fit
    walk = fit.setting.walks[channel]
    if not fit.noise.drift or not walk or not walk.is_quick(fit.problem.stack.gaps):
        return False
    return bool(walk.size < priors.DRIFT_SCATTER * np.median(posterior.alone(channel)[1]))


def _steady(posterior: Posterior, quantity: Quantity, probability: float) -> Finding:
    middle = np.median(posterior.moments[0][:, quantity.channel])
    value = float(quantity.value(middle))
    error = quantity.error(middle, np.median(posterior.errors[:, quantity.channel]))
    stderr = float(quantity.slope(middle) * error)
    verb = "stays at" if probability > 0.5 else "shows no clear change from"
    return Finding(
        f"steady: {quantity.name} {verb} {format_quantity(value, quantity.unit, stderr)}",
        estimate=quantity.name,
        value=value,
        stderr=stderr,
        probability=probability,
    )


def _wandering(
    posterior: Posterior, quantity: Quantity, axis: Axis, *, is_alone: bool = False
) -> Finding:
    fit, channel, stack = posterior.best.fit, quantity.channel, quantity.stack
    walk, course = fit.setting.walks[channel], posterior.moments[0][:, channel]
    low, high = np.quantile(quantity.value(course), [0, 1]).tolist()
    extent = f"from {format_quantity(low, quantity.unit)} to {format_quantity(high, quantity.unit)}"
    details = {"estimate": quantity.name, "lowest": low, "highest": high}
    if not axis.is_history:
        return Finding(f"varying: {quantity.name} changes with {axis.name}, {extent}", **details)
    rms = float(quantity.slope(np.median(course)) * _rms(posterior, channel, is_alone=is_alone))
    size = format_quantity(float(f"{rms:.2g}"), quantity.unit)
    memory, pace = None, ""
    if walk and walk.memory < FOR_GOOD:
        memory = walk.length(stack.gaps) * stack.usual_gap
        pace = f" over about {axis.length(memory)}" if memory else " from one sweep to the next"
    return Finding(
        f"wandering: {quantity.name} moves by {size} rms{pace}{f', {extent}' if is_alone else ''}",
        **details,
        rms=rms,
        correlation_time=memory,
    )


def _rms(posterior: Posterior, channel: int, *, is_alone: bool = False) -> float:
    """Return the rms of a walk. Its smoothed course moves less than it does, by its error."""
    solution = posterior.best.solution
    course = posterior.moments[0] if is_alone else solution.walks
    unseen = 0.0
    if walk := solution.setting.walks[channel]:
        own = solution.setting.moving.index(channel)
        unseen = min(solution.band.covariances[0][:, own, own].mean(), walk.size**2)
    return math.sqrt(course[:, channel].var() + unseen)


def _jumping(
    posterior: Posterior, quantity: Quantity, jumps: Sequence[Jump], axis: Axis
) -> Iterator[Finding]:
    if not jumps:
        return
    fit, stack, name = posterior.best.fit, quantity.stack, quantity.name
    runs, values = stretches(posterior), quantity.value(fit.path)
    # Each trace stands for the time until the next, unless that is a pause.
    held = np.minimum(np.append(stack.gaps, 1.0), priors.PAUSE) * stack.usual_gap

    def written(value: float) -> str:
        return format_quantity(value, quantity.unit)

    visits: dict[int, list[Stretch]] = {}
    for run in runs:
        visits.setdefault(run.reading, []).append(run)
    traces = {key: np.concatenate([run.traces for run in own]) for key, own in visits.items()}
    home = max(traces, key=lambda key: traces[key].size)
    away = [
        np.concatenate([run.traces for run in group])
        for is_home, group in groupby(runs, lambda run: run.reading == home)
        if not is_home
    ]
    away = [each for each in away if _is_bounded(each, jumps, stack.positions)]
    is_rare = traces[home].size >= (1 - priors.DROPOUT_SHARE) * len(stack)
    recurring = [key for key in visits if key < fit.levels.size and len(visits[key]) > 1]
    if not axis.is_history:
        recurring, away = [], []
    if away and is_rare and np.median([each.size for each in away]) <= priors.DROPOUT_TRACES:
        usual, reached = float(np.median(values[traces[home]])), values[np.concatenate(away)]
        furthest = float(reached[np.abs(reached - usual).argmax()])
        duration = float(np.mean([held[each].sum() for each in away]))
        yield Finding(
            f"dropouts: {name} leaves {written(usual)} {_times(len(away))}, for "
            f"{axis.length(duration)} on average, and goes as far as {written(furthest)}",
            estimate=name,
            count=len(away),
            usual=usual,
            furthest=furthest,
            duration=duration,
        )
    elif len(recurring) > 1:
        recurring.sort(key=lambda key: -traces[key].size)
        levels = [float(np.median(values[traces[key]])) for key in recurring]
        dwells = [float(held[traces[key]].sum() / len(visits[key])) for key in recurring]
        listed = [f"{written(a)} for {axis.length(b)}" for a, b in zip(levels, dwells, strict=True)]
        *first, last = listed[:_LISTED_LEVELS]
        yield Finding(
            f"switching: {name} jumps {_times(len(jumps))}, and holds "
            f"{', '.join(first)} and {last} on average",
            estimate=name,
            levels=levels,
            dwell_times=dwells,
        )
    else:
        largest = max(jumps, key=lambda jump: abs(jump.after - jump.before))
        yield Finding(
            f"jumps: {name} jumps {_times(len(jumps))}, {'at most ' * (len(jumps) > 1)}from "
            f"{written(largest.before)} to {written(largest.after)}",
            estimate=name,
            count=len(jumps),
        )


def _is_bounded(traces: np.ndarray, jumps: Sequence[Jump], positions: np.ndarray) -> bool:
    """Whether a reported jump leads into or out of some traces in a row."""
    edges = positions[[max(traces[0] - 1, 0), min(traces[-1] + 1, positions.size - 1)]]
    return bool(np.searchsorted(jumps, edges[1], "right") > np.searchsorted(jumps, edges[0]))


def _percent(share: float) -> str:
    return f"{float(f'{100 * share:.2g}'):g}%"


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def _dips(posterior: Posterior, quantity: Quantity, axis: Axis) -> Iterator[Finding]:
    fit, stack = posterior.best.fit, quantity.stack
    first = fit.channels.shape[1] + MOVES + fit.levels.size
    errors = np.linalg.norm(
        posterior.best.solution.root[first : first + fit.dips.size], axis=1
    ).reshape(-1, 3)
    for index in np.argsort(fit.dips[:, POSITION]):
        dip, error = fit.dips[index], errors[index]
        position = float(stack.positions[0] + dip[POSITION] * stack.usual_gap)
        width = 2 * math.exp(dip[LOG_WIDTH]) * stack.usual_gap
        position_error, width_error = error[POSITION] * stack.usual_gap, error[LOG_WIDTH] * width
        lowest = float(quantity.value(fit.path[np.abs(stack.places - dip[POSITION]).argmin()]))
        yield Finding(
            f"dip: {quantity.name} falls to {format_quantity(lowest, quantity.unit)} at "
            f"{axis.name} {format_quantity(position, axis.unit, position_error)}, "
            f"with a full width of {format_quantity(width, axis.unit, width_error)}",
            estimate=quantity.name,
            position=position,
            position_stderr=float(position_error),
            width=width,
            width_stderr=float(width_error),
            lowest=lowest,
        )


def _readout(posterior: Posterior, axis: Axis) -> Iterator[Finding]:
    fit = posterior.best.fit
    size = np.abs(fit.channels[:, GAIN]).mean()
    walks, pedestal = fit.setting.walks, posterior.moments[0][0, PEDESTAL]
    gain, offset = (_rms(posterior, each) / size if walks[each] else 0.0 for each in (GAIN, LEVEL))
    if abs(pedestal) > priors.JUMP_SIGMAS * posterior.errors[0, PEDESTAL]:
        offset = math.hypot(offset, pedestal * gain)
    if moves := {name: float(rms) for name, rms in (("gain", gain), ("offset", offset)) if rms}:
        parts = " and ".join(f"the {name} by {_percent(rms)}" for name, rms in moves.items())
        title = "drifting readout" if axis.is_history else "varying contrast"
        yield Finding(f"{title}: it moves {parts} of the signal, rms", **moves)


def _noise(posterior: Posterior) -> Iterator[Finding]:
    fit, (excess, size) = posterior.best.fit, posterior.shared_misfit
    if excess > 1:
        yield Finding(
            f"misfit: the traces share a residual of {_percent(size)} of the signal, "
            f"and the error bars allow for it",
            size=size,
        )
    if blanks := int(is_blank(posterior).sum()):
        yield Finding(f"no signal: in {blanks} of {len(fit.channels)} traces", count=blanks)
    if drift := fit.noise.drift:
        yield Finding(
            f"correlated noise: the readout moves within each sweep, by about {drift:.1g} times "
            f"the noise of a point",
            size=drift,
        )
    if fit.problem.stack.is_counted and fit.noise.dispersion > priors.NOTABLE_DISPERSION:
        factor = math.sqrt(fit.noise.dispersion)
        yield Finding(f"excess noise: {factor:.1f} times the shot noise", factor=factor)
