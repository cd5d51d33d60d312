"""The figure of a scan: the data as an image, and an estimate with its jumps and histogram."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from ..units import si_scale
from .figure import headed_figure

if TYPE_CHECKING:
    from ..method.scan.scan import Scan

_ESTIMATE, _JUMP, _BAD, _ALONE = "#0072B2", "#D55E00", "#B00020", "0.6"
_MOST_ROWS, _MOST_FINDINGS, _MOST_JUMP_LINES, _BINS = 120, 5, 60, 40
# A gap of more than this many usual ones is left empty.
_PAUSE = 3.0


def plot_scan(scan: Scan, name: str, *, title: str | None = None) -> Figure:
    """Draw a scan's data and one of its estimates.

    Args:
        scan: What `reconstruct_scan` returned.
        name: Which estimate.
        title: Plain text for the top of the figure.

    Examples:
        >>> from qiskit_paraqnn.plotting import plot_scan
        >>> from qiskit_paraqnn import ParaQNNT1, analyze, backend_from_profile
        >>> data = ParaQNNT1(qubit=0).run(backend_from_profile(seed=1), analysis=None)
        >>> plot_scan(analyze(data)[0].scan, "T1").savefig("scan.png")
    """
    lines = _heading(scan, name, title or f"{name} along {scan.name}")
    figure, margins = headed_figure(lines, height=5.6, left=0.08)
    grid = figure.add_gridspec(
        2, 2, **margins,
        width_ratios=(6, 1), height_ratios=(1, 1.25), wspace=0.03, hspace=0.07,
    )  # fmt: skip
    image = figure.add_subplot(grid[0, 0])
    course = figure.add_subplot(grid[1, 0], sharex=image)
    histogram = figure.add_subplot(grid[1, 1], sharey=course)

    colours = _draw_data(image, scan, draw_course(course, scan, name, histogram))
    label = "Signal" if scan.traces[0].shots is None else "Population"
    figure.colorbar(colours, image.inset_axes((1.02, 0, 0.02, 1)), label=label)
    histogram.set_xlabel("Traces")
    course.legend(frameon=False, fontsize=9, ncols=4, loc="upper right")
    image.tick_params(labelbottom=False)
    histogram.tick_params(labelleft=False)
    for axes in (course, histogram):
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def draw_course(axes: Axes, scan: Scan, name: str, side: Axes | None = None) -> np.ndarray:
    """Draw an estimate and its jumps, with its histogram on `side`. Return each trace's x."""
    # A clock is shown from its start, since it may count from any epoch.
    start = scan.along.min() if scan.axis.is_clock else 0.0
    extent = float(np.abs(scan.along - start).max())
    scale, unit = scan.axis.scale(extent) or si_scale(extent, scan.unit)
    positions = (scan.along - start) / scale
    _draw_estimate(axes, side, scan, name, positions)
    _draw_jumps(axes, (np.array(scan.jumps if name == scan.tracked else []) - start) / scale)
    axes.set_xlabel(scan.name + (f" ({unit})" if unit else ""), parse_math=False)
    return positions


def _heading(scan: Scan, name: str, title: str) -> list[tuple[str, dict]]:
    lines: list[tuple[str, dict]] = [(title[:100], {"weight": "bold", "size": 11})]
    for finding in scan.findings[:_MOST_FINDINGS]:
        lines += [(line, {}) for line in textwrap.wrap(finding, 125)]
    if bad := [each[0] for each in scan.estimates[name].reasons if each]:
        text = f"{len(bad)} of {len(scan.traces)} bad. {max(set(bad), key=bad.count)}"
        lines += [(line, {"color": _BAD}) for line in textwrap.wrap(text, 125)]
    return lines


def _draw_data(axes: Axes, scan: Scan, positions: np.ndarray) -> ScalarMappable:
    """Each trace is a column, in which every cell shows the nearest point of one quadrature."""
    delays = np.unique(np.concatenate([each.times[each.polarity != 0] for each in scan.traces]))
    if delays.size > _MOST_ROWS:
        delays = np.linspace(delays[0], delays[-1], _MOST_ROWS)
    places, column = np.unique(positions, return_inverse=True)
    cells = np.full((delays.size, 2 * places.size - 1), np.nan)
    for trace, index in zip(scan.traces, column, strict=True):
        is_shown = trace.polarity == trace.polarity.max()
        if trace.has_quadratures and np.unique(trace.phase).size <= 4:
            is_shown &= trace.phase == trace.phase[is_shown].min()
        times, point = np.unique(trace.times[is_shown], return_inverse=True)
        values = np.bincount(point, trace.values[is_shown]) / np.bincount(point)
        nearest = np.searchsorted((times[1:] + times[:-1]) / 2, delays)
        slack = np.ptp(times) / times.size
        is_inside = (delays >= times[0] - slack) & (delays <= times[-1] + slack)
        cells[:, 2 * index] = np.where(is_inside, values[nearest], np.nan)
    gaps = np.diff(places)
    usual = np.median(gaps)
    reach = np.where(gaps > _PAUSE * usual, usual, gaps) / 2
    edges = np.column_stack(
        [places - np.append(usual / 2, reach), places + np.append(reach, usual / 2)]
    )
    scale, unit = si_scale(delays[-1] / 2, "s")
    rows = np.concatenate([delays[:1], (delays[1:] + delays[:-1]) / 2, delays[-1:]]) / scale
    low, high = np.nanquantile(cells, [0.002, 0.998])
    axes.set_ylabel(f"Delay ({unit})")
    return axes.pcolormesh(edges.ravel(), rows, cells, vmin=low, vmax=high, rasterized=True)


def _draw_estimate(
    axes: Axes, side: Axes | None, scan: Scan, name: str, positions: np.ndarray
) -> None:
    order = np.argsort(positions, kind="stable")
    series, alone = scan.estimates[name].taken(order), scan.unsmoothed[name].value[order]
    is_good, x = series.quality == "good", positions[order]
    is_shown = is_good if is_good.any() else np.isfinite(series.value)
    scale, unit = si_scale(np.abs(series.value[is_shown]).max(initial=0.0), series.unit)
    value, error, alone = series.value / scale, 2 * series.stderr / scale, alone / scale
    axes.set_ylabel(f"{name} ({unit})")

    # A point of no value in each pause breaks the line there.
    gaps = np.diff(x)
    pauses = np.flatnonzero(gaps > _PAUSE * np.median(gaps[gaps > 0])) + 1
    good = np.where(is_good, value, np.nan)
    at, line, band = (np.insert(each, pauses, np.nan) for each in (x, good, error))
    is_sparse = x.size <= _BINS
    axes.plot(x, alone, ".", color=_ALONE, markersize=3, label="each trace alone")
    axes.fill_between(at, line - band, line + band, color=_ESTIMATE, alpha=0.3, lw=0)
    axes.plot(at, line, "o-" if is_sparse else "-", color=_ESTIMATE, ms=4, label="estimate, 2σ")
    if is_sparse:
        axes.errorbar(x, good, error, ls="", color=_ESTIMATE)
    if not is_good.all():
        axes.plot(x[~is_good], value[~is_good], "x", color=_BAD, markersize=4, label="bad")
    if not is_shown.any():
        return
    low = min((value - error)[is_shown].min(), np.quantile(alone[is_shown], 0.01))
    high = max((value + error)[is_shown].max(), np.quantile(alone[is_shown], 0.99))
    span = high - low or abs(high) or 1.0
    limits = low - 0.06 * span, high + 0.2 * span
    axes.set_ylim(limits)
    if side is None:
        return
    for values, colour, alpha in ((alone, _ALONE, 0.5), (value, _ESTIMATE, 0.8)):
        side.hist(
            values[is_shown],
            _BINS,
            range=limits,
            orientation="horizontal",
            color=colour,
            alpha=alpha,
        )


def _draw_jumps(axes: Axes, positions: np.ndarray) -> None:
    if positions.size:
        # Many lines would hide the estimate, so they shrink to ticks.
        top = 0.88 if positions.size <= _MOST_JUMP_LINES else 0.03
        place = axes.get_xaxis_transform()
        axes.vlines(positions, 0, top, _JUMP, ":", label="jump", lw=1, transform=place, zorder=1)
