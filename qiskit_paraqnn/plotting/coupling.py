"""The figure of a ZZ measurement."""

from __future__ import annotations

import math
import textwrap
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..units import si_scale
from .figure import NotebookFigure

if TYPE_CHECKING:
    from ..method.zz.coupling import Coupling

_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7")
_NAMES = {0: "X", 90: "Y"}
# A sweep with more periods than the first number gets a close-up of the second.
_CROWDED_PERIODS, _CLOSE_UP_PERIODS = 12, 3
_MOST_SAMPLES = 20_000


def plot_coupling(coupling: Coupling, *, title: str | None = None) -> Figure:
    """Draw the fringes for each state of the neighbour, with the joint fit.

    Args:
        coupling: An outcome's `coupling`.
        title: Plain text for the top of the figure.

    Examples:
        >>> from qiskit_paraqnn import ParaQNNZZ, analyze, backend_from_profile
        >>> from qiskit_paraqnn.plotting import plot_coupling
        >>> backend = backend_from_profile("calibrations/coupled_pair.json", seed=1)
        >>> outcomes = analyze(ParaQNNZZ((0, 1)).run(backend, analysis=None))
        >>> coupling = next(each.coupling for each in outcomes if each.coupling)
        >>> plot_coupling(coupling).savefig("zz.png")
    """
    span = max(each.times.max() for each in coupling.traces)
    stops = [span]
    if coupling.fastest_frequency * span > _CROWDED_PERIODS:
        stops.insert(0, _CLOSE_UP_PERIODS / coupling.fastest_frequency)
    figure = NotebookFigure(figsize=(9, 5.6))
    figure.subplots_adjust(left=0.08, right=0.98, bottom=0.1, top=0.82, hspace=0.3, wspace=0.08)
    ratios = (1, 2)[: len(stops)]
    grid = figure.subplots(
        2, len(stops), sharex="col", sharey=True, squeeze=False, width_ratios=ratios
    )
    for neighbour, row in enumerate(grid):
        for axes, stop in zip(row, stops, strict=True):
            _draw(axes, coupling, neighbour, stop)
        row[0].set_title(f"Neighbour prepared in {neighbour}", loc="left", size=10)
        row[0].set_ylabel("Signal" if coupling.traces[0].shots is None else "P(1)")
    grid[0, -1].legend(loc="lower right", bbox_to_anchor=(1, 0.97), ncols=4, frameon=False)
    figure.text(0.08, 0.95, (title or "ZZ")[:90], weight="bold", size=11, parse_math=False)
    verdict = "".join(f"     Bad: {each}" for each in coupling.zz.reasons[:1])
    lines = textwrap.wrap(f"zz = {coupling.zz}{verdict}", 115, max_lines=2, placeholder=" …")
    figure.text(0.08, 0.935, "\n".join(lines), size=9.5, va="top", parse_math=False)
    return figure


def _draw(axes: Axes, coupling: Coupling, neighbour: int, stop: float) -> None:
    trace, (scale, unit) = coupling.traces[neighbour], si_scale(stop / 2, "s")
    periods = coupling.fastest_frequency * stop
    times = np.linspace(0, stop, int(np.clip(20 * periods, 400, _MOST_SAMPLES)))
    width, alpha = (0.5, 0.35) if periods > _CROWDED_PERIODS else (1.3, 1.0)
    for phase, colour in zip(np.unique(trace.phase), _COLOURS, strict=False):
        degrees, chosen = round(math.degrees(phase)), trace.phase == phase
        curve = coupling.predict(times, neighbour, phase)
        axes.plot(times / scale, curve, color=colour, lw=width, alpha=alpha)
        label = _NAMES.get(degrees, f"{degrees}°")
        points = trace.times[chosen] / scale, trace.values[chosen]
        axes.plot(*points, "o", color=colour, markersize=3.5, zorder=3, label=label)
    axes.set_xlim(-0.015 * stop / scale, 1.015 * stop / scale)
    axes.spines[["top", "right"]].set_visible(False)
    if neighbour:
        axes.set_xlabel(f"Time ({unit})")
