"""A chip, with each qubit coloured by what was measured on it."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, RegularPolygon
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from ..result import Estimate
from ..units import si_scale
from .figure import NotebookFigure

Position = tuple[int, int]
_PITCH = 0.36  # inches between neighbours
_BAD: dict[str, Any] = {"facecolor": "white", "edgecolor": "0.2", "linewidth": 0.8}
_UNMEASURED: dict[str, Any] = {"facecolor": "0.92", "edgecolor": "0.75", "linewidth": 0.5}
_AVOID: dict[str, Any] = {"facecolor": "none", "edgecolor": "#D7191C", "linewidth": 1.8}
_LIMIT: dict[str, Any] = {"facecolor": "#21918C", "edgecolor": "none", "linewidth": 0}
# No error is drawn as smaller, since its scale is logarithmic.
_LEAST_ERROR = 1e-3


def plot_device_map(
    quantities: Mapping[str, Mapping[int, Estimate | None]],
    coupling: Iterable[Sequence[int]] = (),
    *,
    title: str = "",
    avoid: Collection[int] = (),
) -> Figure:
    """Draw one map for each quantity.

    Args:
        quantities: For each name, such as "T1", each measured qubit's estimate; None if it failed.
            A quantity with no unit is taken for an error, and shown in percent.
        coupling: Pairs of neighbours. Without any, the qubits are set out in a grid.
        title: Plain text for the top of the figure.
        avoid: The qubits to ring in red.

    Examples:
        >>> from qiskit_paraqnn import Estimate
        >>> from qiskit_paraqnn.plotting import plot_device_map
        >>> t1 = {0: Estimate(120e-6, 2e-6, "s"), 1: Estimate(15e-6, 1e-6, "s"), 2: None}
        >>> plot_device_map({"T1": t1}, [(0, 1), (1, 2)], avoid=[1]).savefig("map.png")
    """
    pairs = [(first, second) for first, second in coupling]
    qubits = {qubit for each in (*quantities.values(), *pairs) for qubit in each}
    positions = lay_out(qubits, pairs)
    columns, rows = np.max(list(positions.values()), axis=0) + 1
    wide, tall = _PITCH * columns, _PITCH * rows
    across = min(len(quantities), 2 if columns > 8 or len(quantities) == 4 else 3)
    cell = (max(wide, 2.4) + 0.5, tall + 1.0)
    width = max(across * cell[0], 6.5)
    height = math.ceil(len(quantities) / across) * cell[1] + 0.8
    figure = NotebookFigure(figsize=(width, height))
    figure.text(0.25 / width, 1 - 0.3 / height, title, weight="bold", parse_math=False)
    for index, (name, estimates) in enumerate(quantities.items()):
        left = (0.25 + index % across * cell[0]) / width
        top = 1 - (0.5 + index // across * cell[1]) / height
        axes = figure.add_axes((left, top - tall / height, wide / width, tall / height))
        axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
        axes.set_axis_off()
        bar = figure.add_axes((left, top - (tall + 0.25) / height, 2.4 / width, 0.12 / height))
        lines = [[positions[qubit] for qubit in pair] for pair in pairs]
        axes.add_collection(LineCollection(lines, color="0.75", zorder=0))
        _draw_qubits(axes, bar, name, estimates, positions)
        rings = [Circle(positions[qubit], 0.5, **_AVOID) for qubit in qubits if qubit in avoid]
        axes.add_collection(PatchCollection(rings, match_original=True, clip_on=False))
    if key := _key(quantities, qubits, avoid):
        figure.legend(handles=key, loc="lower left", ncols=len(key), frameon=False, fontsize=9)
    return figure


def lay_out(qubits: Iterable[int], pairs: Sequence[tuple[int, int]]) -> dict[int, Position]:
    """Return a column and a row for each qubit.

    IBM numbers its lattices along their rows. So each run of consecutive, coupled qubits is a
    row, and it hangs beneath the earlier qubit that it is coupled to.
    """
    order = sorted(qubits)
    if not pairs:
        across = math.ceil(math.sqrt(2 * len(order)))
        return {qubit: (index % across, index // across) for index, qubit in enumerate(order)}
    neighbours = defaultdict(set)
    for first, second in pairs:
        neighbours[first].add(second)
        neighbours[second].add(first)
    chains: list[list[int]] = []
    for qubit in order:
        if chains and chains[-1][-1] in neighbours[qubit] and chains[-1][-1] == qubit - 1:
            chains[-1].append(qubit)
        else:
            chains.append([qubit])

    placed: dict[int, Position] = {}
    for chain in chains:
        anchors = [
            (placed[other][0] - offset, placed[other][1] + 1)
            for offset, qubit in enumerate(chain)
            for other in sorted(neighbours[qubit] & placed.keys())
        ]
        column, row = anchors[0] if anchors else (0, 0)
        taken = set(placed.values())
        while any((column + offset, row) in taken for offset in range(len(chain))):
            row += 1
        placed |= {qubit: (column + offset, row) for offset, qubit in enumerate(chain)}
    least = min(column for column, _ in placed.values())
    return {qubit: (column - least, row) for qubit, (column, row) in placed.items()}


def _key(
    quantities: Mapping[str, Mapping[int, Estimate | None]],
    qubits: set[int],
    avoid: Collection[int],
) -> list[Line2D]:
    shown = {_sort_of(each) for by_qubit in quantities.values() for each in by_qubit.values()}
    if any(qubits - by_qubit.keys() for by_qubit in quantities.values()):
        shown.add("not measured")
    if qubits.intersection(avoid):
        shown.add("avoid")
    marks = {
        "lower limit": ("^", _LIMIT),
        "upper limit": ("v", _LIMIT),
        "bad or failed": ("o", _BAD),
        "not measured": ("o", _UNMEASURED),
        "avoid": ("o", _AVOID),
    }
    return [
        Line2D(
            [],
            [],
            linestyle="",
            marker=marker,
            markersize=11,
            markerfacecolor=style["facecolor"],
            markeredgecolor=style["edgecolor"],
            markeredgewidth=style["linewidth"],
            label=label,
        )
        for label, (marker, style) in marks.items()
        if label in shown
    ]


def _sort_of(estimate: Estimate | None) -> str:
    if estimate and estimate.lower_limit is not None:
        return "lower limit"
    if estimate and estimate.upper_limit is not None:
        return "upper limit"
    return "good" if estimate and not estimate.reasons else "bad or failed"


def _colour_scale(values: np.ndarray, unit: str) -> tuple[ScalarMappable, float, str]:
    """Return the colours, with the factor and the name of their unit. Brighter is better."""
    if not unit:
        low, high = 100 * np.maximum([values.min(), values.max()], _LEAST_ERROR)
        norm = LogNorm(low, max(high, 3 * low), clip=True)
        return ScalarMappable(norm, colormaps["viridis_r"]), 0.01, "%"
    scale, unit = si_scale(np.median(values), unit)
    spread = max(np.ptp(values), 0.1 * np.abs(values).max()) / 2
    middle = (values.min() + values.max()) / 2
    limits = Normalize((middle - spread) / scale, (middle + spread) / scale, clip=True)
    return ScalarMappable(limits, colormaps["viridis"]), scale, unit


def _draw_qubits(
    axes: Axes,
    bar: Axes,
    name: str,
    estimates: Mapping[int, Estimate | None],
    positions: Mapping[int, Position],
) -> None:
    known = {q: each for q, each in estimates.items() if each and _sort_of(each) != "bad or failed"}
    values = {q: each.lower_limit or each.upper_limit or each.value for q, each in known.items()}
    # Limits take their colours from the scale of the good values, which they must not stretch.
    scaled = [each.value for each in known.values() if not each.reasons] or list(values.values())
    unit = next((each.unit for each in known.values()), "")
    colours, scale, unit = _colour_scale(np.array(scaled or [0.0]), unit)
    marks = []
    for qubit, position in positions.items():
        style, ink = _BAD if qubit in estimates else _UNMEASURED, "0.2"
        if qubit in known:
            colour = colours.to_rgba(np.array([values[qubit] / scale]))[0]
            style = {"facecolor": colour, "edgecolor": "none", "linewidth": 0}
            ink = "white" if colour[1] < 0.66 else "black"
        # The y axis points down.
        turn = {"lower limit": math.pi, "upper limit": 0.0}.get(_sort_of(estimates.get(qubit)))
        marks.append(
            Circle(position, 0.4, **style)
            if turn is None
            else RegularPolygon(position, 3, radius=0.56, orientation=turn, **style)
        )
        size = 7 if turn is None else 6
        axes.text(*position, str(qubit), ha="center", va="center_baseline", size=size, color=ink)
    axes.add_collection(PatchCollection(marks, match_original=True, clip_on=False))
    if known:
        axes.figure.colorbar(colours, cax=bar, orientation="horizontal")
        bar.tick_params(labelsize=8)
        if isinstance(colours.norm, LogNorm):
            bar.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            bar.xaxis.set_major_formatter(FormatStrFormatter("%g"))
            bar.xaxis.set_minor_formatter(NullFormatter())
    else:
        bar.set(xticks=[], yticks=[])
    bar.set_xlabel(f"{name} ({unit})" if known else f"{name}: no good estimate", parse_math=False)
