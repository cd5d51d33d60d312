"""What it takes to compare separate runs of one qubit: their times, and one frame of frequency."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from ..storage.measurement import Measurement
from .outcome import Outcome


def timed_sweeps(outcomes: Sequence[Outcome]) -> list[Measurement]:
    """Return the sweeps with a clock: when each was played or, failing that, first saved."""
    sweeps = [each.measurement for each in outcomes]
    for clocks in (list(map(_played, sweeps)), list(map(_saved, outcomes))):
        # The clock of every new simulator starts at zero.
        if None not in clocks and len(set(clocks)) == len(clocks):
            return [replace(each, clock=clock) for each, clock in zip(sweeps, clocks, strict=True)]
    return sweeps


def in_one_frame(sweeps: Sequence[Measurement]) -> list[Measurement]:
    """Turn the phases so that all fringes have the virtual detuning of the first.

    The default one follows the stored T2, and a change in it would pass for a jump of the qubit.
    """
    first, turned = sweeps[0].osc_freq, []
    for each in sweeps:
        trace = each.trace
        if trace and first is not None and each.osc_freq not in (first, None):
            angles = math.tau * ((each.osc_freq or 0.0) - first) * trace.times
            trace = trace.replace(phase=trace.phase - angles)
        turned.append(replace(each, trace=trace))
    return turned


def _played(sweep: Measurement) -> float | None:
    return sweep.history.start if sweep.history else None


def _saved(outcome: Outcome) -> float | None:
    """A run that was never saved has no versions, and was `created` when it was read."""
    if not (outcome.run and outcome.run.versions):
        return None
    try:
        return datetime.fromisoformat(outcome.run.created).timestamp()
    except (TypeError, ValueError):
        return None
