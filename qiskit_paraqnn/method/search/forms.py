"""How rivals are built: each function adds one thing to a form, with its prior."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .. import priors
from ..network.channels import PHASE_MODES, TANGENTS
from ..network.network import Network
from ..problem import Problem
from ..rivals import Parameter, Rivals
from ..sweep import Sweep
from ..truth import Part, Sideband
from .scans import Carrier

ROOT_TAU = math.sqrt(math.tau)
_UNIT = Parameter(0.0, 1.0)


def level() -> Rivals:
    return Rivals.of(Parameter(0.5, priors.LEVEL_WIDTH))


def with_part(
    rivals: Rivals,
    sweep: Sweep,
    carriers: Sequence[Carrier],
    segment: int = 0,
    frequency_width: float | None = None,
) -> Rivals:
    """Add a decay or a tone, starting from each carrier in turn. The first part has a shape."""
    start, stop = rivals.form.limits(rivals.values[0], segment)
    rivals, which = rivals.crossed(len(carriers))
    _, times, frequencies, sizes = np.array(carriers)[which].T
    place, is_tone = rivals.size, bool(carriers[0].frequency)
    size = priors.TONE_WIDTH if is_tone else priors.DECAY_WIDTH
    if sweep.is_raw and not segment:
        # A raw signal is scaled by what was seen of it, which a late start makes a small part.
        size = size * np.exp(np.minimum(sweep.x[0] / times, 3))
    elif sweep.is_raw and rivals.form.parts:
        # The stages before have shown the whole range of the signal.
        size = size * priors.RAW_RANGE
    usual = math.log(priors.USUAL_TIME * max(stop - start, 0.05))
    added = [Parameter(0.0, size, sizes), Parameter(usual, priors.LOG_TIME_WIDTH, np.log(times))]
    fields: dict = {"cosine": place, "log_time": place + 1, "segment": segment}
    if is_tone:
        # The prior of a frequency is broad, and each rival stands for one cell of it.
        width = frequency_width or priors.FREQUENCY_CELL / np.minimum(times, stop - start)
        added += [Parameter(0.0, size), Parameter(frequencies, width)]
        fields |= {"sine": place + 2, "frequency": place + 3}
        density = _frequency_density(sweep, segment, frequencies)
        rivals = rivals.times(np.log(np.minimum(density * width * ROOT_TAU, 1)))
    if not rivals.form.parts:
        fields["shape"] = range(place + len(added), place + len(added) + TANGENTS)
        added += [_UNIT] * TANGENTS
    return rivals.extended(*added).with_form(parts=(*rivals.form.parts, Part(**fields)))


def with_faster_decay(rival: Rivals, sweep: Sweep) -> Rivals:
    """Split the decay of one rival into a slow and a fast one."""
    main = rival.form.parts[0]
    size, log_time = rival.values[0, [main.cosine, main.log_time]]
    slower = rival.started_at(main.log_time, log_time + 0.5)
    two = with_part(slower, sweep, [Carrier(0, 1)], main.segment)
    fast, (share, spread), (lead, range_) = (
        two.form.parts[1],
        priors.FAST_SHARE,
        priors.FAST_LOG_TIME,
    )
    if sweep.distinct[0] > priors.LATE_START * math.exp(log_time):
        # What was seen may be the slow part alone.
        size, log_time = size / (1 - share), log_time - 0.7
    two = two.with_prior(fast.cosine, Parameter(share * size, spread * abs(size)))
    two = two.with_prior(fast.log_time, Parameter(log_time + lead, range_))
    return two.times(math.log(priors.TWO_RATES))


def unmoved_shapes(rivals: Rivals, network: Network) -> Rivals:
    main = rivals.form.parts[0]
    rivals, shapes = rivals.started_at(main.shape, 0).crossed(network.shapes.shape[1])
    return Rivals(rivals.form, rivals.numbers, rivals.log_odds, shapes)


def as_exponential(rivals: Rivals) -> Rivals:
    rivals = rivals.started_at(rivals.form.parts[0].shape, 0)
    return Rivals(rivals.form, rivals.numbers, rivals.log_odds, 0 * rivals.shapes)


def from_extremum(rivals: Rivals) -> Rivals:
    """Let the main fringes start close to a peak or a trough, as a good sequence makes them."""
    main = rivals.form.parts[0]
    if main.sine is None:
        return rivals
    width = priors.EXTREMUM_SLACK * rivals.widths[:, main.cosine]
    return rivals.with_prior(main.sine, Parameter(0.0, width))


def from_any_phase(rivals: Rivals) -> Rivals:
    main = rivals.form.parts[0]
    if main.sine is None:
        return rivals
    free = Parameter(0.0, rivals.widths[:, main.cosine], rivals.values[:, main.sine])
    return rivals.with_prior(main.sine, free)


def with_sideband(
    rivals: Rivals, problem: Problem, offsets: ArrayLike, width: float, share: Parameter
) -> Rivals:
    """Add a tone beside the main one, in a cell of this width about each offset in turn."""
    main, duration = rivals.form.parts[0], signal_duration(rivals)
    sweep, network = problem.sweep, problem.network
    rivals, which = rivals.crossed(np.size(offsets))
    offsets, usual = np.ravel(offsets)[which], priors.USUAL_SPLITTING / duration
    chance = width * ROOT_TAU * 2 * usual / (np.pi * (usual**2 + offsets**2))
    odds = (
        math.log(priors.FURTHER_TONE) if main.sidebands else network.log_odds(priors.Feature.BEAT)
    )
    odds += math.log(priors.DRIVEN_BEAT) * (sweep.trace.kind == "rabi")
    sidebands = (*main.sidebands, Sideband(rivals.size, rivals.size + 1))
    rivals = rivals.extended(share, Parameter(offsets, width)).times(odds + np.log(chance))
    return rivals.with_part(main, sidebands=sidebands)


def with_wander(
    rivals: Rivals, network: Network, size: float = 1.0, free_width: float = 0.0
) -> Rivals:
    """Let the phase wander in the network's modes and, with a width, in free ones too."""
    main, added = rivals.form.parts[0], [Parameter(0.0, size)] * PHASE_MODES
    odds = network.log_odds(priors.Feature.CHIRP)
    if free_width:
        added += [Parameter(0.0, free_width)] * priors.FREE_MODES
        odds += math.log(priors.UNSEEN_SHAPE)
    wander = range(rivals.size, rivals.size + len(added))
    duration = signal_duration(rivals)
    return rivals.extended(*added).times(odds).with_part(main, wander=wander, duration=duration)


def with_free_envelope(rivals: Rivals) -> Rivals:
    """Let the envelope leave the network's shapes, by a little or by a lot."""
    main = rivals.form.parts[0]
    rivals, which = rivals.crossed(len(priors.FREE_ENVELOPE_WIDTHS))
    free = Parameter(0.0, np.array(priors.FREE_ENVELOPE_WIDTHS)[which])
    # The moves of a shape must be neighbours, so its tangents are written anew and the old fixed.
    tangents = [Parameter(0.0, 1.0, rivals.values[:, index]) for index in main.shape]
    for index in main.shape:
        rivals = rivals.with_prior(index, Parameter(0.0, 0.0))
    shape = range(rivals.size, rivals.size + TANGENTS + priors.FREE_MODES)
    rivals = rivals.extended(*tangents, *[free] * priors.FREE_MODES).with_part(main, shape=shape)
    return rivals.times(math.log(priors.UNSEEN_SHAPE / len(priors.FREE_ENVELOPE_WIDTHS)))


def signal_duration(rivals: Rivals, part: Part | None = None) -> float:
    """Return for how long a part of the first rival, by default its main one, can be seen."""
    part = part or rivals.form.parts[0]
    start, stop = rivals.form.limits(rivals.values[0], part.segment)
    return min(stop - start, priors.VISIBLE_TIMES * math.exp(rivals.values[0, part.log_time]))


def _frequency_density(sweep: Sweep, segment: int, frequencies: np.ndarray) -> np.ndarray:
    lower, upper = sweep.band(segment)
    if lower:
        return np.full(frequencies.shape, 1 / (upper - lower))
    knee = math.tau * priors.USUAL_PERIODS
    return 1 / ((knee + np.abs(frequencies)) * math.log1p(upper / knee) * (1 + sweep.is_signed))
