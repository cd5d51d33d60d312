"""From the per-circuit records of `ExperimentData.data()` to a trace."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...errors import InputError
from ...trace import Stage, Trace
from ..iq import project_iq
from ..limits import MAX_ARRAY_BYTES, require_at_most

Record = Mapping[str, Any]
"""One circuit's outcome: `counts` or level-1 `memory`, with the circuit's `metadata`."""
TIMING = ("job_id", "span", "round")
"""What a record may say of when it was measured. A `span` is the start and stop of its chunk."""
Counted = tuple[np.ndarray, float, bool]

STOCK_PHASES = {"X": 0.0, "Y": np.pi / 2}
"""The phase of each `series` of the stock RamseyXY."""


def trace_from_records(
    records: Sequence[Record],
    *,
    kind: str | None = None,
    bit: int | None = None,
    times: ArrayLike | None = None,
) -> Trace:
    """Turn one qubit's records into a trace, one point per record.

    The records are in the order of acquisition. A default sweep of ours is played shuffled, and
    its points are put back in the order of the sweep.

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
    if shared := next((record["bits"] for record in records if "bits" in record), None):
        raise InputError(f"This experiment writes to the bits {shared}: choose one with `bit=`.")
    series = [str(each.get("series")) for each in metadata]
    if len(set(series)) > 1 and set(series) != STOCK_PHASES.keys():
        raise InputError(
            f"The circuits belong to the series {', '.join(sorted(set(series))[:5])}, which are "
            f"not repeats of one sweep. For ZZ, use ParaQNNZZ."
        )
    times = _times(metadata) if times is None else np.asarray(times, dtype=float)
    if times.shape != (len(records),):
        raise InputError(f"Got {times.size} times for {len(records)} circuits.")

    if all("counts" in record for record in records):
        tallies = [tally(count_ones(record["counts"]), bit) for record in records]
        ones, shots = np.array(tallies).T
        values = ones / shots
    else:
        points = np.array([_mean_iq(record, bit) for record in records])
        values, shots = project_iq(times, points), None
    schedules = [note.get("schedule") or () for note in notes]
    trace = Trace(
        times,
        values,
        shots,
        kind or notes[0].get("kind"),
        phase=[
            note.get("phase", STOCK_PHASES.get(name, 0.0))
            for note, name in zip(notes, series, strict=True)
        ],
        acquired=np.arange(times.size),
        polarity=[note.get("polarity", 1) for note in notes],
        schedule=[Stage(**stage) for stage in max(schedules, key=len)],
    )
    return trace.select(np.argsort([note.get("position", 0) for note in notes], kind="stable"))


def count_ones(counts: Mapping[Any, float]) -> Counted:
    """Count how often each bit read 1.

    Returns:
        The count for each bit, lowest first; the number of shots; and whether the outcomes were
        strings of bits, which unlike "0x3" or 3 show the width of the register.
    """
    weights = np.array(list(counts.values()), dtype=float)
    if not (weights >= 0).all() or not 0 < weights.sum() < np.inf:
        raise InputError("A circuit has no shots, or a count that is negative or not finite.")
    bits, is_padded = bit_rows(list(counts))
    return weights @ bits, weights.sum(), is_padded


def bit_rows(outcomes: Sequence[Any]) -> tuple[np.ndarray, bool]:
    """Return outcomes as booleans, lowest bit first, and whether they were strings of bits."""
    first = outcomes[0]
    is_padded = isinstance(first, str) and not first.startswith("0x")
    # A chip's job has millions of these, so no Python code runs for each.
    digits = {} if is_padded else {key: f"{int(str(key), 0):b}" for key in set(outcomes)}
    joined = ",".join(outcomes if is_padded else map(digits.__getitem__, outcomes))
    text, width = _of_one_width(joined.replace(" ", "") + ",", len(outcomes))
    if not width or text.translate(None, b"01") != b"," * len(outcomes):
        example = max(map(str, outcomes), key=lambda key: bool(key.strip("01 ")))
        raise InputError(f"The outcomes are not strings of bits: got {example[:40]!r}.")
    rows = np.frombuffer(text, dtype=np.uint8).reshape(-1, width + 1)
    return rows[:, -2::-1] == ord("1"), is_padded


def _of_one_width(joined: str, count: int) -> tuple[bytes, int]:
    """Pad keys that each end in a comma with zeros, and return them with their width."""
    width = joined.index(",")
    is_even = len(joined) == count * (width + 1) and joined[width :: width + 1] == "," * count
    keys = [] if is_even else joined.split(",")[:-1]
    width = max(map(len, keys), default=width)
    size = width * max(count, len(keys))
    require_at_most(size, MAX_ARRAY_BYTES, "bits in the outcomes of one circuit")
    padded = joined if is_even else ",".join(map(str.zfill, keys, repeat(width))) + ","
    return padded.encode(), width


def identity(record: Record) -> str:
    """Return what a record measured, in a form that does not depend on how it arrived."""
    measured = [record.get(name) for name in ("counts", "memory", "shots", "metadata")]
    # A whole number is read back without its point.
    return re.sub(r"\.0(?=[],}])", "", json.dumps(measured, default=plain))


def plain(value: Any) -> Any:
    """Return what JSON can hold. Metadata may be anything, and must not stop the counts."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _times(metadata: Sequence[Mapping[str, Any]]) -> np.ndarray:
    missing = sum(each.get("xval") is None for each in metadata)
    if missing:
        raise InputError(
            f"The delays are missing: {missing} of {len(metadata)} circuits have no `xval` in "
            f"their metadata. Put the job's -info.json file beside its result, or give the "
            f"delays with `times=`."
        )
    return np.array([each["xval"] for each in metadata], dtype=float)


def tally(counted: Counted, bit: int | None) -> tuple[float, float]:
    """Return how often one bit read 1, and the number of shots."""
    ones, shots, is_padded = counted
    if not is_padded and bit is not None and bit >= ones.size:
        return 0.0, shots
    return ones[chosen_bit(bit, ones.size)], shots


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
            f"Each shot has {width} bits: choose one with `bit=`, from 0 to {width - 1}."
        )
    if not 0 <= (bit or 0) < width:
        raise InputError(f"There is no bit {bit}: the bits run from 0 to {width - 1}.")
    return bit or 0
