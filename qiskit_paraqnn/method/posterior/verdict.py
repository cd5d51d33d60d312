"""Whether an estimate can be used and, if not, why and what to measure instead."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...result import Estimate, Reason
from ...units import format_quantity
from .. import priors
from ..network.channels import DRIFT_RMS, IS_RATE_WALK, TANGENTS
from ..noise.bursts import Bursts
from ..noise.outliers import Outliers
from ..noise.two_rates import TwoRates
from ..noise.uneven import RateScatter
from ..sweep import Sweep
from ..truth import tones_of
from .mixture import Cells
from .roles import Answer
from .spread import Spread

NO_OSCILLATION = Reason(
    "No oscillation is visible. Check the drive, and sweep over at least one period with several "
    "points in each.",
    "no_oscillation",
)


@dataclass(frozen=True, eq=False)
class Stage:
    """All that the posterior says about one stage. `answers` has the likeliest first."""

    sweep: Sweep
    posterior: list[Cells]
    answers: list[Answer]

    def chance(self, holds: Callable[[Answer], Any]) -> float:
        """Return the probability of a statement, which may differ from cell to cell."""
        return sum(each.cells.chance_that(holds(each)) for each in self.answers)

    @cached_property
    def plainness(self) -> float:
        """The chance of one exponential envelope, with no drift that could have bent it."""

        def is_plain(answer: Answer) -> np.ndarray:
            cells = answer.cells
            is_single = len(answer.together) == 1 and len(answer.main.shape) <= TANGENTS
            is_steady = (cells.drifts == 0) | self.sweep.is_shuffled
            return (cells.rivals.shapes[cells.rows] == 0) & is_steady & is_single

        return self.chance(is_plain)

    @cached_property
    def has_signal(self) -> float:
        def stands_out(answer: Answer) -> np.ndarray | bool:
            size, error = answer.moments[:, 2]
            # Within one stage, the rival without a signal has already had its say.
            return not answer.cells.form.switches or size > priors.SIGNAL_SIGMAS * error / 2

        return self.chance(stands_out)

    @cached_property
    def general_reasons(self) -> tuple[Reason, ...]:
        """The reasons that hold against every estimate of the stage."""
        if (chance := self.has_signal) < 1 - priors.DOUBT:
            reason = self._why_no_signal()
            if reason.code == "no_signal" and chance > 0.5:
                reason = Reason(
                    f"The signal is faint: there is a chance of {1 - chance:.0%} that it is only "
                    f"noise or drift. Take more points and shots.",
                    "faint_signal",
                )
            return (reason,)
        return tuple(self._against_one_curve())

    def on_decay_time(self, estimate: Estimate, spread: Spread) -> Estimate:
        """Add what speaks against a decay time, and a limit if only one side is bounded."""
        sweep, best = self.sweep, self.answers[0]
        start, stop = best.limits
        time, looseness = spread.value, spread.stderr / spread.value
        seen = sweep.distinct[sweep.distinct.searchsorted(start) :][:3] - start
        # Fringes and reference points show the end level; a bare decay has to come near it.
        knows_end = best.main.is_tone or not sweep.trace.is_sweep.all()
        longest = priors.LONGEST_ANCHORED_TIME if knows_end else priors.LONGEST_TIME
        is_loose, reason = looseness > priors.LOOSEST_TIME, None
        # Within one fringe, the phase and the level can make up for almost any decay.
        is_open = is_loose or self.chance(_shows_part_of_a_fringe) > 0.5
        if time > longest * (stop - start) or (is_open and time > (stop - start) / 2):
            limit = max(spread.limit(upper=False), best.shortest_time())
            estimate = replace(estimate, lower_limit=sweep.span * limit)
            reason = self._too_short(estimate, start, stop)
        elif seen.size < 3 or time < seen[1] / (1 if is_loose else 2):
            estimate = replace(estimate, upper_limit=sweep.span * spread.limit(upper=True))
            reason = self._too_fast()
        elif self.chance(_hides_tones) > 0.5:
            reason = Reason(
                "The trace may hold more tones than it can resolve, and those would pass for "
                "decay. Keep the neighbours in |0>, or sweep for longer.",
                "unresolved_tones",
            )
        elif is_loose:
            reason = self._uncertain(estimate, looseness)
        return replace(estimate, reasons=(*estimate.reasons, reason)) if reason else estimate

    def on_frequency(self, estimate: Estimate, spread: Spread) -> Estimate:
        """Add what speaks against a frequency."""
        sweep, best = self.sweep, next(each for each in self.answers if each.main.is_tone)
        distances = np.abs(spread.centres - spread.value)
        is_alias = distances > math.tau + 5 * spread.widths
        lower, upper = sweep.band(best.main.segment)
        margin = 3 * spread.stderr
        # A signed frequency near zero is as well known as any, if it is sharp against the decay.
        lasting = min(math.exp(min(best.cells.values[best.main.log_time], 0)) * math.pi, 1)
        yardstick = max(abs(estimate.value), sweep.is_signed * sweep.hertz(math.tau / lasting))
        is_loose = estimate.stderr > priors.LOOSEST_FREQUENCY * yardstick
        is_single = not best.main.sidebands and not best.main.wander
        is_adrift = sweep.is_raw and sweep.trace.kind != "rabi"
        fewest = priors.FEWEST_RAW_PERIODS if is_adrift else priors.FEWEST_PERIODS
        if is_single and spread.chances @ is_alias > priors.DOUBT / 2:
            other = sweep.hertz(spread.centres[(spread.chances * is_alias).argmax()])
            reason = Reason(
                f"Another frequency, {format_quantity(other, 'Hz')}, fits about as well and may be "
                f"an alias. Add points between the present ones.",
                "alias",
            )
        elif lower and not lower + margin < abs(spread.value) < upper - margin:
            reason = Reason(
                "The frequency is too far from the programmed one to be sure of. Fix the gate.",
                "off_schedule",
            )
        elif is_loose and sweep.hertz(best.chirp) > estimate.stderr:
            reason = Reason(
                "The frequency changes too much during the sweep for one value to hold. Stabilize "
                "the qubit's frequency, or analyze a shorter sweep.",
                "frequency_changes",
            )
        elif is_loose or (not sweep.is_signed and self.chance(lambda a: a.periods < fewest) > 0.5):
            reason = Reason(
                "Too little of the oscillation is seen to fix its frequency. Fit more periods into "
                "the sweep before the signal fades, or take more shots.",
                "too_little_oscillation",
            )
        else:
            return estimate
        return replace(estimate, reasons=(*estimate.reasons, reason))

    def _against_one_curve(self) -> Iterator[Reason]:
        sweep, best, kind = self.sweep, self.answers[0], self.sweep.trace.kind
        if (share := best.cells.noise.outlier.mean()) > priors.MOST_OUTLIERS:
            yield Reason(
                f"{share:.0%} of the points lie far off any smooth trajectory. Look for an "
                f"unstable qubit or readout, or for two sweeps in one trace, and measure again.",
                "many_outliers",
            )
        if self.chance(_leaves_a_signal) > 0.5:
            yield Reason(
                "A long stretch of the trace follows a course that no explanation fits. Look for "
                "a disturbance during the sweep, and measure again.",
                "unexplained",
            )
        if self.chance(_has_two_times) > 4 * priors.DOUBT:
            yield Reason(
                "The points do not follow one decay: they come from different sweeps, or the decay "
                "time changed while they were taken. Analyze each sweep on its own.",
                "mixed_sweeps",
            )
        if kind != "drive_decay_probe" and self.chance(_changes) > 0.5:
            changed = next(each for each in self.answers if _changes(each))
            when = sweep.seconds(changed.cells.values[changed.cells.form.switches[0]])
            yield Reason(
                f"The dynamics change at {format_quantity(when, 's')}, so no single value "
                f"describes the trace. Analyze each side on its own, or measure again.",
                "dynamics_change",
            )
        if kind in ("t1", "hahn") and self.chance(lambda each: each.main.is_tone) > 0.5:
            if self.chance(lambda each: each.periods > 1.5) > 0.5:
                yield Reason(
                    f'The signal oscillates, so it is no plain decay as `kind` "{kind}" says. If '
                    f"it is a Ramsey or Rabi sweep, say so; otherwise look for a coupled defect.",
                    "oscillates",
                )
            else:
                yield Reason(
                    "The signal turns back instead of settling, so it has no end level to decay "
                    "to. Look for a detuning or a coupled defect, and sweep for longer.",
                    "turns_back",
                )
        if best.main.is_tone and sweep.tick and not sweep.drive(best.main.segment):
            nyquist, values = math.pi / sweep.tick, best.cells.values
            width = math.pi + math.exp(min(-values[best.main.log_time], math.log(math.pi)))
            if nyquist - abs(values[best.main.frequency]) < max(0.1 * nyquist, width):
                yield Reason(
                    f"The frequency is too near the Nyquist limit of "
                    f"{format_quantity(sweep.hertz(nyquist), 'Hz')} to be told from its alias. "
                    f"Halve the time step, or lower the detuning.",
                    "near_nyquist",
                )

    def _why_no_signal(self) -> Reason:
        sweep, best = self.sweep, self.posterior[0]
        if best.form.parts and sweep.trace.kind == "drive_decay_probe":
            if sweep.trace.schedule:
                return Reason(
                    "One stage shows no signal: nothing decays while idle, or nothing oscillates "
                    "while driven. Make that stage longer, and check that the drive leaves the "
                    "qubit excited.",
                    "missing_stage",
                )
            return Reason(
                "Drive, free decay and probe were not all found in the trace. Give each stage "
                "more points, or pass the programmed `schedule`.",
                "missing_stage",
            )
        if sweep.drive(0) and sweep.y.var() > 4 * sweep.inverse_shots.mean() > 0:
            return Reason(
                "The signal moves, but not near the programmed Rabi frequency. Recalibrate the "
                "gate, or sweep every gate count over a few periods.",
                "off_schedule",
            )
        if best.noise.outlier[0] > 0.5:
            return self._too_fast()
        return Reason(
            "No signal stands out from the noise and its drift. Check that the qubit responds and "
            "is read out, and that the sweep is neither far shorter nor far longer than the decay "
            "time.",
            "no_signal",
        )

    def _too_short(self, estimate: Estimate, start: float, stop: float) -> Reason:
        sweep, limit = self.sweep, estimate.lower_limit or 0
        part = "sweep"
        if stop - start < 1:
            part = f"stage from {format_quantity(sweep.seconds(start), 's')}"
        return Reason(
            f"The {part} is too short to bound its decay time, which is longer than "
            f"{format_quantity(limit, 's')}. Extend it to "
            f"{format_quantity(longer_sweep(estimate, (stop - start) * sweep.span), 's')}.",
            "sweep_too_short",
        )

    def _too_fast(self) -> Reason:
        step = format_quantity(self.sweep.span * float(self.sweep.distinct[1]), "s")
        return Reason(
            f"The signal is gone after the first point or two, so the decay is too fast for a step "
            f"of {step}. Sweep again with steps ten times smaller.",
            "gone_too_soon",
        )

    def _uncertain(self, estimate: Estimate, looseness: float) -> Reason:
        share = f"{looseness:.0%}" if looseness < 1 else "more than its value"
        doubt = f"The decay time is uncertain by {share}"
        if self.sweep.span * self.sweep.distinct[0] > priors.LATE_START * estimate.value:
            return Reason(
                f"{doubt}, since the sweep starts too late to show the beginning of the decay. "
                f"Start it at zero.",
                "late_start",
            )
        return Reason(
            f"{doubt}. Take more shots, with most points before "
            f"{format_quantity(3 * estimate.value, 's')}.",
            "uncertain",
        )


def longer_sweep(time: Estimate, length: float) -> float:
    """Return how long a sweep should be, after one of this length was too short."""
    return priors.SWEPT_TIMES * max(time.lower_limit or 0, length, min(time.value, 3 * length))


def _shows_part_of_a_fringe(answer: Answer) -> bool | np.ndarray:
    sweep = answer.cells.problem.sweep
    return (answer.main.is_tone and sweep.is_raw and not sweep.is_signed) & (answer.periods < 1)


def _leaves_a_signal(answer: Answer) -> bool:
    """Whether what was taken for loud white noise runs smoothly, as such noise does not."""
    cells, best = answer.cells, answer.cells.chances.argmax()
    if not isinstance(cells.noise, Bursts | Outliers) or cells.problem.block > 1:
        return False
    sweep, truth = cells.problem.sweep, cells.rivals.take([cells.rows[best]])
    signs = np.sign(sweep.y - truth.evaluate(cells.problem.network, sweep.points)[0, -1])
    if isinstance(cells.noise, Bursts):
        signs = signs[cells.noise.chance > 0.5]
    elif cells.drifts[best] or not cells.noise.excess:
        return False
    bar = max(priors.SIGNAL_SIGMAS * math.sqrt(signs.size), signs.size / 3)
    return bool(signs[1:] @ signs[:-1] > bar)


def _hides_tones(answer: Answer) -> bool | np.ndarray:
    """Several tones that also need a bend, a chirp or a drift are likely to be more tones."""
    main, cells = answer.main, answer.cells
    tones = sum(1 + len(each.sidebands) for each in answer.together) * main.is_tone
    if tones < 2 or tones >= 4 or main.wander or len(cells.form.parts) > len(answer.together):
        return tones >= 2
    # Tones that are not yet resolved are themselves what bends the envelope.
    frequencies, _ = tones_of(answer.together, cells.values[None])
    time = math.exp(cells.values[main.log_time])
    collapses = np.ptp(frequencies) * time > math.tau and time < 1
    return (collapses & (cells.rivals.shapes[cells.rows] > 0)) | (DRIFT_RMS[cells.drifts] >= 1)


def _has_two_times(answer: Answer) -> bool | np.ndarray:
    cells, sweep = answer.cells, answer.cells.problem.sweep
    if isinstance(cells.noise, RateScatter):
        return cells.noise.strength > priors.MOST_RATE_SCATTER**2
    if isinstance(cells.noise, TwoRates):
        return abs(cells.noise.amplitude) > priors.MOST_RATE_SCATTER
    # A rate that walks through one pass has a mean. Passes that disagree do not share one.
    size = IS_RATE_WALK[cells.drifts] * DRIFT_RMS[cells.drifts] * np.sqrt(cells.variances)
    return sweep.has_repeats & (size > priors.MOST_RATE_SCATTER)


def _changes(answer: Answer) -> bool:
    """Whether a switch lies within what the estimate describes. A drive may start late."""
    if len(answer.together) < len(answer.parts):
        return True
    return answer.limits[1] < 1 if answer.main.is_tone else bool(answer.cells.form.switches)
