"""Reconstructing traces that were measured in several rounds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from .outcome import Outcome

if TYPE_CHECKING:
    from ..method.alignment import Alignment


def with_rounds_aligned(
    outcomes: list[Outcome], reconstruct: Callable[[list[Outcome]], list[Outcome]]
) -> list[Outcome]:
    """Reconstruct every outcome, and allow for a Ramsey frequency that moved between rounds."""
    alignments = {
        index: found for index, each in enumerate(outcomes) if (found := _alignment(each))
    }
    turned = [
        replace(outcomes[index], measurement=replace(outcomes[index].measurement, trace=each.trace))
        for index, each in alignments.items()
    ]
    done = reconstruct([*outcomes, *turned])
    for (index, alignment), aligned in zip(alignments.items(), done[len(outcomes) :], strict=True):
        if (pooled := done[index].result) and aligned.result:
            done[index] = replace(done[index], result=alignment.amend(aligned.result, pooled))
    return done[: len(outcomes)]


def _alignment(outcome: Outcome) -> Alignment | None:
    trace, rounds = outcome.measurement.trace, outcome.measurement.rounds
    if outcome.error or trace is None or rounds is None or trace.kind != "ramsey":
        return None
    from ..method.alignment import align_rounds  # Loads SciPy's optimizers.

    return align_rounds(trace, rounds)
