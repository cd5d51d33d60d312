"""Which parts of a rival each named estimate is about, and how it is read from them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import priors
from ..network.channels import TANGENTS
from ..truth import Form, Part, Points, envelope, evaluate, phase_modes, tones_of
from .mixture import Cells

_PROBES = np.linspace(0, 1, 41)
_NEWTON_STEPS = 6

Choice = Callable[[Cells], list[Part]]


@dataclass(frozen=True, eq=False)
class Answer:
    """What the cells of one form say about one stage. `parts` are all tones, or all decays."""

    cells: Cells
    parts: list[Part]

    @property
    def chance(self) -> float:
        return self.cells.chance

    @property
    def main(self) -> Part:
        return self.parts[0]

    @property
    def limits(self) -> tuple[float, float]:
        return self.cells.form.limits(self.cells.values, self.main.segment)

    @cached_property
    def together(self) -> list[Part]:
        """The parts in the main one's segment."""
        return [each for each in self.parts if each.segment == self.main.segment]

    @cached_property
    def moments(self) -> np.ndarray:
        """Means and errors `(2, 3, cells)` of the log decay time, the frequency and the size."""
        moments = np.array(self.cells.moments(self._read))
        # A lower end level moves the point at which 1/e of the decay is left.
        moments[1, 0] = np.hypot(moments[1, 0], (math.e - 1) * self.hidden_tail)
        return moments

    @cached_property
    def hidden_tail(self) -> np.ndarray:
        """The doubt about how much of a bent decay is still to come, as a share of its size.

        A tail past the last point, and a lower end level to match, change no measured value. An
        exponential has none, nor has a decay that speeds up, and fringes or reference points
        show the level itself.
        """
        cells, network = self.cells, self.cells.problem.network
        rivals, sweep = cells.rivals, cells.problem.sweep
        if self.main.is_tone or not sweep.trace.is_sweep.all():
            return np.zeros(cells.rows.size)
        is_bent = (network.slows_down | network.is_adapted)[rivals.shapes]
        is_bent |= len(self.together) > 1 or len(self.main.shape) > TANGENTS
        if not is_bent.any():
            return np.zeros(cells.rows.size)
        slopes = rivals.with_form(fold=None).evaluate(network, Points(np.array([self.limits[1]])))
        falling = sum(slopes[:, part.log_time, 0] for part in self.together)
        size = sum(rivals.values[:, part.cosine] for part in self.together)
        trust = np.where(network.is_adapted[rivals.shapes], priors.ADAPTED_TAIL, priors.HIDDEN_TAIL)
        return (is_bent * trust * np.abs(falling / (size + 1e-300)))[cells.rows]

    def shortest_time(self) -> float:
        """Return a bound on a decay time that holds under any shape, or 0.

        Until 63% of the fall that was seen is over, 63% of the whole fall is not.
        """
        rivals, (start, stop) = self.cells.rivals, self.limits
        if self.main.is_tone or rivals.form.fold:
            return 0.0

        def slack(form: Form, values: np.ndarray) -> np.ndarray:
            shapes = rivals.shapes_of(values)
            points = Points(start + _PROBES * (stop - start))
            curve = evaluate(form, values, shapes, self.cells.problem.network, points)[:, -1].T
            fall = (curve - curve[0]) * np.sign(curve[-1] - curve[0])
            return (1 - 1 / math.e) * fall[-1] - fall

        mean, error = self.cells.moments(slack)
        is_sure = (mean > 3 * error) @ self.cells.chances > (1 - priors.DOUBT) * self.chance
        return float(_PROBES[is_sure].max(initial=0)) * (stop - start)

    def spread(self, quantity: int) -> tuple[np.ndarray, ...]:
        return self.cells.chances, *self.moments[:, quantity]

    @cached_property
    def periods(self) -> np.ndarray:
        """How many fringes can be seen, in each cell."""
        start, stop = self.limits
        visible = priors.VISIBLE_TIMES * np.exp(self.moments[0, 0].clip(max=10))
        return np.abs(self.moments[0, 1]) * np.minimum(stop - start, visible) / math.tau

    @cached_property
    def shifts(self) -> tuple[np.ndarray, np.ndarray]:
        """How far each phase mode shifts the frequency along the signal, and where signal is."""
        main, table = self.main, self.cells.problem.network.phase_table
        start, stop = self.limits
        first = max(self.cells.problem.sweep.x[0] - start, 0)
        clock = first + _PROBES * max(min(main.duration, stop - start) - first, 1e-3)
        slopes = np.diff(phase_modes(table[: len(main.wander)], clock / main.duration)) / np.diff(
            clock
        )
        weights = np.exp(-2 * (clock[1:] - first) / math.exp(self.cells.values[main.log_time]))
        return slopes, weights / (weights.sum() + 1e-300)

    @property
    def chirp(self) -> float:
        """The rms of the frequency about its mean, where there is signal."""
        if not self.main.wander:
            return 0.0
        slopes, weights = self.shifts
        shift = self.cells.values[self.main.wander] @ slopes
        return math.sqrt(weights @ (shift - weights @ shift) ** 2)

    def _read(self, form: Form, values: np.ndarray) -> np.ndarray:
        size = sum(size_of(part, values) for part in self.together)
        return np.array([self.log_time(values), self._frequency(values), np.abs(size)])

    def log_time(self, values: np.ndarray) -> np.ndarray:
        """Return the logarithm of when the parts together fall to 1/e of their start."""
        if len(self.together) == 1:
            return values[:, self.main.log_time]
        shares = np.array([size_of(part, values) for part in self.together])
        shares /= shares.sum(0) + 1e-300
        rivals, table = self.cells.rivals, self.cells.problem.network.shape_table
        shapes = rivals.shapes_of(values)
        times = values[:, [part.log_time for part in self.together]].T
        found = (np.abs(shares) * times).sum(0) / np.abs(shares).sum(0)
        for _ in range(_NEWTON_STEPS):
            height = slope = 0 * found
            for part, share, time in zip(self.together, shares, times, strict=True):
                own = (
                    table[: 1 + len(part.shape)],
                    shapes * bool(part.shape),
                    values[:, part.shape].T,
                )
                level, by_time, _ = envelope(*own, found - time)
                height, slope = height + share * level, slope + share * by_time
            found = found + ((height - 1 / math.e) / np.maximum(slope, 0.05)).clip(-1, 1)
        return found

    def _frequency(self, values: np.ndarray) -> np.ndarray:
        """Return the centre of the main tones, averaged where there is signal."""
        if not self.main.is_tone:
            return np.zeros(len(values))
        frequencies, sizes = tones_of(self.together, values)
        likeliest = np.abs(tones_of(self.together, self.cells.values[None])[1][:, 0])
        # A tone that is soon over counts for less than its size.
        times = [[part.log_time] * (1 + len(part.sidebands)) for part in self.together]
        likeliest *= np.exp(self.cells.values[np.concatenate(times)].clip(max=0) / 2)
        is_major = likeliest >= priors.MINOR_PART * likeliest.max()
        if self.cells.problem.sweep.trace.kind == "rabi":
            # A far tone beside a drive stands in for a moving baseline.
            strongest = frequencies[likeliest.argmax(), 0]
            is_major &= np.abs(frequencies[:, 0] - strongest) <= abs(strongest) / 2
        tones = (frequencies if self.cells.problem.sweep.is_signed else np.abs(frequencies))[
            is_major
        ]
        # Of tones that fade before they have beaten, only the mean by size can be seen.
        beats = np.ptp(tones, axis=0) * np.exp(values[:, self.main.log_time].clip(max=0)) / math.pi
        weights = (np.abs(sizes[is_major]) + 1e-30) ** np.exp(-(beats**4))
        centre = (weights * tones).sum(0) / weights.sum(0)
        if self.main.wander:
            slopes, weights = self.shifts
            sign = 1 if self.cells.problem.sweep.is_signed else np.sign(frequencies[0])
            centre = centre + sign * (values[:, self.main.wander] @ (slopes @ weights))
        return centre


def size_of(part: Part, values: np.ndarray) -> np.ndarray:
    """Return the signed size of a decay, or the sum of the sizes of a part's tones."""
    if not part.is_tone:
        return values[:, part.cosine]
    return np.abs(tones_of([part], values)[1]).sum(0)


def swing(cells: Cells, parts: list[Part]) -> float:
    """Return roughly how far these parts move the signal within the sweep."""
    total, values = 0.0, cells.values
    for part in parts:
        start, stop = cells.form.limits(values, part.segment)
        speed = math.exp(min(-values[part.log_time], 50))
        speed += np.abs(values[part.frequency]).item() if part.is_tone else 0
        total += abs(size_of(part, values[None])[0]) * min(1, speed * (stop - start))
    return total


def _sorted(cells: Cells, *, tones: bool, segment: int | None = None) -> list[Part]:
    """Return the tones or the decays, the earliest and then the largest first."""
    parts = [p for p in cells.form.parts if p.is_tone == tones and segment in (None, p.segment)]
    return sorted(parts, key=lambda p: (p.segment, -swing(cells, [p]))) if parts[1:] else parts


def _main_signal(cells: Cells, preference_for_tones: float) -> list[Part]:
    tones, decays = _sorted(cells, tones=True), _sorted(cells, tones=False)
    if tones and decays:
        return (
            tones if preference_for_tones * swing(cells, tones) >= swing(cells, decays) else decays
        )
    return tones or decays


def _oscillation(cells: Cells) -> list[Part]:
    return _main_signal(cells, 1 / priors.MINOR_PART)


def _relaxation(cells: Cells) -> list[Part]:
    return _main_signal(cells, priors.MINOR_PART)


def _driven(cells: Cells) -> list[int]:
    return [
        segment
        for segment in range(len(cells.form.switches) + 1)
        if swing(cells, _sorted(cells, tones=True, segment=segment))
        > priors.MINOR_PART**2 * swing(cells, _sorted(cells, tones=False, segment=segment))
    ]


def _drive(cells: Cells) -> list[Part]:
    driven = _driven(cells)
    return _sorted(cells, tones=True, segment=driven[0]) if driven and cells.form.switches else []


def _free_decay(cells: Cells) -> list[Part]:
    driven, decays = _driven(cells), _sorted(cells, tones=False)
    idle = [
        p.segment for p in decays if driven and p.segment > driven[0] and p.segment not in driven
    ]
    return [part for part in decays if part.segment in idle[:1]]


def _probe(cells: Cells) -> list[Part]:
    driven = _driven(cells)
    return _sorted(cells, tones=True, segment=driven[-1]) if len(driven) > 1 else []


def choices(kind: str | None) -> list[Choice]:
    """Return how to find the parts of each stage that `kinds.estimate_names` lists."""
    if kind == "drive_decay_probe":
        return [_drive, _free_decay, _probe]
    return [_relaxation if kind in ("t1", "hahn") else _oscillation]
