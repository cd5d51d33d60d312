"""The truth channel: a level, and parts that decay or oscillate under the network's shapes.

    t(x) = level + polarity * sum over parts of E(u / T) * (a cos p + b sin p)
    p    = frequency * u + wander(u) - phase

`u` is the clock of a part, which runs only within its segment. A part holds its value when its
clock stops, so `t` is continuous at a switch. That tells a change in the dynamics from a step in
the noise. Beating tones share their envelope and their starting phase, as parts of one prepared
state do.

A `Form` says where in the parameter vector each number stands. Derivatives are written out, since
automatic differentiation costs many times more at these sizes.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .network.channels import FIRST_LOG_TIME, LOG_TIME_STEP, NODES
from .network.layers import Array, library

if TYPE_CHECKING:
    from .network.network import Network

LEVEL = 0
"""Where the level stands in every parameter vector."""

_INSTANT = 1e-13
_LOG_FIRST_MOMENT = math.log(_INSTANT) / 2
# Beyond this, an envelope is zero to within any noise, and its derivatives stay finite.
_LARGEST_LOG_EXPONENT = 4.0


class Points(NamedTuple):
    """Where to evaluate the truth. Each field is a number or has shape `(n,)`."""

    x: np.ndarray
    polarity: np.ndarray | float = 1.0
    phase: np.ndarray | float = 0.0


class Sideband(NamedTuple):
    """A further tone: its size over the main tone's, and its distance in frequency."""

    share: int
    offset: int


@dataclass(frozen=True)
class Part:
    """A decay, or fringes under one envelope.

    Attributes:
        shape: Moves along the tangents of the rival's shape, then free modes. Without it, the
            envelope is exponential.
        wander: Sizes of the network's phase modes, then of free ones.
        duration: The time over which the phase modes run.
    """

    cosine: int
    log_time: int
    sine: int | None = None
    frequency: int | None = None
    segment: int = 0
    shape: range = range(0)
    sidebands: tuple[Sideband, ...] = ()
    wander: range = range(0)
    duration: float = 1.0

    @property
    def is_tone(self) -> bool:
        return self.frequency is not None


class Fold(NamedTuple):
    """The readout gives a magnitude: `origin + sign * hypot(t, floor)`."""

    origin: int
    floor: int
    sign: float


@dataclass(frozen=True)
class Form:
    """One way to explain a trace. With no parts, it says that there is no signal."""

    parts: tuple[Part, ...] = ()
    switches: range = range(0)
    jumps: range = range(0)
    fold: Fold | None = None

    @cached_property
    def linear(self) -> list[int]:
        """The parameters in which the truth is linear, or would be without a fold."""
        sizes = [k for part in self.parts for k in (part.cosine, part.sine) if k is not None]
        return [LEVEL, *sizes, *self.jumps]

    def limits(self, values: np.ndarray, segment: int) -> tuple[float, float]:
        """Return when a segment starts and stops, for one parameter vector."""
        edges = (0.0, *values[self.switches.start : self.switches.stop].tolist(), 1.0)
        return edges[segment], edges[segment + 1]


def evaluate(
    form: Form, values: np.ndarray, shapes: np.ndarray, network: Network, points: Points
) -> np.ndarray:
    """Return the derivatives of the truth by each parameter, and last the truth itself.

    Args:
        values: One parameter vector for each rival, shape `(rivals, p)`.
        shapes: Which of the network's shapes each rival has, shape `(rivals,)`.

    Returns:
        Shape `(rivals, p + 1, n)`.
    """
    columns = np.zeros((len(values), values.shape[1] + 1, points.x.size))
    numbers = values.T[..., None]
    for part in form.parts:
        _add_part(columns, form, part, numbers, shapes, network, points)
    for switch, jump in zip(form.switches, form.jumps, strict=False):
        columns[:, jump] = points.x > numbers[switch]
        columns[:, -1] += numbers[jump] * columns[:, jump]
    columns[:, LEVEL] = 1
    columns[:, -1] += numbers[LEVEL]
    if fold := form.fold:
        length = np.hypot(columns[:, -1], numbers[fold.floor]) + _INSTANT
        columns[:, :-1] *= (fold.sign * columns[:, -1] / length)[:, None]
        columns[:, fold.origin] = 1
        columns[:, fold.floor] = fold.sign * numbers[fold.floor] / length
        columns[:, -1] = numbers[fold.origin] + fold.sign * length
    return columns


def in_other_shapes(
    form: Form, values: np.ndarray, shapes: np.ndarray, network: Network, points: Points
) -> np.ndarray:
    """Like `evaluate`, for each rival in each unmoved shape, but linear about its own envelope.

    `G` is linear in the moves, so one step from here finds how any shape imitates that envelope.
    From the shape itself, which may be far off, that takes many.
    """
    main, numbers = form.parts[0], values.T[..., None]
    moves, count = slice(main.shape.start, main.shape.stop), network.shapes.shape[1]
    clock = _clock(form, main, numbers, points.x)
    log_time = np.log(np.maximum(clock, _INSTANT)) - numbers[main.log_time]
    table = network.shape_table[: 1 + len(main.shape)]
    curves, rise = _read(table, np.arange(count)[:, None], log_time[:, None])
    rows = np.arange(len(values))
    own, own_rise = (_moved(each[:, rows, shapes], numbers[moves]) for each in (curves, rise))
    columns = evaluate(form, values, shapes, network, points)[:, None].repeat(count, 1)
    by_curve = -columns[:, :1, main.log_time] / np.maximum(own_rise / LOG_TIME_STEP, 0.05)[:, None]
    columns[:, :, moves] = (by_curve * curves[1:]).transpose(1, 2, 0, 3)
    columns[:, :, -1] += by_curve * (curves[0] - own[:, None])
    return columns.reshape(-1, *columns.shape[2:])


def envelope(table: Array, shapes: Array, moves: Array, log_time: Array) -> tuple[Array, ...]:
    """Return an envelope, and its derivatives by the log decay time and by each move.

    Args:
        table: `G` and the directions in which it can move, shape `(1 + moves, shapes, NODES)`.
        shapes: Which shape, as integers that broadcast against `log_time`.
        moves: Shape `(moves, ...)`.
        log_time: The logarithm of time over the decay time.
    """
    xp = library(table)
    curves, rise = _read(table, shapes, log_time)
    exponent = xp.exp(_moved(curves, moves).clip(max=_LARGEST_LOG_EXPONENT))
    exponent = exponent * (log_time > _LOG_FIRST_MOMENT)
    height = xp.exp(-exponent)
    loss = height * exponent
    return height, loss * _moved(rise, moves) / LOG_TIME_STEP, -loss * curves[1:]


def phase_modes(table: Array, share: Array) -> Array:
    """Read modes `(m, NODES)` at shares of the signal's duration, and straight on past its end."""
    position = share * (NODES - 1)
    left = _node_before(position)
    before = _columns(table, left)
    return before + (_columns(table, left + 1) - before) * (position - left)


def tones_of(parts: list[Part], values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the frequency and the size of every tone, each `(tones, rows)`."""
    frequencies, sizes = [], []
    for part in parts:
        main, size = (
            values[:, part.frequency],
            np.hypot(values[:, part.cosine], values[:, part.sine]),
        )
        frequencies += [main, *(main + values[:, each.offset] for each in part.sidebands)]
        sizes += [size, *(size * values[:, each.share] for each in part.sidebands)]
    return np.array(frequencies), np.array(sizes)


def _moved(curves: Array, moves: Array) -> Array:
    return curves[0] + (moves * curves[1:]).sum(0)


def _read(table: Array, shapes: Array, log_time: Array) -> tuple[Array, Array]:
    """Return the curves of a table of shapes, and by how much they rise from node to node."""
    position = (log_time - FIRST_LOG_TIME) / LOG_TIME_STEP
    left = _node_before(position)
    flat, index = table.reshape(len(table), -1), left + NODES * shapes
    before = _columns(flat, index)
    rise = _columns(flat, index + 1) - before
    # Past the nodes, each curve runs straight on.
    return before + rise * (position - left), rise


def _columns(table: Array, index: Array) -> Array:
    # NumPy takes several times faster than it indexes.
    return table.take(index, axis=1) if library(table) is np else table[:, index]


def _node_before(position: Array) -> Array:
    inside = position.clip(0, NODES - 2)
    return inside.astype(int) if library(position) is np else inside.long()


def _add_part(
    columns: np.ndarray,
    form: Form,
    part: Part,
    numbers: np.ndarray,
    shapes: np.ndarray,
    network: Network,
    points: Points,
) -> None:
    clock = _clock(form, part, numbers, points.x)
    shape, wander = (slice(each.start, each.stop) for each in (part.shape, part.wander))
    if part.shape:
        table = network.shape_table[: 1 + len(part.shape)]
        log_time = np.log(np.maximum(clock, _INSTANT)) - numbers[part.log_time]
        height, by_time, by_moves = envelope(table, shapes[:, None], numbers[shape], log_time)
    else:
        exponent = clock * np.exp(-numbers[part.log_time])
        height = np.exp(-exponent.clip(-_LARGEST_LOG_EXPONENT, None))
        by_time = height * exponent
    height = height * points.polarity

    if part.frequency is None or part.sine is None:
        columns[:, part.cosine], wave, by_phase = height, numbers[part.cosine], None
    else:
        angle = numbers[part.frequency] * clock - points.phase
        if part.wander:
            modes = phase_modes(network.phase_table[: len(part.wander)], clock / part.duration)
            modes = modes.reshape(len(modes), -1, modes.shape[-1])
            angle = angle + (numbers[wander] * modes).sum(0)
        size = numbers[part.cosine] - 1j * numbers[part.sine]
        tones = np.exp(1j * angle)
        main = tones
        for share, offset in part.sidebands:
            side = main * np.exp(1j * (numbers[offset] * clock))
            tones = tones + numbers[share] * side
            side *= size
            columns[:, share] = height * side.real
            columns[:, offset] = -numbers[share] * clock * height * side.imag
        columns[:, part.cosine], columns[:, part.sine] = height * tones.real, height * tones.imag
        tones = size * tones
        wave, by_phase = tones.real, -height * tones.imag
        columns[:, part.frequency] = by_phase * clock
        if part.wander:
            columns[:, wander] = (modes * by_phase).swapaxes(0, 1)

    columns[:, -1] += height * wave
    wave = wave * points.polarity
    columns[:, part.log_time] = by_time * wave
    if part.shape:
        columns[:, shape] = (by_moves * wave).swapaxes(0, 1)
    if form.switches:
        speed = -columns[:, part.log_time] / np.maximum(clock, _INSTANT)
        if by_phase is not None:
            speed += by_phase * numbers[part.frequency]
        # A later switch runs the clock before it for longer, and the one after it for less long.
        for index, sign in ((part.segment, 1), (part.segment - 1, -1)):
            if 0 <= index < len(form.switches):
                switch = form.switches[index]
                columns[:, switch] += sign * speed * (points.x > numbers[switch])


def _clock(form: Form, part: Part, numbers: np.ndarray, x: np.ndarray) -> np.ndarray:
    if part.segment < len(form.switches):
        x = np.minimum(x, numbers[form.switches[part.segment]])
    if part.segment:
        x = np.maximum(x - numbers[form.switches[part.segment - 1]], 0)
    return x
