"""Where a rival starts in each of the network's shapes."""

from __future__ import annotations

import math

import numpy as np

from .. import priors
from ..problem import Problem
from ..rivals import Rivals
from ..truth import envelope, in_other_shapes
from . import forms
from .fitting import stepped, with_sizes


def in_every_shape(rivals: Rivals, problem: Problem) -> Rivals:
    """Return rivals that are near their best fit in each shape, with their sizes solved."""
    network, form, main = problem.network, rivals.form, rivals.form.parts[0]
    shaped = forms.unmoved_shapes(rivals, network)
    if not form.switches and _is_seen_whole(rivals, problem):
        columns = in_other_shapes(form, rivals.values, rivals.shapes, network, problem.points)
        if not main.is_tone:
            # A long tail and a long decay time make up for each other along a flat valley. Its
            # far end has to be seen, so these shapes start as they are.
            columns[network.has_long_tail[shaped.shapes], main.shape.start : main.shape.stop] = 0
        return stepped(shaped, problem, columns)
    if form.fold:
        return shaped
    if len(form.parts) == 1 and not main.is_tone and not form.switches:
        shaped = _each_at_its_best_time(shaped, problem)
    return with_sizes(shaped, problem)


def _is_seen_whole(rivals: Rivals, problem: Problem) -> bool:
    """Whether the data fix the size of the signal. If not, each shape may need quite another."""
    main, (early, late) = rivals.form.parts[0], priors.WHOLE_DECAY
    time = math.exp(rivals.values[0, main.log_time])
    # Fringes show their level long before they end.
    shows_level = main.is_tone or late * time < 1
    return problem.sweep.distinct[0] < early * time and shows_level


def _each_at_its_best_time(decays: Rivals, problem: Problem) -> Rivals:
    """Start each shape from a scan. A steep one is far from the exponential's decay time."""
    place = decays.form.parts[0].log_time
    some = slice(None, None, 1 + problem.root.size // priors.AVERAGED_POINTS)
    x, y, weights = problem.points.x[some], problem.target[some], problem.root[some] ** 2
    times = min(decays.values[0, place], 1.0) + np.array(priors.SHAPE_TIMES)
    log_time = np.log(np.maximum(x, 1e-13)) - times[:, None]
    curves = envelope(problem.network.shapes[:1], decays.shapes[:, None, None], 0, log_time)[0]
    curves = curves * np.broadcast_to(problem.points.polarity, problem.root.shape)[some]
    curves -= (curves @ weights)[..., None] / weights.sum()
    gains = (curves @ (weights * y)) ** 2 / (curves**2 @ weights + 1e-300)
    best = np.where(decays.shapes, times[gains.argmax(1)], decays.values[:, place])
    return decays.started_at(place, best)
