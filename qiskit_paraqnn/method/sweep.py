"""A trace in the sorted, unitless form that the method works on."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..trace import MIN_DISTINCT_TIMES, Trace
from . import priors
from .median import median
from .truth import Points

MOST_PERIODS = 200_000


@dataclass(frozen=True, eq=False)
class Sweep:
    """Points in order of time, with `times = origin + span * x` and `values = level + gain * y`.

    Attributes:
        inverse_shots: One over the shots at each point; 0 for a raw signal.
        moments: When each point was taken, from 0 to 1.
        order: Where in the trace each point came from.
        unmeasured: The points of the trace that were left out as the filler of an aborted sweep.
    """

    trace: Trace
    points: Points
    y: np.ndarray
    inverse_shots: np.ndarray
    moments: np.ndarray
    order: np.ndarray
    unmeasured: np.ndarray
    origin: float
    span: float
    level: float
    gain: float

    @classmethod
    def of(cls, trace: Trace) -> Sweep:
        order = _time_order(trace)
        moments = _moments(trace, order)
        is_filler = _filler(trace, order, moments)
        order, unmeasured = order[~is_filler], order[is_filler]
        moments = _moments(trace, order) if unmeasured.size else moments
        times, values, polarity = trace.times[order], trace.values[order], trace.polarity[order]
        first, last = times[polarity != 0][[0, -1]].tolist()
        # Times that count from some distant epoch say nothing of when the decay began.
        origin = 0.0 if 0 <= first <= priors.LATEST_START * last else first
        level, gain = _raw_scale(values) if trace.shots is None else (0.0, 1.0)
        x = ((times - origin) / (last - origin)).clip(0, 1)
        sweep = cls(
            trace=trace,
            points=Points(x, polarity, trace.phase[order]),
            y=(values - level) / gain,
            inverse_shots=np.zeros(x.size) if trace.shots is None else 1 / trace.shots[order],
            moments=moments,
            order=order,
            unmeasured=unmeasured,
            origin=origin,
            span=last - origin,
            level=level,
            gain=gain,
        )
        if sweep.switches and not x[0] < sweep.switches[0] <= sweep.switches[-1] < 1:
            raise InputError("Every stage of `schedule` must overlap the measured times.")
        periods = max((stage.frequency for stage in trace.schedule), default=0) * sweep.span
        if periods > MOST_PERIODS:
            raise InputError(
                f"`schedule` programs {periods:.3g} periods; the limit is {MOST_PERIODS:,}."
            )
        return sweep

    @property
    def x(self) -> np.ndarray:
        return self.points.x

    @property
    def is_raw(self) -> bool:
        return self.trace.shots is None

    @cached_property
    def sequence(self) -> np.ndarray:
        """The points in the order in which they were taken."""
        return self.moments.argsort(kind="stable")

    @cached_property
    def is_shuffled(self) -> bool:
        """Whether successive points were taken so far apart that no drift can pass for a shape."""
        return median(np.abs(np.diff(self.sequence))) > priors.SHUFFLED_LEAP * self.y.size

    @cached_property
    def distinct(self) -> np.ndarray:
        """The distinct times that carry signal."""
        x = self.x[self.points.polarity != 0]
        # Times that differ by rounding alone are one time.
        return x[np.append(True, x[1:] - x[:-1] > 1e-12)]

    @property
    def has_repeats(self) -> bool:
        """Whether most times were measured more than once."""
        return bool(
            self.distinct.size < 0.6 * np.count_nonzero(self.points.polarity) and not self.is_signed
        )

    @cached_property
    def step(self) -> float:
        """The spacing of the denser part of the sweep."""
        return self.step_within(0, 1)

    def step_within(self, start: float, stop: float) -> float:
        first, last = self.distinct.searchsorted((start, stop))
        gaps = np.diff(self.distinct[first : last + 1])
        if not gaps.size:
            return 1.0
        finest = gaps.mean() / (priors.DENSEST_SIGNED if self.is_signed else priors.DENSEST)
        return float(max(np.partition(gaps, gaps.size // 4)[gaps.size // 4], finest))

    @cached_property
    def tick(self) -> float | None:
        """The grid that all times lie on, if any. Then frequencies have exact aliases."""
        elapsed = self.distinct - self.distinct[0]
        count = round(elapsed[-1] / self.step)
        ticks = elapsed * (count / elapsed[-1])
        return float(elapsed[-1]) / count if np.abs(ticks - ticks.round()).max() < 0.1 else None

    @cached_property
    def is_signed(self) -> bool:
        return self.trace.has_quadratures

    @cached_property
    def is_population(self) -> bool:
        """Whether the values are fractions of shots, all within [0, 1]."""
        return not self.is_raw and bool(0 <= self.y.min() <= self.y.max() <= 1)

    @cached_property
    def limits(self) -> np.ndarray:
        """-1 or 1 where a value sits on the lower or upper limit of the readout, else 0."""
        if not self.is_raw:
            return (1.0 * (self.y == 1) - (self.y == 0)) * self.is_population
        levels, counts = np.unique(self.y, return_counts=True)
        sides = np.zeros(self.y.size)
        if levels.size > priors.LEAST_LEVELS_TO_CLIP:
            for side, limit, pile in ((-1, levels[0], counts), (1, levels[-1], counts[::-1])):
                # Coarsely quantized values repeat everywhere, not only at the limit.
                if pile[0] >= 3 * pile[1:6].max():
                    sides[self.y == limit] = side
        return sides

    @cached_property
    def switches(self) -> tuple[float, ...]:
        """The programmed switch times."""
        return tuple((stage.start - self.origin) / self.span for stage in self.trace.schedule[1:])

    def drive(self, segment: int) -> float:
        """Return the angular frequency that the schedule programs for a segment, or 0."""
        stages = self.trace.schedule
        return math.tau * stages[segment].frequency * self.span if stages else 0.0

    def band(self, segment: int, start: float = 0, stop: float = 1) -> tuple[float, float]:
        """Return the angular frequencies that a tone in a segment may have, sign aside."""
        if not (drive := self.drive(segment)):
            return 0.0, math.pi / (
                self.step if stop - start == 1 else self.step_within(start, stop)
            )
        first, last = self.distinct.searchsorted((0, *self.switches, 2)[segment : segment + 2])
        # Where the sweep follows every period, there are no aliases to keep out.
        if 2 * drive * np.diff(self.distinct[first:last]).max(initial=0) < math.pi:
            return drive / 2, 2 * drive
        return drive * (1 - priors.DRIVE_TOLERANCE), drive * (1 + priors.DRIVE_TOLERANCE)

    def shot_variance(self, truth: np.ndarray) -> np.ndarray:
        """Return the binomial variance of each point, given about what it should read."""
        if self.is_raw:
            return self._stated_variance
        # A fit that misses a point must not make it look more exact than its own count allows.
        lowest, highest = self._plausible
        return self._binomial(np.minimum(np.maximum(truth, lowest), highest))

    def seconds(self, x: float) -> float:
        return self.origin + self.span * float(x)

    def hertz(self, angular_frequency: float) -> float:
        return float(angular_frequency) / (math.tau * self.span)

    def in_input_units(self, truth: np.ndarray) -> np.ndarray:
        """Undo the scaling. Fractions of shots stay within [0, 1]."""
        return truth.clip(0, 1) if self.is_population else self.level + self.gain * truth

    @cached_property
    def _stated_variance(self) -> np.ndarray:
        """The part of a raw signal's variance that follows its stated errors.

        Files often state the spread of single shots, so the scatter of neighbours caps them.
        """
        if self.trace.errors is None or not self.trace.errors.any():
            return self.inverse_shots
        stated = (self.trace.errors[self.order] / self.gain) ** 2
        expected = np.convolve(stated, [1, 4, 1], "valid") + priors.LEAST_VARIANCE
        seen = np.median(np.diff(self.y, 2) ** 2 / expected) / priors.MEDIAN_OF_A_SQUARE
        return stated * priors.STATED_SHARE * min(seen, 1)

    @cached_property
    def _plausible(self) -> tuple[np.ndarray, np.ndarray]:
        reach = 2 * np.sqrt(self._binomial(self.y))
        return self.y - reach, self.y + reach

    def _binomial(self, chance: np.ndarray) -> np.ndarray:
        # Half a count each way keeps a finite weight on a point that is expected at 0 or 1.
        spread = np.maximum(chance * (1 - chance), 0) + self.inverse_shots / 2
        return np.minimum(spread, 0.25) * self.inverse_shots


def _time_order(trace: Trace) -> np.ndarray:
    keys = (trace.shots, trace.acquired, trace.values, trace.phase, trace.polarity, trace.times)
    order = np.lexsort([each for each in keys if each is not None])
    times = trace.times[order]
    if (times[1:] > times[:-1]).all():
        return order
    # Repeats sorted by value would look like correlated noise. A fixed shuffle of them removes
    # that, and still does not depend on the order of the input.
    return order[np.lexsort((np.random.default_rng(0).random(order.size), times))]


def _moments(trace: Trace, order: np.ndarray) -> np.ndarray:
    clock = np.arange(order.size, dtype=float)
    if trace.acquired is not None and np.ptp(trace.acquired[order]):
        clock = trace.acquired[order] - trace.acquired[order].min()
    return (clock * ((order.size - 1) / clock.max()) + 0.5) / order.size


def _filler(trace: Trace, order: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """Mark the run of zeros that ends an aborted sweep. A decay to zero gets there gradually."""
    is_filler = np.zeros(order.size, bool)
    sequence = moments.argsort(kind="stable")
    values = trace.values[order[sequence]]
    if values[-1] or not values.any():
        return is_filler
    stop = np.flatnonzero(values)[-1] + 1
    last = values[max(stop - priors.FILLER_CONTEXT, 0) : stop]
    if trace.shots is None:
        is_abrupt = stop > 2 and abs(last[-1]) > np.median(np.abs(np.diff(last))) / 10
    else:
        # The counts that the last trend leads one to expect of the next points.
        fall = min(last[-1] / max(last[0], last[-1]), 1) ** (1 / max(last.size - 1, 1))
        counts = min(last[-1], np.median(last)) * trace.shots[order[sequence[stop:]]]
        is_abrupt = counts @ fall ** np.arange(2, 2 + counts.size) > priors.FILLER_COUNTS
    is_filler[sequence[stop:]] = is_abrupt and values.size - stop >= 2
    kept = order[~is_filler]
    is_enough = np.unique(trace.times[kept][trace.polarity[kept] != 0]).size >= MIN_DISTINCT_TIMES
    return is_filler & is_enough


def _raw_scale(values: np.ndarray) -> tuple[float, float]:
    ranked = np.sort(values)
    trimmed = 1 + values.size // 20
    low, high = ranked[trimmed], ranked[-1 - trimmed]
    # The extremes count, unless they are so wild that they would dwarf the signal.
    reach = 2 * (high - low) or math.inf
    low, high = max(ranked[0], low - reach), min(ranked[-1], high + reach)
    gain = float(high - low or abs(high) or 1) / priors.RAW_RANGE
    # Starting high, always, makes the result the same whichever way up the signal is.
    gain = math.copysign(gain, values[:3].mean() - values.mean())
    return float(low + high - gain) / 2, gain
