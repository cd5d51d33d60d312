"""What training needs of one trace: its values, and all of its best fit but the envelope."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...trace import Trace
from .. import priors
from ..network.layers import Array
from ..network.network import Network
from ..posterior.mixture import Cells, mixture
from ..rivals import Rivals
from ..search.account import Account
from ..search.forms import signal_duration
from ..search.search import search
from ..sweep import Sweep
from ..truth import LEVEL, Part, phase_modes

DRIFT_MODES = priors.LEAST_DRIFT_MODES
_MOST_POINTS = 256
# Stand-ins for infinite logarithms, which would spoil the gradients.
_FOREVER, _IMPOSSIBLE = 40.0, -1e4


class Example(NamedTuple):
    """Per-point fields have the shape `(n,)`. In a batch, every field gains a first axis.

    Attributes:
        target: The values, less outliers, telegraph levels and parts of another sort.
        root: One over the standard deviation; 0 for padding.
        carrier: What the envelope multiplies: the fringes, or the polarity of a decay.
        turning: The derivative of the fitted curve by its phase; zeros without fringes.
        wander: The fitted wander of the phase.
        share: The time, as a share of the signal's duration.
        curve: The fitted curve.
        modes: As `Drifts.modes`, shape `(2, n, DRIFT_MODES)`.
        start: The fitted level, size and log decay time.
        scale: The fields of a `Scale`.
        classes: How far the trace belongs to each class of shapes.
    """

    log_x: Array
    target: Array
    root: Array
    carrier: Array
    turning: Array
    wander: Array
    share: Array
    curve: Array
    modes: Array
    start: Array
    scale: Array
    classes: Array


class Reading(NamedTuple):
    """A trace as a network reads it.

    Attributes:
        example: None if it has no signal, or none that one envelope describes.
        features: For each `Feature`, the chance that the trace has it, and that it could have.
        shapes: The chance of each of the network's shapes.
    """

    example: Example | None
    log_evidence: float
    features: np.ndarray
    shapes: np.ndarray


def read(network: Network, trace: Trace) -> Reading:
    accounts = search(Sweep.of(trace), network)
    posterior = mixture(accounts)
    count = network.shapes.shape[1]
    return Reading(
        _example(max(accounts, key=lambda each: each.total)),
        float(np.logaddexp.reduce([each.total for each in accounts])),
        sum(map(_features, posterior), np.zeros(())),
        np.sum([np.bincount(c.rivals.shapes[c.rows], c.chances, count) for c in posterior], 0),
    )


def _features(cells: Cells) -> np.ndarray:
    """Count what these cells have, and what they could have had."""
    Feature, parts = priors.Feature, cells.form.parts
    table = np.zeros((2, len(Feature)))
    for feature in priors.NOISE_FEATURES:
        table[:, feature.value] = cells.noise.feature is feature, 1
    if parts and parts[0].sine is not None:
        is_pinned = cells.rivals.starts_at_extremum[cells.rows]
        table[:, Feature.EXTREMUM.value] = cells.chances @ is_pinned / cells.chance, 1
        if cells.problem.sweep.trace.kind != "rabi":
            table[:, Feature.BEAT.value] = bool(parts[0].sidebands), 1
        table[:, Feature.CHIRP.value] = bool(parts[0].wander), 1
    return cells.chance * table


def _example(account: Account) -> Example | None:
    problem, best = account.problem, account.leader.best()
    form, network, x = best.form, problem.network, problem.points.x
    if not form.parts or form.switches or form.fold:
        return None
    main, values = form.parts[0], best.values[0]
    # Further decays are for the envelope to learn.
    alike = [main] if main.is_tone else [part for part in form.parts if not part.is_tone]
    size = sum(
        math.hypot(*values[[p.cosine, p.sine]]) if p.is_tone else values[p.cosine] for p in alike
    )

    def signal(rival: Rivals, parts: list[Part]) -> np.ndarray:
        whole = rival.with_form(parts=tuple(parts)).evaluate(network, problem.points)
        return whole[0, -1] - values[LEVEL]

    carrier, turning, wander = np.ones(x.size) * problem.points.polarity, 0 * x, 0 * x
    duration = main.duration if main.wander else signal_duration(best)
    if main.sine is not None:
        lasting = best.started_at(main.log_time, _FOREVER)
        carrier = signal(lasting, [replace(main, shape=range(0))]) / size
        turned = best.started_at(main.cosine, values[main.sine])
        turning = signal(turned.started_at(main.sine, -values[main.cosine]), [main])
        wander = values[main.wander] @ phase_modes(
            network.phase_table[: len(main.wander)], x / duration
        )
    times = [values[part.log_time] for part in alike]
    modes = np.zeros((2, x.size, DRIFT_MODES))
    modes[..., : problem.drifts.modes.shape[-1]] = problem.drifts.modes[..., :DRIFT_MODES]
    kind, stride = problem.sweep.trace.kind, 1 + x.size // _MOST_POINTS
    classes = np.full(priors.SHAPE_CLASSES, 1 / priors.SHAPE_CLASSES)
    if kind in priors.SHAPE_CLASS:
        classes = np.eye(priors.SHAPE_CLASSES)[priors.SHAPE_CLASS[kind]]
    per_point = (
        np.log(np.maximum(x, 1e-13)),
        problem.target - signal(best, [part for part in form.parts if part not in alike]),
        problem.root,
        carrier,
        turning,
        wander,
        x / duration,
        values[LEVEL] + signal(best, alike),
    )
    start = np.array([values[LEVEL], size, np.mean(times)])
    scale = np.array(problem.scale._replace(points=x[::stride].size)).clip(_IMPOSSIBLE)
    thinned = [each[::stride] for each in per_point]
    return Example._make([*thinned, modes[:, ::stride], start, scale, classes])
