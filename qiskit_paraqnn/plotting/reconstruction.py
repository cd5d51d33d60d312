"""The figure of one reconstruction."""

from __future__ import annotations

import math
import textwrap
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from ..result import Reconstruction
from ..trace import Trace
from ..units import si_scale
from .curves import Segment, count_periods, envelope, fastest_frequency, is_crowded, sample_segments
from .figure import NotebookFigure
from .scan import draw_course

if TYPE_CHECKING:
    from ..method.scan.scan import Scan

Curve = tuple[np.ndarray, np.ndarray]

# Okabe and Ito's colours, which stay distinct under colour blindness.
_COHERENT, _STANDARD, _NOISE, _REFERENCE = "#0072B2", "#D55E00", "#CC79A7", "#009E73"
_POINT_STYLES = {
    1: {"label": "data", "marker": "o", "color": "0.15"},
    0: {"label": "end-level reference", "marker": "s", "color": _REFERENCE},
    -1: {"label": "mirrored reference", "marker": "D", "color": _REFERENCE},
}
_QUADRATURE_STYLE = {"label": "other quadrature", "marker": "^", "color": _REFERENCE}
_MARGIN = 0.85
_CLOSE_UP_PERIODS = 6
_ROW_HEIGHT = 1.85
_NOISE_LABEL = "noise channel, 1σ"


def plot_reconstruction(
    result: Reconstruction,
    *,
    standard_fit: Curve | None = None,
    history: Scan | None = None,
    title: str | None = None,
    compact: bool = False,
) -> Figure:
    """Draw the data, the coherent trajectory with its band, and the noise channel.

    An oscillation too fast to draw is shown by its envelope, with a close-up of its first periods.

    Args:
        result: What `reconstruct` returned.
        standard_fit: Times in seconds and values of a curve to compare with.
        history: What the qubit did while the trace was measured, to be drawn beneath it.
        title: Plain text for the top of the figure.
        compact: Draw it small, with no heading or legend, for a page that has many.

    Examples:
        >>> from qiskit_paraqnn.plotting import plot_reconstruction
        >>> from qiskit_paraqnn import ParaQNNT1, analyze, backend_from_profile
        >>> data = ParaQNNT1(qubit=0).run(backend_from_profile(seed=1), analysis=None)
        >>> plot_reconstruction(analyze(data)[0].result, title="Qubit 0").savefig("t1.png")
    """
    start, stop = result.trace.times.min(), result.trace.times.max()
    segments = sample_segments(result, start, stop)
    crowded = [each for each in segments if is_crowded(each.times, each.mean, stop - start)][:3]
    heading = [] if compact else _heading(result, title)

    # A signal in volts has its power of ten in the label, where nothing else is in the way.
    size = np.abs(result.trace.values).max()
    power = 0 if size == 0 or 0.03 < size < 1e4 else 3 * math.floor(math.log10(size) / 3)
    factor = f" (×1e{power})" if power else ""

    # Margins are fixed, in inches: a layout engine would double the time to draw.
    width, main_height, top = (5.4, 2.0, 0.1) if compact else (8.0, 2.9, 0.6 + 0.2 * len(heading))
    followed = _followed(result, history) if history else []
    height = top + main_height + 1.6 + _ROW_HEIGHT * (bool(crowded) + len(followed))
    figure = NotebookFigure(figsize=(width, height))
    for row, (line, style) in enumerate(heading):
        y = 1 - (0.25 + 0.2 * row) / height
        figure.text(_MARGIN / width, y, line, {"size": 9.5, **style}, parse_math=False)

    def panel(below: float, tall: float, column: int = 0, columns: int = 1) -> Axes:
        share = (width - _MARGIN + 0.35) / columns
        left, bottom = _MARGIN + column * share, height - top - below - tall
        axes = figure.add_axes(
            (left / width, bottom / height, (share - 0.55) / width, tall / height)
        )
        axes.tick_params(labelsize=9)
        axes.yaxis.set_major_formatter(partial(_tick_label, 10.0**power))
        axes.locator_params(nbins=(5 if compact else 7) - columns + 1)
        axes.spines[["top", "right"]].set_visible(False)
        return axes

    main = _Panel(panel(0, main_height), result, start, stop)
    main.draw_signal(segments, standard_fit)
    main.axes.tick_params(labelbottom=False)
    main.axes.set_ylabel(("Signal" if result.trace.shots is None else "P(1)") + factor)
    lower = _Panel(panel(main_height + 0.15, 0.9), result, start, stop)
    lower.draw_noise()
    if not compact:
        _legend(main.axes, lower.axes)

    for column, segment in enumerate(crowded):
        axes = panel(main_height + 1.7, 1.2, column, len(crowded))
        close = _Panel(axes, result, segment.times[0], _close_up_end(result, segment))
        close.draw_signal(sample_segments(result, close.start, close.stop), standard_fit)
        close.label_time("Close-up: time")
        if column == 0:
            axes.set_ylabel(main.axes.get_ylabel())

    for row, name in enumerate(followed, start=bool(crowded)):
        assert history is not None
        axes = panel(main_height + 1.7 + row * _ROW_HEIGHT, 1.2)
        axes.yaxis.set_major_formatter(ScalarFormatter(useOffset=False))
        axes.locator_params(axis="y", nbins=4)
        draw_course(axes, history, name)
    return figure


def _followed(result: Reconstruction, history: Scan) -> list[str]:
    """Return the estimates that moved, or else the one in which a change would show best."""
    moved = [each.details["estimate"] for each in result.findings if each.name == "moved"]
    return moved or [history.tracked]


def _is_turned(trace: Trace) -> np.ndarray:
    """Which points have another phase than the trajectory, which has the one nearest to X."""
    return trace.has_quadratures & (trace.phase != trace.phase[np.abs(trace.phase).argmin()])


def _tick_label(scale: float, value: float, position: int | None) -> str:
    return f"{value / scale:.8g}"


@dataclass
class _Panel:
    """Axes that show the times from `start` to `stop`, in a unit that suits them."""

    axes: Axes
    result: Reconstruction
    start: float
    stop: float

    def __post_init__(self) -> None:
        # Half the reach, so that a sweep to 1.2 ms is still labelled in microseconds.
        self.scale, self.unit = si_scale(max(abs(self.start), abs(self.stop)) / 2, "s")
        margin = 0.015 * (self.stop - self.start)
        self.axes.set_xlim((self.start - margin) / self.scale, (self.stop + margin) / self.scale)
        for time in self.result.switch_times:
            if self.start < time < self.stop:
                self.axes.axvline(time / self.scale, color="0.5", ls=":", lw=1, label="switch")

    def label_time(self, name: str) -> None:
        self.axes.set_xlabel(f"{name} ({self.unit})")

    def draw_signal(self, segments: list[Segment], standard_fit: Curve | None) -> None:
        self._draw_points(self.result.trace.values)
        measured = self.axes.get_ylim()
        for segment in segments:
            self._draw_trajectory(segment)
        self._draw_references(segments)
        self._draw_quadrature(segments)
        if standard_fit is not None:
            self._draw_standard_fit(*map(np.asarray, standard_fit))
        # A fit that ran wild, or a band that is all doubt, must not flatten the data.
        reach = 0.3 * (measured[1] - measured[0])
        low, high = self.axes.get_ylim()
        self.axes.set_ylim(max(low, measured[0] - reach), min(high, measured[1] + reach))

    def draw_noise(self) -> None:
        trace = self.result.trace
        order = np.flatnonzero(trace.is_sweep)
        order = order[np.argsort(trace.times[order])]
        starts = np.arange(0, order.size, max(1, order.size // 1000))
        times = trace.times[order][starts] / self.scale
        noise = np.maximum.reduceat(self.result.noise[order], starts)
        self.axes.fill_between(
            times, -noise, noise, color=_NOISE, alpha=0.5, lw=0, zorder=3, label=_NOISE_LABEL
        )
        self._draw_points(trace.values - self.result.coherent)
        self.axes.locator_params(axis="y", nbins=3)
        self.axes.set_ylabel("Residual")
        self.label_time("Time")

    def _draw_points(self, values: np.ndarray) -> None:
        trace = self.result.trace
        inside = (trace.times >= self.start) & (trace.times <= self.stop)
        turned = _is_turned(trace)
        groups = [
            (~turned & (trace.polarity == each), _POINT_STYLES[each]) for each in _POINT_STYLES
        ]
        for members, style in [*groups, (turned, _QUADRATURE_STYLE)]:
            chosen = inside & members
            if count := np.count_nonzero(chosen):
                self.axes.plot(
                    trace.times[chosen] / self.scale,
                    values[chosen],
                    ls="",
                    markersize=np.clip(14 / count**0.28, 1.2, 5),
                    markeredgewidth=0,
                    alpha=np.clip(25 / count**0.5, 0.12, 0.9),
                    rasterized=count > 2000,
                    zorder=2 if count > 500 else 6,
                    **style,  # type: ignore[arg-type]
                )

    def _draw_trajectory(self, segment: Segment) -> None:
        times, mean, low, high = segment.times, segment.mean, segment.low, segment.high
        if is_crowded(times, mean, self.stop - self.start):
            edges, *sides = envelope(times, mean)
            x = edges / self.scale
            self.axes.fill_between(x, sides[0], sides[1], color=_COHERENT, alpha=0.08, lw=0)
            self.axes.plot(x, np.transpose(sides), color=_COHERENT, label="coherent envelope")
            bounds = [envelope(times, edge) for edge in (low, high)]
            for side in (1, 2):
                self._draw_band(edges, *(np.interp(edges, b[0], b[side]) for b in bounds))
        else:
            label = "coherent trajectory"
            self.axes.plot(times / self.scale, mean, color=_COHERENT, lw=2, zorder=4, label=label)
            self._draw_band(times, low, high)

    def _draw_references(self, segments: list[Segment]) -> None:
        """Draw what the reference points should read: the end level, or the mirrored curve."""
        trace, coherent = self.result.trace, self.result.coherent
        style: dict[str, Any] = {"color": _REFERENCE, "lw": 0.8}
        if (idle := trace.polarity == 0).any():
            self.axes.axhline(coherent[idle].mean(), ls=":", **style)
        if (mirrored := trace.polarity == -1).any():
            twice_level = np.mean(coherent[mirrored] + self.result.predict(trace.times[mirrored]))
            for segment in segments:
                self.axes.plot(segment.times / self.scale, twice_level - segment.mean, **style)

    def _draw_quadrature(self, segments: list[Segment]) -> None:
        """Draw what the points of a second phase should read, where fringes can be made out."""
        trace = self.result.trace
        phases = np.unique(trace.phase[_is_turned(trace)])
        # The paper's network has no phase, so its trajectory is of one quadrature only.
        at_phase = getattr(self.result.trajectory, "at", None)
        if phases.size != 1 or at_phase is None:
            return
        for each in segments:
            if not is_crowded(each.times, each.mean, self.stop - self.start):
                curve = at_phase(each.times, 1.0, phases[0])[0]
                self.axes.plot(each.times / self.scale, curve, color=_REFERENCE, lw=1)

    def _draw_band(self, times: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
        self.axes.fill_between(
            times / self.scale, low, high, color=_COHERENT, alpha=0.3, lw=0, label="2σ band"
        )

    def _draw_standard_fit(self, times: np.ndarray, values: np.ndarray) -> None:
        inside = (times >= self.start) & (times <= self.stop)
        times, values = times[inside], values[inside]
        if times.size < _CLOSE_UP_PERIODS * 4:
            return
        if is_crowded(times, values, self.stop - self.start):
            times, *sides = envelope(times, values)
            values = np.transpose(sides)
        style = {
            "color": _STANDARD,
            "dashes": (3, 3),
            "lw": 1.2,
            "zorder": 5,
            "label": "standard fit",
        }
        self.axes.plot(times / self.scale, values, **style)  # type: ignore[arg-type]


def _close_up_end(result: Reconstruction, segment: Segment) -> float:
    length = np.ptp(segment.times)
    periods = count_periods(segment.mean)
    if periods > segment.times.size / 6:
        # The grid is too coarse to count on.
        periods = max(periods, fastest_frequency(result) * length)
    return segment.times[0] + length * min(1.0, _CLOSE_UP_PERIODS / periods)


def _heading(result: Reconstruction, title: str | None) -> list[tuple[str, dict]]:
    """Return the lines above the panels, each with its text style."""
    lines = [(line, {"weight": "bold", "size": 11}) for line in textwrap.wrap(title or "", 70)[:2]]
    # No-break spaces keep each estimate on one line.
    estimates = [
        f"{name} = {each}{' (bad)' if each.reasons else ''}".replace("= >", ">")
        .replace("= <", "<")
        .replace(" ", "\xa0")
        for name, each in result.estimates.items()
    ]
    lines += [(line, {}) for line in textwrap.wrap("     ".join(estimates), 92)]
    if result.findings:
        seen = "Seen: " + ", ".join(dict.fromkeys(each.name for each in result.findings))
        lines += [(line, {"color": "0.35"}) for line in textwrap.wrap(seen, 100)]
    if result.reasons:
        reason = textwrap.wrap(f"Bad: {result.reasons[0]}", 100, max_lines=2, placeholder=" …")
        lines += [(line, {"color": "#B00020"}) for line in reason]
    return lines


def _legend(main: Axes, lower: Axes) -> None:
    entries: dict[str, Artist] = {}
    for axes in (lower, main):
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    order = sorted(entries, key=lambda label: label in (_NOISE_LABEL, "switch"))
    legend = main.legend(
        [entries[label] for label in order],
        order,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=5 if len(order) <= 5 else 4,
        fontsize=8.5,
        frameon=False,
        borderpad=0,
        columnspacing=1.3,
    )
    for handle in legend.legend_handles:
        if handle is not None and hasattr(handle, "set_markersize"):
            handle.set(markersize=5, alpha=1)
