"""qiskit-experiments' analyses, with their own models, fits and verdicts, as we run them."""

from __future__ import annotations

import math

import numpy as np
from qiskit_experiments.curve_analysis import (
    CurveAnalysis,
    DampedOscillationAnalysis,
    DecayAnalysis,
    FitOptions,
    ScatterTable,
)
from qiskit_experiments.curve_analysis.utils import shot_weighted_average
from qiskit_experiments.library.characterization import (
    RamseyXYAnalysis,
    T1Analysis,
    T2HahnAnalysis,
    T2RamseyAnalysis,
)

from ..storage.runs.records import STOCK_PHASES

_MOST_TONES = 200_000


class _QuickAveraging(CurveAnalysis):
    """Pools equal times as the stock analysis does, which spends most of its time finding them."""

    def _format_data(self, curve_data: ScatterTable, category: str = "formatted") -> ScatterTable:
        frame, models = curve_data.dataframe, self.model_names()
        columns = [frame[name].to_numpy(float, na_value=math.nan) for name in ("yval", "yerr")]
        columns.append(frame["shots"].to_numpy(int))
        for (series, time), rows in sorted(frame.groupby(["series_name", "xval"]).indices.items()):
            value, error, shots = shot_weighted_average(*(each[rows] for each in columns))
            series_id = models.index(series)
            curve_data.add_row(time, value, error, series, series_id, category, shots, self.name)
        return curve_data


class T1(_QuickAveraging, T1Analysis):
    """For relaxation."""


class Ramsey(_QuickAveraging, T2RamseyAnalysis):
    """For fringes in one quadrature."""


class Hahn(_QuickAveraging, T2HahnAnalysis):
    """For an echo."""


class Decay(_QuickAveraging, DecayAnalysis):
    """For any exponential decay."""


class Oscillation(_QuickAveraging, DampedOscillationAnalysis):
    """For any damped oscillation."""


class Train(Oscillation):
    """For a gate train, on whose sparse and uneven sweep the stock start values fail."""

    def __init__(self, programmed: float) -> None:
        super().__init__()
        self._programmed = programmed

    def _generate_fit_guesses(self, user_opt: FitOptions, curve_data: ScatterTable) -> FitOptions:
        times, levels = curve_data.x, curve_data.y
        span, base = np.ptp(times), levels.mean()
        count = int(np.clip(4 * self._programmed * span, 101, _MOST_TONES))
        frequencies = self._programmed * np.linspace(0.8, 1.2, count)
        frequency, phase = _strongest_tone(frequencies, times, levels - base)
        user_opt.p0.set_if_empty(amp=0.5, base=base, tau=span / 3, freq=frequency, phi=phase)
        user_opt.bounds.set_if_empty(amp=(0, 1.5), tau=(0, np.inf))
        return user_opt


class Quadratures(_QuickAveraging, RamseyXYAnalysis):
    """For fringes in X and Y, started from the strongest tone for the same reason."""

    def _generate_fit_guesses(self, user_opt: FitOptions, curve_data: ScatterTable) -> FitOptions:
        x, y = (curve_data.filter(series=name) for name in STOCK_PHASES)
        times, base = np.r_[x.x, y.x], curve_data.y.mean()
        span, step = np.ptp(times), np.quantile(np.diff(np.unique(times)), 0.2)
        frequencies = np.linspace(-0.5, 0.5, min(int(4 * span / step), _MOST_TONES)) / step
        signal = np.r_[x.y - base, 1j * (y.y - base)]
        frequency, phase = _strongest_tone(frequencies, times, signal)
        user_opt.p0.set_if_empty(amp=0.5, base=base, tau=span / 3, freq=frequency, phase=phase)
        user_opt.bounds.set_if_empty(amp=(0, 1.5), tau=(0, np.inf))
        return user_opt


def _strongest_tone(
    frequencies: np.ndarray, times: np.ndarray, signal: np.ndarray
) -> tuple[float, float]:
    blocks = np.array_split(frequencies, 1 + frequencies.size // 1000)
    spectrum = np.concatenate(
        [np.exp(-1j * math.tau * np.outer(f, times)) @ signal for f in blocks]
    )
    peak = np.abs(spectrum).argmax()
    return float(frequencies[peak]), float(np.angle(spectrum[peak]))
