"""Named estimates and the curve's other parameters, each from the whole posterior."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial

import numpy as np

from ...kinds import estimate_names
from ...result import Estimate, rotation_error
from ..network.channels import AT_DECAY_TIME, LOG_TIME_STEP
from ..sweep import Sweep
from ..truth import LEVEL, Form, tones_of
from .mixture import Cells
from .roles import Answer, choices
from .spread import Spread
from .verdict import NO_OSCILLATION, Stage

_TIME, _FREQUENCY, _SIZE = range(3)


def stages(sweep: Sweep, posterior: list[Cells]) -> list[Stage]:
    found = []
    for choose in choices(sweep.trace.kind):
        answers = [Answer(cells, parts) for cells in posterior if (parts := choose(cells))]
        found.append(Stage(sweep, posterior, [a for a in answers if np.isfinite(a.moments).all()]))
    return found


def estimates(found: list[Stage]) -> dict[str, Estimate]:
    sweep = found[0].sweep
    named: dict[str, Estimate] = {}
    kind = sweep.trace.kind
    for stage, (time_name, frequency_name) in zip(found, estimate_names(kind), strict=True):
        time = _decay_time(stage)
        pair = {time_name: time}
        if frequency_name and (kind or stage.chance(lambda each: each.main.is_tone) > 0.5):
            pair[frequency_name] = _frequency(stage, time)
        if frequency_name == "rabi_frequency":
            pair = dict(reversed(pair.items()))
            if sweep.drive(0):
                pair["rotation_error"] = rotation_error(
                    pair[frequency_name], sweep.trace.schedule[0]
                )
        named |= {name: each for name, each in pair.items() if name}
    return named


def parameters(stage: Stage) -> dict[str, Estimate]:
    """Return the contrast, the end level, the stretch exponent and the tones of a stage."""
    if stage.has_signal < 0.5:
        return {}
    sweep, reasons = stage.sweep, stage.general_reasons
    chances, means, errors = [], [], []
    for answer in stage.answers:
        mean, error = answer.cells.moments(partial(_curve, answer))
        error[0] = np.hypot(error[0], answer.hidden_tail * answer.moments[0, _SIZE])
        chances.append(answer.cells.chances)
        means.append(mean)
        errors.append(error)
    chance, mean, error = (np.concatenate(each, axis=-1) for each in (chances, means, errors))
    size, size_error = np.concatenate([each.moments[:, _SIZE] for each in stage.answers], axis=-1)
    swing = 2 if stage.answers[0].main.is_tone else 1
    contrast = _pooled(chance, size, size_error) * swing * abs(sweep.gain)
    level, level_error = _pooled(chance, mean[0], error[0])
    named = {
        "contrast": (*contrast.tolist(), ""),
        "end_level": (sweep.level + sweep.gain * level, abs(sweep.gain) * level_error, ""),
        "stretch_exponent": (*_pooled(chance, mean[1], error[1]).tolist(), ""),
    }
    for number, (tone, tone_error) in enumerate(tones(stage), 1):
        named[f"tone_{number}"] = (tone, tone_error, "Hz")
    return {
        name: Estimate(float(v), float(e), unit, reasons) for name, (v, e, unit) in named.items()
    }


def tones(stage: Stage) -> list[tuple[float, float]]:
    """Return each tone in hertz with its error, from the rivals with as many as the likeliest."""
    sweep, ringing = stage.sweep, [each for each in stage.answers if each.main.is_tone]
    if sum(each.chance for each in ringing) < 0.5:
        return []

    def read(answer: Answer) -> np.ndarray:
        def frequencies(form: Form, values: np.ndarray) -> np.ndarray:
            found = tones_of(answer.together, values)[0]
            return np.sort(found if sweep.is_signed else np.abs(found), axis=0)

        is_single = len(answer.together) == 1 and not answer.main.sidebands
        return (
            answer.moments[:, [_FREQUENCY]]
            if is_single
            else np.array(answer.cells.moments(frequencies))
        )

    found = [read(each) for each in ringing]
    alike = [k for k, each in enumerate(found) if each.shape[1] == found[0].shape[1]]
    chances = np.concatenate([ringing[k].cells.chances for k in alike])
    means, errors = np.concatenate([found[k] for k in alike], axis=-1)
    spreads = [
        Spread.of([(chances, *pair)], stage.plainness) for pair in zip(means, errors, strict=True)
    ]
    return [(sweep.hertz(each.value), sweep.hertz(each.stderr)) for each in spreads]


def _decay_time(stage: Stage) -> Estimate:
    sweep, general = stage.sweep, stage.general_reasons
    if stage.has_signal < 0.5:
        is_gone = general[0].code == "gone_too_soon"
        limit = sweep.span * float(sweep.distinct[1]) if is_gone else None
        return Estimate(math.nan, math.nan, "s", general, upper_limit=limit)
    spread = Spread.of(
        (each.spread(_TIME) for each in stage.answers), stage.plainness, is_logarithm=True
    )
    estimate = Estimate(sweep.span * spread.value, sweep.span * spread.stderr, "s", general)
    return stage.on_decay_time(estimate, spread)


def _frequency(stage: Stage, time: Estimate) -> Estimate:
    sweep, general = stage.sweep, stage.general_reasons
    if stage.has_signal < 0.5:
        return Estimate(math.nan, math.nan, "Hz", general)
    parts = []
    for answer in stage.answers:
        chances, means, errors = answer.spread(_FREQUENCY)
        # Without fringes, a detuning is zero to within what would have shown during the decay.
        hidden = 0 if answer.main.is_tone else 1 / (8 * min(time.value / sweep.span, 1))
        # No one frequency holds through a chirp, so its error bar spans those that were seen.
        parts.append((chances, means, np.hypot(errors, hidden + answer.chirp / 2)))
    spread = Spread.of(parts, stage.plainness)
    estimate = Estimate(sweep.hertz(spread.value), sweep.hertz(spread.stderr), "Hz", general)
    if stage.chance(lambda each: each.main.is_tone) > 0.5:
        return stage.on_frequency(estimate, spread)
    if sweep.trace.kind != "ramsey":
        return Estimate(math.nan, math.nan, "Hz", (*general, NO_OSCILLATION))
    error = max(
        estimate.stderr + abs(estimate.value) / 2, 1 / (4 * math.pi * min(time.value, sweep.span))
    )
    return replace(estimate, value=0.0, stderr=error, reasons=time.reasons)


def _curve(answer: Answer, form: Form, values: np.ndarray) -> np.ndarray:
    """Return the end level, and the slope of `log(-log(envelope))` against log time near 1/e."""
    cells, main = answer.cells, answer.main
    level = values[:, LEVEL] + sum(
        values[:, p.cosine] for p in form.parts if p.segment > main.segment
    )
    if fold := form.fold:
        level = values[:, fold.origin] + fold.sign * np.hypot(level, values[:, fold.floor])
    shapes = cells.rivals.shapes_of(values) * bool(main.shape)
    table = cells.problem.network.shape_table[: 1 + len(main.shape), shapes]
    slopes = (table[..., AT_DECAY_TIME + 5] - table[..., AT_DECAY_TIME - 5]) / (10 * LOG_TIME_STEP)
    exponent = slopes[0] + (values[:, main.shape].T * slopes[1:]).sum(0)
    if len(answer.together) > 1 and not main.is_tone:
        sizes = values[:, [part.cosine for part in answer.together]]
        rates = np.exp(
            answer.log_time(values)[:, None] - values[:, [p.log_time for p in answer.together]]
        )
        exponent = math.e * (sizes * rates * np.exp(-rates)).sum(1) / sizes.sum(1)
    return np.array([level, exponent])


def _pooled(chances: np.ndarray, means: np.ndarray, errors: np.ndarray) -> np.ndarray:
    mean = chances @ means / chances.sum()
    return np.array([mean, math.sqrt(chances @ (errors**2 + (means - mean) ** 2) / chances.sum())])
