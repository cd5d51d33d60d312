"""What each trace still needs, and which are not worth more time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import median_low

import numpy as np

from ...kinds import decay_time_name
from ...result import Reconstruction
from ...units import format_quantity
from .belief import LOOSEST, Belief, Points, relative_variance
from .layouts import focused_points

Place = tuple[int, str]
"""A qubit and a kind."""

NOMINAL_POINTS = 32
"""A layout of this many points stands for one of any size in a forecast."""

# A trace is given up if it needs this many times the shots of a perfect qubit, or of the median
# qubit that shares its circuits.
_HOPELESS_EFFORT, _OUTSIZED_EFFORT = 12.0, 2.5
# Or if its decay is this many times slower than the stored one.
_FURTHEST = 20.0
# The shape is in doubt if a plain decay would be known this well, and its variance is widened so.
_SHARP, _SHAPE_WIDENING = 0.06, 1.6
# Widened this much, it stays wide whatever is measured.
_HOPELESS_WIDENING = 30.0
_MANY_SHOTS = 1e4


@dataclass(frozen=True, eq=False)
class Need:
    """One trace that has not reached the stated error.

    Attributes:
        belief: What to aim at.
        information: The Fisher matrix of what has been measured.
        widening: The variance that the method reports, over the one that `information` gives.
        given_up: Why no time is spent on it. It still joins circuits that run anyway.
    """

    belief: Belief
    information: np.ndarray | float = 0.0
    widening: float = 1.0
    given_up: str | None = None


def has_reached(result: Reconstruction, relative_error: float) -> bool:
    """Whether a trace's decay time is good, and known to within a share of itself."""
    estimate = result.estimates[decay_time_name(result.trace.kind)]
    return not estimate.reasons and estimate.stderr <= relative_error * estimate.value


def needs_of(
    results: Mapping[Place, Reconstruction], stored: Mapping[Place, float], relative_error: float
) -> dict[Place, Need]:
    """Return the need of each trace that is short of the error. `stored` has decay times."""
    beliefs = {place: Belief.of(result) for place, result in results.items()}
    efforts = {place: _effort(each, relative_error) for place, each in beliefs.items() if each}
    by_kind = defaultdict(list)
    for (_, kind), effort in efforts.items():
        by_kind[kind].append(effort)
    usual = {kind: median_low(each) for kind, each in by_kind.items()}

    needs = {}
    for place, result in results.items():
        if has_reached(result, relative_error):
            continue
        kind, belief = place[1], beliefs[place]
        if belief is None:
            unseen = replace(Belief.assumed(kind, stored[place], LOOSEST), phase_doubt=np.inf)
            reason = next(iter(result.reasons), "No decay is visible.")
            needs[place] = Need(unseen, given_up=str(reason))
            continue
        trace, estimate = result.trace, result.estimates[decay_time_name(kind)]
        assert trace.shots is not None
        known = belief.information(Points(trace.times, trace.polarity, trace.phase), trace.shots)
        widening = belief.looseness**2 / float(relative_variance(known))
        is_sharp = relative_variance(known) < _SHARP**2
        belief = replace(belief, is_shape_in_doubt=bool(is_sharp and widening > _SHAPE_WIDENING))
        given_up = _too_faint(belief, efforts[place], usual[kind])
        if (estimate.lower_limit or 0) > _FURTHEST * stored[place]:
            given_up = (
                f"Nothing decays within reach: the time is over {_FURTHEST:.0f} times the stored "
                f"{format_quantity(stored[place], 's')}."
            )
        elif estimate.stderr <= relative_error * estimate.value:
            given_up = f"More shots would not help. {estimate.reasons[0]}"
        elif is_sharp and widening > _HOPELESS_WIDENING:
            given_up = "More shots would not help: other shapes of the decay fit as well."
        needs[place] = Need(belief, known, widening, given_up)
    return needs


def _effort(belief: Belief, relative_error: float) -> float:
    """Return the shots that a qubit's readout makes it need, over those of the best readout."""
    perfect = Belief.assumed(belief.kind, belief.time)
    points = focused_points(perfect, NOMINAL_POINTS, relative_error)
    ours, best = (
        relative_variance(each.information(points, _MANY_SHOTS))
        for each in (replace(perfect, level=belief.level, swing=belief.swing), perfect)
    )
    return float(ours / best)


def _too_faint(belief: Belief, effort: float, usual: float) -> str | None:
    faint = f"Its contrast is only {belief.contrast:.0%}, so it needs"
    if effort > _HOPELESS_EFFORT:
        return f"{faint} {effort:.0f} times the shots of a good qubit. Check its readout."
    if effort > _OUTSIZED_EFFORT * usual:
        return f"{faint} {effort / usual:.1f} times the shots of the others. Measure it alone."
    return None
