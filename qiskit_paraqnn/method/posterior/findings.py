"""What was seen in a trace besides a textbook curve with shot noise, in a physicist's words."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import numpy as np

from ...result import Estimate, Finding
from ...units import format_quantity
from .. import priors
from ..network.channels import DRIFT_RMS, IS_RATE_WALK
from ..noise import CalibrationPoints, White
from ..sweep import Sweep
from ..truth import tones_of
from .mixture import Cells
from .roles import Answer, swing
from .verdict import Stage


def findings(stage: Stage, parameters: dict[str, Estimate]) -> tuple[Finding, ...]:
    """Describe the likeliest rival, in those respects where plain rivals are ruled out."""
    found = (*_of_truth(stage, parameters), *_of_noise(stage.sweep, stage.posterior))
    return tuple(each for each in found if each)


def _of_truth(stage: Stage, parameters: dict[str, Estimate]) -> Iterator[Finding | None]:
    describers: list[tuple[Callable[[Answer], Any], Callable[[Answer], Finding | None]]] = [
        (_beats, _beating),
        (_is_bent, lambda _: _envelope(stage, parameters)),
        (lambda answer: bool(answer.main.wander), _chirp),
        (_is_mixed, _baseline),
        (lambda answer: bool(answer.cells.form.switches), _switches),
        (lambda answer: bool(answer.cells.form.fold), _fold),
    ]

    def is_unusual(answer: Answer) -> np.ndarray:
        return reduce(operator.or_, (holds(answer) for holds, _ in describers))

    # Rivals may agree that something is there while they differ on its name.
    if stage.chance(is_unusual) < priors.CONVINCED or not parameters:
        return
    support = [stage.chance(holds) for holds, _ in describers]
    for chance, (holds, describe) in zip(support, describers, strict=True):
        if chance >= min(priors.BACKED, max(support)):
            yield describe(next(each for each in stage.answers if np.any(holds(each))))


def _beats(answer: Answer) -> bool:
    return answer.main.is_tone and (bool(answer.main.sidebands) or len(answer.together) > 1)


def _is_bent(answer: Answer) -> np.ndarray:
    cells = answer.cells
    has_rates = not answer.main.is_tone and len(answer.together) > 1
    is_free = len(answer.main.shape) > priors.FREE_MODES
    return (cells.rivals.shapes[cells.rows] > 0) | (has_rates or is_free)


def _is_mixed(answer: Answer) -> bool:
    form = answer.cells.form
    return not form.switches and len({part.is_tone for part in form.parts}) > 1


def _beating(answer: Answer) -> Finding:
    sweep = answer.cells.problem.sweep
    frequencies, sizes = (
        each[:, 0] for each in tones_of(answer.together, answer.cells.values[None])
    )
    frequencies = frequencies if sweep.is_signed else np.abs(frequencies)
    order = frequencies.argsort()
    hertz = [sweep.hertz(each) for each in frequencies[order]]
    resolution = min(np.diff(hertz)) / 10
    listed = ", ".join(format_quantity(f, "Hz", digits=_digits(f, resolution)) for f in hertz)
    cause = "charge-parity switching or a" if len(hertz) == 2 else "crosstalk from more than one"
    return Finding(
        f"beating: {len(hertz)} tones, at {listed}, as {cause} coupled qubit would give.",
        tones=hertz,
        amplitudes=np.abs(sweep.gain * sizes[order]).tolist(),
    )


def _digits(value: float, resolution: float) -> int:
    """Return how many figures of a value show a difference of `resolution`."""
    ratio = abs(value) / max(resolution, 1e-6 * abs(value), 1e-300)
    return max(3, 1 + math.ceil(math.log10(max(ratio, 1))))


def _envelope(stage: Stage, parameters: dict[str, Estimate]) -> Finding:
    # The learned shapes imitate two rates, so that plainer account is given whenever it is in play.
    rates = [a for a in stage.answers if not a.main.is_tone and len(a.together) > 1]
    if sum(each.chance for each in rates) > 2 * priors.DOUBT:
        cells = rates[0].cells
        logs = sorted(cells.values[part.log_time] for part in rates[0].together)
        times = [cells.problem.sweep.span * math.exp(each) for each in logs]
        listed = " and ".join(format_quantity(each, "s") for each in times)
        return Finding(
            f"non-exponential envelope: decay times of {listed} together, as a fluctuating rate "
            f"or leakage would give.",
            decay_times=times,
        )
    exponent = parameters["stretch_exponent"].value
    if exponent > 1:
        course = "speeds up with time, as the Gaussian decay from slow noise does"
    else:
        course = "slows down with time, as a spread of decay rates would make it"
    return Finding(f"non-exponential envelope: the decay {course}.", stretch_exponent=exponent)


def _chirp(answer: Answer) -> Finding:
    cells, main, sweep = answer.cells, answer.main, answer.cells.problem.sweep
    shift = cells.values[main.wander] @ answer.shifts[0]
    trend = np.polynomial.Polynomial.fit(np.linspace(0, 1, shift.size), shift, 1)
    first, last = (sweep.hertz(cells.values[main.frequency] + trend(end)) for end in (0, 1))
    digits = _digits(first, abs(last - first) / 10)
    return Finding(
        f"chirp: the frequency moves from {format_quantity(first, 'Hz', digits=digits)} to "
        f"{format_quantity(last, 'Hz', digits=digits)} by "
        f"{format_quantity(sweep.seconds(answer.limits[0] + main.duration), 's')}.",
        frequencies=[first, last],
    )


def _baseline(answer: Answer) -> Finding:
    cells = answer.cells
    strongest = max(cells.form.parts, key=lambda part: swing(cells, [part]))
    if strongest.is_tone:
        return Finding(
            "moving baseline: the level about which the signal oscillates is not constant."
        )
    tone = next(part for part in cells.form.parts if part.is_tone)
    frequency = abs(cells.problem.sweep.hertz(cells.values[tone.frequency].item()))
    return Finding(
        f"oscillation: the decay carries fringes at {format_quantity(frequency, 'Hz')}, as "
        f"exchange with a coherent defect would give.",
        frequency=frequency,
    )


def _switches(answer: Answer) -> Finding | None:
    cells, sweep = answer.cells, answer.cells.problem.sweep
    if sweep.trace.schedule or sweep.trace.kind == "drive_decay_probe":
        return None
    times = [sweep.seconds(each) for each in cells.values[cells.form.switches]]
    listed = " and ".join(format_quantity(each, "s") for each in times)
    return Finding(f"switch: the dynamics change at {listed}.", times=times)


def _fold(answer: Answer) -> Finding:
    return Finding(
        "folded magnitude: the values follow the length of a vector, which is not linear in the "
        "population. The estimates are of the unfolded signal; I and Q would give better ones."
    )


def _of_noise(sweep: Sweep, posterior: list[Cells]) -> Iterator[Finding | None]:
    def chance(holds: Callable[[Cells], Any]) -> float:
        return sum(each.chance_that(holds(each)) for each in posterior)

    named = {each.noise: each.noise.finding(sweep) for each in posterior}
    drifting = chance(lambda each: each.drifts > 0)
    if chance(lambda each: (each.drifts > 0) | bool(named[each.noise])) > priors.CONVINCED:
        own = chance(lambda each: bool(named[each.noise]) and not isinstance(each.noise, White))
        if own > min(priors.BACKED, drifting) or drifting < priors.BACKED:
            yield next((each for each in named.values() if each), None)
        if drifting >= min(priors.BACKED, own) and drifting > 0.5:
            yield _drift(sweep, next(each for each in posterior if each.drifts.any()))
            if isinstance(posterior[0].noise, White) and own <= drifting:
                yield named[posterior[0].noise]

    outlier = np.sum([each.chance * each.noise.outlier for each in posterior], 0)
    best = posterior[0].noise
    if best.feature is priors.Feature.BURSTS and not named[best]:
        outlier = np.maximum(outlier, best.power > priors.SUSPECT_SIGMAS**2 * np.median(best.power))
    is_outlier = (outlier > priors.CONVINCED) & (not isinstance(best, CalibrationPoints))
    if count := int(is_outlier.sum()):
        yield Finding(
            f"outliers: {count} of {outlier.size} points {'lie' if count > 1 else 'lies'} far off "
            f"the trajectory, and count{'' if count > 1 else 's'} for next to nothing.",
            indices=sorted(sweep.order[is_outlier].tolist()),
        )
    if sweep.is_raw and (count := int(np.count_nonzero(sweep.limits))):
        yield Finding(
            f"clipping: {count} points sit on a limit of the readout, and are taken as bounds.",
            count=count,
        )
    if count := sweep.unmeasured.size:
        yield Finding(
            f"unfinished sweep: the last {count} values are exactly zero, as an aborted sweep "
            f"leaves them, and are left out.",
            indices=sorted(sweep.unmeasured.tolist()),
        )


def _drift(sweep: Sweep, cells: Cells) -> Finding:
    drift = np.bincount(cells.drifts, cells.chances)[1:].argmax() + 1
    size = DRIFT_RMS[drift] * math.sqrt(cells.variances[cells.drifts == drift].min())
    if IS_RATE_WALK[drift]:
        return Finding(
            f"walking rate: the decay rate moves by about {size:.0%} during the sweep. The "
            f"estimate is its average.",
            share=size,
        )
    rms = abs(sweep.gain) * size / math.sqrt(np.mean(cells.problem.root**2))
    return Finding(f"drift: correlated noise of about {rms:.2g} rms moves the signal.", rms=rms)
