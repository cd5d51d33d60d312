"""From an experiment's records to a reconstruction of each qubit's trace."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

from ..errors import InputError, ParaQNNError
from ..reconstruction import reconstruct_many
from ..result import Reconstruction
from ..storage.composite import Component
from ..storage.records import trace_from_records
from ..trace import Trace
from ..units import format_quantity
from .standard_fit import StandardFit, standard_fit

logger = logging.getLogger(__name__)


@dataclass
class Outcome:
    """What became of one experiment on one qubit: a reconstruction, or else an error."""

    component: Component
    reconstruction: Reconstruction | None = None
    standard_fit: StandardFit | None = None
    error: Exception | None = None

    @property
    def details(self) -> dict[str, Any]:
        """What our circuits say about the sweep; empty for a stock experiment."""
        return self.component.records[0].get("metadata", {}).get("paraqnn") or {}

    @property
    def failure(self) -> str:
        """The error as a sentence."""
        named = "" if isinstance(self.error, ParaQNNError) else f"{type(self.error).__name__}: "
        return f"The analysis failed: {named}{self.error}"

    @property
    def notes(self) -> list[str]:
        """What a reader should know about the data, in the form of findings."""
        notes = []
        arrived, planned = len(self.component.records), int(self.details.get("points", 0))
        if arrived < planned:
            notes.append(f"missing data: {arrived} of {planned} circuits arrived")
        if duration := self.details.get("assumed_gate_duration"):
            notes.append(
                f"assumed gate duration: the backend states none, so times and frequencies "
                f"assume {format_quantity(duration, 's')}"
            )
        return notes


def analyze_components(
    components: Sequence[Component],
    *,
    kind: str | None = None,
    curve_fit: bool = True,
    seed: int = 0,
    network: Any = None,
    device: str = "cpu",
    executor: Executor | None = None,
) -> list[Outcome]:
    """Reconstruct all components together; one that fails costs no other."""
    outcomes = [Outcome(component) for component in components]
    pending: list[tuple[Outcome, Trace]] = []
    for outcome in outcomes:
        component = outcome.component
        try:
            trace = trace_from_records(component.records, kind=kind or component.kind)
            pending.append((outcome, trace))
        except InputError as error:
            outcome.error = error
    _reconstruct(pending, seed=seed, network=network, device=device, executor=executor)
    for outcome, trace in pending:
        if curve_fit and outcome.reconstruction is not None:
            outcome.standard_fit = standard_fit(trace)
    return outcomes


def _reconstruct(pending: list[tuple[Outcome, Trace]], **options: Any) -> None:
    if not pending:
        return
    try:
        results = reconstruct_many([trace for _, trace in pending], **options)
    except Exception as error:
        if len(pending) == 1:
            logger.debug("A reconstruction failed.", exc_info=True)
            pending[0][0].error = error
            return
        # Halving finds the trace at fault, and keeps the others in batches.
        half = len(pending) // 2
        _reconstruct(pending[:half], **options)
        _reconstruct(pending[half:], **options)
    else:
        for (outcome, _), result in zip(pending, results, strict=True):
            outcome.reconstruction = result
