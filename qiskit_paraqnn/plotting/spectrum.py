"""The figure of a noise spectrum, with the decays behind it."""

from __future__ import annotations

import math
import textwrap
from typing import TYPE_CHECKING

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from ..units import si_scale
from .figure import headed_figure

if TYPE_CHECKING:
    from ..method.spectrum.spectrum import Spectrum

_SPECTRUM, _RELAXATION, _BAD = "#0072B2", "#D55E00", "#B00020"
# The spectrum is drawn this factor past its band, to show where the knowledge ends.
_MARGIN = 2.0
_SAMPLES = 500


def plot_spectrum(spectrum: Spectrum, *, title: str | None = None) -> Figure:
    """Draw the decays with their fit, T2 against the pulse count, and the spectrum with its band.

    Args:
        spectrum: What `noise_spectrum` returned.
        title: Plain text for the top of the figure.

    Examples:
        >>> from qiskit_paraqnn import ParaQNNCPMG, analyze, backend_from_profile
        >>> from qiskit_paraqnn.plotting import plot_spectrum
        >>> experiment = ParaQNNCPMG(qubit=0, pulses=[1, 2, 4])
        >>> data = experiment.run(backend_from_profile(seed=1), analysis=None)
        >>> plot_spectrum(analyze(data)[-1].spectrum).savefig("spectrum.png")
    """
    lines = _heading(spectrum, title or "Noise spectrum")
    figure, margins = headed_figure(lines, height=5.2, left=0.075)
    grid = figure.add_gridspec(
        2, 2, **margins,
        width_ratios=(1, 1.35), height_ratios=(1.5, 1), wspace=0.2, hspace=0.32,
    )  # fmt: skip
    counts = sorted(set(spectrum.pulses))
    colours = dict(zip(counts, colormaps["viridis"](np.linspace(0, 0.9, len(counts))), strict=True))
    _draw_decays(figure.add_subplot(grid[0, 0]), spectrum, colours)
    _draw_times(figure.add_subplot(grid[1, 0]), spectrum, colours)
    _draw_density(figure.add_subplot(grid[:, 1]), spectrum)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9)
    return figure


def _heading(spectrum: Spectrum, title: str) -> list[tuple[str, dict]]:
    lines: list[tuple[str, dict]] = [(title[:100], {"weight": "bold", "size": 11})]
    if spectrum.findings:
        lines += [(line, {}) for line in textwrap.wrap(spectrum.summary, 125)]
    for reason in spectrum.reasons[:1]:
        lines += [(line, {"color": _BAD}) for line in textwrap.wrap(f"Bad: {reason}", 125)]
    return lines


def _draw_decays(axes: Axes, spectrum: Spectrum, colours: dict[int, np.ndarray]) -> None:
    scale, unit = si_scale(max(each.times.max() for each in spectrum.traces) / 2, "s")
    for trace, pulses, fitted in zip(
        spectrum.traces, spectrum.pulses, spectrum.coherent, strict=True
    ):
        shown = np.flatnonzero(trace.polarity != 0)
        shown = shown[np.argsort(trace.times[shown])]
        times, points, curve = trace.times[shown], trace.values[shown], fitted[shown]
        # Mirrored points are turned about the end level, to lie on their decay.
        mirrored = trace.polarity[shown] == -1
        points, curve = (np.where(mirrored, 2 * spectrum.end_level - a, a) for a in (points, curve))
        axes.plot(
            times / scale, points, "o", color=colours[pulses], markersize=3, markeredgewidth=0
        )
        if pulses:
            fine, own = np.linspace(times[0], times[-1], 300), curve - spectrum.decay(pulses, times)
            times, curve = fine, spectrum.decay(pulses, fine) + np.interp(fine, times, own)
        axes.plot(times / scale, curve, color=colours[pulses], lw=1)
    axes.set_xlabel(f"Evolution time ({unit})")
    axes.set_ylabel("Signal" if spectrum.traces[0].shots is None else "Population")


def _draw_times(axes: Axes, spectrum: Spectrum, colours: dict[int, np.ndarray]) -> None:
    scale, unit = si_scale(min(each.value for each in spectrum.t2.values()), "s")
    for pulses, t2 in spectrum.t2.items():
        is_limit = t2.lower_limit is not None
        axes.errorbar(
            pulses,
            (t2.lower_limit or t2.value) / scale,
            0 if is_limit else min(2 * t2.stderr, t2.value) / scale,
            marker="^" if is_limit else "o",
            markersize=6,
            markerfacecolor="white" if t2.reasons else None,
            color=colours[pulses],
        )
    if spectrum.t1 and (ceiling := 2 * spectrum.t1.value / scale) < 4 * axes.get_ylim()[1]:
        axes.axhline(ceiling, color=_RELAXATION, ls="--", lw=1)
        place = axes.get_yaxis_transform()
        axes.text(0.02, ceiling, "2 T1", color=_RELAXATION, size=9, va="bottom", transform=place)
    axes.set_xscale("log")
    counts = list(spectrum.t2)
    labelled = counts if len(counts) <= 7 else [*counts[:-2:2], counts[-1]]
    axes.set_xticks(labelled, list(map(str, labelled)))
    axes.minorticks_off()
    axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
    axes.set(xlabel="π pulses", ylabel=f"T2 ({unit})")


def _draw_density(axes: Axes, spectrum: Spectrum) -> None:
    low, high = spectrum.frequency_range
    lines = [each.details["frequency"] for each in spectrum.findings if each.name == "line"]
    start, stop = min([low, *lines]) / _MARGIN, max([high, *lines]) * _MARGIN
    inside = np.geomspace(low, high, _SAMPLES)
    everywhere = np.union1d(np.geomspace(start, stop, _SAMPLES), inside)
    lower, upper = spectrum.band(everywhere)
    if spectrum.is_upper_limit:
        shown = spectrum.band(inside)[1]
        axes.fill_between(everywhere, 0, upper, color=_SPECTRUM, alpha=0.2, lw=0)
        axes.plot(inside, shown, color=_SPECTRUM, lw=2, label="upper limit (2σ)")
    else:
        shown = spectrum.predict(inside)
        axes.fill_between(
            everywhere, lower, upper, color=_SPECTRUM, alpha=0.25, lw=0, label="2σ band"
        )
        axes.plot(everywhere, spectrum.predict(everywhere), color=_SPECTRUM, lw=1, ls=":")
        axes.plot(inside, shown, color=_SPECTRUM, lw=2, label="spectrum")
    bottom, top = shown.min() / 4, shown.max() * 3
    if spectrum.t1 and bottom < (level := 1 / (2 * math.pi**2 * spectrum.t1.value)) < 5 * top:
        axes.axhline(level, color=_RELAXATION, ls="--", lw=1, label="as harmful as relaxation")
        top = max(top, 2 * level)
    axes.axvspan(start, low, color="0.5", alpha=0.1, lw=0, label="outside the probed band")
    axes.axvspan(high, stop, color="0.5", alpha=0.1, lw=0)
    axes.set(xscale="log", yscale="log", xlim=(start, stop), ylim=(bottom, top))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if stop < 3e3 * start else (1,)))
    axes.xaxis.set_major_formatter(EngFormatter("Hz"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set(xlabel="Frequency", ylabel="Frequency noise (Hz²/Hz)")
    axes.legend(frameon=False, fontsize=9, loc="upper right")
    named = [each for each in spectrum.findings if each.name != "limit"]
    text = "\n".join(line for each in named for line in textwrap.wrap(each, 70))
    axes.text(0.02, 0.02, text, size=8.5, color="0.25", transform=axes.transAxes, parse_math=False)
