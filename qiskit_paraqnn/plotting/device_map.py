"""A chip, with each qubit coloured by what was measured on it."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch

from ..result import Estimate
from ..units import si_scale
from .figure import NotebookFigure

Position = tuple[int, int]
_PITCH = 0.36  # inches between neighbours
_BAD: dict[str, Any] = {"facecolor": "white", "edgecolor": "#B00020", "linewidth": 1.5}
_UNMEASURED: dict[str, Any] = {"facecolor": "0.92", "edgecolor": "0.75", "linewidth": 0.5}


def plot_device_map(
    quantities: Mapping[str, Mapping[int, Estimate | None]],
    coupling: Iterable[Sequence[int]] = (),
    *,
    title: str = "",
) -> Figure:
    """Draw one map for each quantity.

    Args:
        quantities: For each name, such as "T1", each measured qubit's estimate; None if it failed.
        coupling: Pairs of neighbours. Without any, the qubits are set out in a grid.
        title: Plain text for the top of the figure.
    """
    pairs = [(first, second) for first, second in coupling]
    qubits = {qubit for each in (*quantities.values(), *pairs) for qubit in each}
    positions = lay_out(qubits, pairs)
    columns, rows = np.max(list(positions.values()), axis=0) + 1
    wide, tall = _PITCH * columns, _PITCH * rows
    across = len(quantities) if columns <= 8 else min(len(quantities), 2)
    cell = (max(wide, 2.4) + 0.5, tall + 1.0)
    width = max(across * cell[0], 5.0)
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
    key = []
    if any(not each or each.reasons for by in quantities.values() for each in by.values()):
        key.append(Patch(label="bad or failed", **_BAD))
    if any(qubits - by_qubit.keys() for by_qubit in quantities.values()):
        key.append(Patch(label="not measured", **_UNMEASURED))
    if key:
        figure.legend(handles=key, loc="lower left", ncols=2, frameon=False, fontsize=9)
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


def _draw_qubits(
    axes: Axes,
    bar: Axes,
    name: str,
    estimates: Mapping[int, Estimate | None],
    positions: Mapping[int, Position],
) -> None:
    good = {qubit: each for qubit, each in estimates.items() if each and each.quality == "good"}
    values = np.array([each.value for each in good.values()] or [0.0])
    scale, unit = si_scale(np.median(values), next((each.unit for each in good.values()), ""))
    spread = max(np.ptp(values), 0.1 * np.abs(values).max()) / 2
    middle = (values.min() + values.max()) / 2
    colours = ScalarMappable(
        Normalize((middle - spread) / scale, (middle + spread) / scale), colormaps["viridis"]
    )
    circles = []
    for qubit, position in positions.items():
        style, ink = _BAD if qubit in estimates else _UNMEASURED, "0.2"
        if qubit in good:
            level = 0.5 + (good[qubit].value - middle) / (2 * spread)
            style = {"facecolor": colours.cmap(level), "edgecolor": "none", "linewidth": 0}
            ink = "white" if level < 0.6 else "black"
        circles.append(Circle(position, 0.4, **style))
        axes.text(*position, str(qubit), ha="center", va="center_baseline", size=7, color=ink)
    axes.add_collection(PatchCollection(circles, match_original=True))
    if good:
        axes.figure.colorbar(colours, cax=bar, orientation="horizontal")
        bar.tick_params(labelsize=8)
    else:
        bar.set(xticks=[], yticks=[])
    bar.set_xlabel(f"{name} ({unit})" if good else f"{name}: no good estimate", parse_math=False)
