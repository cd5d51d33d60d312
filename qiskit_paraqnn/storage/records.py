"""From the per-circuit records of `ExperimentData.data()` to a trace."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..trace import Stage, Trace
from .iq import project_iq

Record = Mapping[str, Any]
"""One circuit's outcome: `counts` or level-1 `memory`, with the circuit's `metadata`."""


def trace_from_records(
    records: Sequence[Record],
    *,
    kind: str | None = None,
    bit: int | None = None,
    times: ArrayLike | None = None,
) -> Trace:
    """Turn one qubit's records into a trace, one point per record.

    Args:
        records: Each has `counts`, or level-1 `memory` (averaged or single-shot), and `metadata`.
        kind: Takes the place of the kind in the metadata.
        bit: The classical bit or memory slot to read, when there are several; 0 is the rightmost.
        times: Seconds, one per record, in place of each circuit's `xval`.

    Raises:
        InputError: The records lack something, or mix several experiments.
    """
    if not records:
        raise InputError("There is no measured data: no job has returned a result.")
    metadata = [record.get("metadata") or {} for record in records]
    notes = [each.get("paraqnn") or {} for each in metadata]
    if len({(note.get("kind"), note.get("qubit")) for note in notes}) > 1:
        raise InputError("The records mix several experiments or qubits: analyze each on its own.")
    times = _times(metadata) if times is None else np.asarray(times, dtype=float)
    if times.shape != (len(records),):
        raise InputError(f"Got {times.size} times for {len(records)} circuits.")

    if all("counts" in record for record in records):
        ones, shots = np.array([_tally(record["counts"], bit) for record in records]).T
        values = ones / shots
    else:
        points = np.array([_mean_iq(record, bit) for record in records])
        values, shots = project_iq(times, points), None
    return Trace(
        times,
        values,
        shots,
        kind or notes[0].get("kind"),
        polarity=[note.get("polarity", 1) for note in notes],
        schedule=[Stage(**stage) for stage in notes[0].get("schedule") or ()],
    )


def outcome_value(key: str | int) -> int:
    """Return the number behind a key of counts: "0 11", "0x3" and 3 are all 3."""
    if not isinstance(key, str):
        return int(key)
    try:
        return int(key, 16) if key.startswith("0x") else int(key.replace(" ", ""), 2)
    except ValueError:
        raise InputError(f"The outcome {key[:40]!r} is not a string of bits.") from None


def _times(metadata: Sequence[Mapping[str, Any]]) -> np.ndarray:
    missing = sum(each.get("xval") is None for each in metadata)
    if missing:
        raise InputError(
            f"The delays are missing: {missing} of {len(metadata)} circuits have no `xval` in "
            f"their metadata. Put the job's -info.json file beside its result, or give the "
            f"delays with --times (`times=`)."
        )
    return np.array([each["xval"] for each in metadata], dtype=float)


def _tally(counts: Mapping[Any, float], bit: int | None) -> tuple[float, float]:
    """Return how often the bit read 1, and the number of shots."""
    shots = sum(counts.values())
    if not shots > 0 or min(counts.values()) < 0:
        raise InputError("A circuit has no shots, or a negative count.")
    outcomes = [outcome_value(key) for key in counts]
    first = next(iter(counts))
    if isinstance(first, str) and not first.startswith("0x"):
        width = len(first.replace(" ", ""))
    else:
        # Numbers do not show their leading zeros.
        width = max(max(outcomes).bit_length(), (bit or 0) + 1)
    bit = chosen_bit(bit, width)
    return sum(n for key, n in zip(outcomes, counts.values(), strict=True) if key >> bit & 1), shots


def _mean_iq(record: Record, slot: int | None) -> complex:
    memory = np.asarray(record.get("memory", ()))
    if memory.dtype.kind not in "fiub" or memory.ndim not in (2, 3) or memory.shape[-1] != 2:
        raise InputError(
            "Every circuit needs counts, or every circuit needs IQ points in `memory`, "
            "shaped (slots, 2) or (shots, slots, 2)."
        )
    return complex(*memory[..., chosen_bit(slot, memory.shape[-2]), :].reshape(-1, 2).mean(axis=0))


def chosen_bit(bit: int | None, width: int) -> int:
    """Return the bit to read out of `width`; only a single bit can go without a choice."""
    if bit is None and width > 1:
        raise InputError(
            f"Each shot has {width} bits: choose one with --bit (`bit=`), from 0 to {width - 1}."
        )
    if not 0 <= (bit or 0) < width:
        raise InputError(f"There is no bit {bit}: the bits run from 0 to {width - 1}.")
    return bit or 0
