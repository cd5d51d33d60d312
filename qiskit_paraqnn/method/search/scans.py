"""Starting values for decays and tones, from scans of a signal on its true time grid."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.fft

from .. import priors
from ..median import median
from ..sweep import Sweep
from ..truth import Points


class Carrier(NamedTuple):
    """A decay or a tone, and how far it would lower chi-squared. A decay has no frequency."""

    gain: float
    time: float
    frequency: float = 0.0
    size: float = 0.0
    """Of a decay at time zero, if known."""


@dataclass(frozen=True, eq=False)
class Stretch:
    """The points of one segment, with `x` counted from its start and `y` from its mean."""

    sweep: Sweep
    band: tuple[float, float]
    length: float
    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    factors: np.ndarray
    """The polarity and the quadrature of each point, as one complex number."""

    @classmethod
    def of(
        cls,
        sweep: Sweep,
        points: Points,
        y: np.ndarray,
        weights: np.ndarray,
        segment: int = 0,
        limits: tuple[float, float] = (0.0, 1.0),
    ) -> Stretch:
        start, stop = limits
        inside = slice(points.x.searchsorted(start), points.x.searchsorted(stop, "right"))
        factors = (np.ones(y.size) * points.polarity * np.exp(1j * points.phase))[inside]
        # A count of exactly 0 is so sharp that it alone would rule a scan.
        heaviest = priors.SCANNED_WEIGHT * median(weights)
        y, weights = y[inside], np.minimum(weights[inside], heaviest)
        centred = y - (y @ weights) / (weights.sum() + 1e-300)
        band = sweep.band(segment, start, stop)
        if points.x.size < sweep.x.size:
            band = (band[0], max(min(band[1], math.pi * points.x.size / 2), 2 * band[0]))
        return cls(sweep, band, stop - start, points.x[inside] - start, centred, weights, factors)

    @cached_property
    def total(self) -> float:
        """Chi-squared about the mean."""
        return float(self.y**2 @ self.weights) + 1e-300

    def significance(self, gain: float) -> float:
        """Return twice the log likelihood ratio of a gain, with the noise level left free."""
        return -self.x.size * math.log(max(1 - gain / self.total, 1e-12))

    def best_decay(self) -> tuple[Carrier, np.ndarray]:
        """Return the best exponential, and its values."""
        if self.x.size < 3:
            return Carrier(0.0, self.length), np.zeros(self.x.size)
        first = max(self.x[self.x > self.x[0]].min(initial=self.length) - self.x[0], 1e-9)
        count = min(priors.SCANNED_TIMES, max(priors.MOST_NUMBERS // self.x.size, 8))
        times = first / 2 * (6 * self.length / first) ** (np.arange(count) / (count - 1))
        decays = np.exp(np.maximum((self.x[0] - self.x) / times[:, None], -50)) * self.factors.real
        decays -= (decays @ self.weights)[:, None] / self.weights.sum()
        overlaps = decays @ (self.weights * self.y)
        sizes = overlaps / (decays**2 @ self.weights + 1e-300)
        best = (sizes * overlaps).argmax()
        # One that was over long before the sweep began would have been of no possible size.
        time = max(times[best], self.x[0] / 3)
        gain, size = sizes[best] * overlaps[best], sizes[best] * math.exp(self.x[0] / time)
        return Carrier(float(gain), time, 0.0, float(size)), sizes[best] * decays[best]

    def best_tones(self, count: int, times: list[float] | None = None) -> list[Carrier]:
        """Return the highest peaks of a periodogram of damped tones, highest first."""
        if self.x.size < 5:
            return []
        quickest = min(max(self.x.size / 6, 2), priors.QUICKEST_SCANNED_RATE)
        times = times or [self.length / quickest**power for power in (0, 0.5, 1)]
        gains = self.gains(np.exp((self.x[0] - self.x) / np.array(times)[:, None]))
        best = gains.max(axis=0)
        padded = np.concatenate([[-1], best, [-1]])
        peaks = np.flatnonzero((best > padded[:-2]) & (best >= padded[2:]))
        return [
            Carrier(float(best[k]), times[gains[:, k].argmax()], float(self.frequencies[k]))
            for k in peaks[np.argsort(-best[peaks], kind="stable")[:count]]
        ]

    def best_chords(self, misfit: float) -> Iterator[tuple[float, np.ndarray, np.ndarray]]:
        """Yield a decay time, frequencies and complex sizes, by picking one tone after another.

        Only chords that leave less than `misfit`, in chi-squared, are worth yielding.
        """
        root, found = np.sqrt(self.weights), []
        for time in self.length * np.array(priors.CHORD_TIMES):
            envelope, left, frequencies = np.exp(-self.x / time), self.y, np.empty(0)
            for count in range(1, min(priors.MOST_TONES, self.x.size // 6) + 1):
                gains = self.gains(envelope[None], left)[0]
                frequencies = np.append(frequencies, self.frequencies[gains.argmax()])
                # Neighbours pull at each other's peaks, so all frequencies take a step together.
                for is_last in (False, True):
                    waves = (
                        envelope * self.factors.conj() * np.exp(1j * np.outer(frequencies, self.x))
                    )
                    waves = waves if is_last else np.vstack([waves, waves * self.x])
                    columns = np.vstack([waves.real, -waves.imag, np.ones(self.x.size)]) * root
                    gram = columns @ columns.T
                    numbers = np.linalg.solve(
                        gram + 1e-4 * np.diag(gram.diagonal() + 1e-30), columns @ (self.y * root)
                    )
                    sizes = numbers[: len(waves)] + 1j * numbers[len(waves) : -1]
                    if not is_last:
                        step = (sizes[count:] / (sizes[:count] + 1e-30)).imag
                        frequencies = frequencies + step.clip(-1 / self.length, 1 / self.length)
                left = self.y - numbers @ columns / root
                score = (
                    self.significance(self.total - left**2 @ self.weights) - 2 * priors.HINT * count
                )
                order = np.argsort(-np.abs(sizes), kind="stable")
                found.append((score, float(time), frequencies[order], sizes[order]))
                if count > 2 and score < found[-2][0]:
                    break
        bar = self.significance(self.total - misfit) - 4 * priors.HINT
        found = sorted((each for each in found if each[0] > bar), key=lambda each: -each[0])
        # The last tone may only mend a poor decay time, so the best shorter chord is tried too.
        shorter = [each for each in found if 1 < each[2].size < found[0][2].size]
        yield from (each[1:] for each in found[:1] + shorter[:1])

    def gains(self, envelopes: np.ndarray, y: np.ndarray | None = None) -> np.ndarray:
        """Return the gain of a tone under each envelope, real or complex, at `frequencies`."""
        centre, tick, size, bins = self._grid
        elapsed = self.x - self.x[0]
        rows = envelopes * (self.factors * np.exp(-1j * centre * elapsed))
        grid = np.zeros((2, len(rows), size), complex)
        ticks = (elapsed / tick).round().astype(int)
        terms = np.array([rows * (self.y if y is None else y), rows**2])
        np.add.at(grid.T, ticks, (self.weights * terms).T)
        spectra = np.fft.fft(grid, out=grid)
        overlap, doubled = spectra[0][:, bins % size], spectra[1][:, 2 * bins % size]
        # The cosine and the sine are not orthogonal on a finite, damped or uneven grid.
        norm = (np.abs(rows) ** 2 @ self.weights)[:, None]
        gains = 2 * (norm * np.abs(overlap) ** 2 - (doubled.conj() * overlap**2).real)
        return gains / (1.02 * norm**2 - np.abs(doubled) ** 2 + 1e-300)

    @cached_property
    def frequencies(self) -> np.ndarray:
        centre, tick, size, bins = self._grid
        return centre + bins * (math.tau / (size * tick))

    @cached_property
    def _grid(self) -> tuple[float, float, int, np.ndarray]:
        """The frequency that is mixed out, the tick that times snap to, the FFT's size and bins."""
        lower, upper = self.band
        if self.sweep.is_signed and not lower:
            lower = -upper
        centre, tick = (lower + upper) / 2, math.pi / (2 * (upper - lower))
        if self.sweep.tick and self.sweep.tick > tick and lower <= 0:
            centre, tick = 0.0, self.sweep.tick
        elapsed = max(self.x[-1] - self.x[0], self.length / 4)
        size = scipy.fft.next_fast_len(math.ceil(4 * elapsed / tick) + 8)
        spacing = math.tau / (size * tick)
        first, last = (lower - centre) / spacing, (upper - centre) / spacing
        bins = np.arange(math.floor(first) + 1, max(math.ceil(last), math.floor(first) + 1) + 1)
        return centre, tick, size, bins
