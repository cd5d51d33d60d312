"""The stretches over which the tracked quantity holds a level, and the jumps between them."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from . import priors
from .estimates import Quantity, is_blank
from .fit import BLANK, STRAY
from .posterior import Posterior


class Jump(float):
    """The position of a jump on a scan's axis, midway between two traces.

    Attributes:
        name: The estimate that jumps.
        before: Its value at the trace before.
        after: Its value at the trace after.
        sigmas: The size of the jump over its standard error.
        probability: That there is a jump here, against every other account of the scan.
    """

    name: str
    before: float
    after: float
    sigmas: float
    probability: float

    def __new__(cls, position: float, **details: Any) -> Jump:
        jump = super().__new__(cls, position)
        vars(jump).update(details)
        return jump

    def to_dict(self) -> dict[str, Any]:
        """Return strict-JSON values."""
        return {"position": float(self), **vars(self)}


class Stretch(NamedTuple):
    """Traces in a row that have one reading: a level or, for a single trace, a stray value."""

    reading: int
    traces: np.ndarray


def stretches(posterior: Posterior) -> list[Stretch]:
    """Return them in order, without the traces that show no signal or that hold a jump."""
    fit = posterior.best.fit
    holds_jump = fit.is_midway & (fit.chances.argmax(1) == fit.levels.size)
    traces = np.flatnonzero(~is_blank(posterior) & ~holds_jump)
    readings = fit.chances[traces, :BLANK].argmax(1)
    starts = np.flatnonzero((np.diff(readings, prepend=-1) != 0) | (readings == fit.levels.size))
    return list(map(Stretch, readings[starts].tolist(), np.split(traces, starts[1:])))


def jumps(posterior: Posterior, quantity: Quantity) -> list[Jump]:
    """Return the jumps that are both probable and significant."""
    fit, stack, path = posterior.best.fit, quantity.stack, posterior.best.fit.path
    information = posterior.alone(quantity.channel)[1] ** -2
    links = posterior.best.solution.band.links.get(quantity.channel)
    has_levels = sum(w for w, rival, _ in posterior.components if rival.fit.levels.size > 1)
    held, found = np.append(fit.chances[:, :STRAY].sum(0), 0), []
    for left, right in pairwise(stretches(posterior)):
        last, first = left.traces[-1], right.traces[0]
        # Values that nothing holds are scatter.
        if max(held[left.reading], held[right.reading]) < priors.LEAST_HELD:
            continue
        variance = sum(1 / information[each.traces].sum() for each in (left, right))
        variance += links.variance[last + 1 : first + 1].sum() if links else 0.0
        sigmas = abs(path[first] - path[last]) / math.sqrt(variance)
        probability = min(has_levels, 1.0) if fit.levels.size > 1 else 1.0
        for own, other in ((left, right), (right, left)):
            if other.reading < fit.levels.size:
                probability *= 1 - fit.chances[own.traces, other.reading].min()
        if probability >= priors.SURE and sigmas >= priors.JUMP_SIGMAS:
            before, after = quantity.value(path[[last, first]]).tolist()
            position = stack.positions[[last, first]].mean()
            numbers = {"sigmas": float(sigmas), "probability": float(probability)}
            found.append(Jump(position, name=quantity.name, before=before, after=after, **numbers))
    return found
