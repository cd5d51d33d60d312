"""The order of a circuit's shots, kept as the number of ones in each of a few blocks.

Hardware plays one shot of every circuit in turn, so a block is a whole sweep at one moment. Of `n`
shots in `m` blocks, block `k` starts at shot `k * n // m`.
"""

from __future__ import annotations

import numpy as np

MOST_BLOCKS = 32
# With fewer shots in a block, the blocks would be as large as the shots themselves.
_LEAST_BLOCK_SHOTS = 8
_FEWEST_BLOCKS = 4
# Shots in the order of measurement change from one to the next about as often as chance has it.
_TELLING_CHANGES = 20


def block_edges(shots: int, count: int | None = None) -> np.ndarray:
    """Return the first shot of each block, and the end of the last. Too few shots make one."""
    if count is None:
        count = min(MOST_BLOCKS, shots // _LEAST_BLOCK_SHOTS)
        count = count if count >= _FEWEST_BLOCKS else 1
    return np.arange(count + 1) * shots // count


def ones_in_blocks(bits: np.ndarray) -> dict[str, list[list[int]]]:
    """Return a record's `blocks`, a list for each bit, given booleans shaped `(shots, bits)`."""
    starts = block_edges(len(bits))[:-1]
    if starts.size == 1 or not bits.size:
        return {}
    return {"blocks": np.add.reduceat(bits, starts, axis=0, dtype=np.int32).T.tolist()}


def blocks_if_in_order(bits: np.ndarray) -> dict[str, list[list[int]]]:
    """Do the same, unless the shots have been sorted, or written out from counts.

    Those would pass for a qubit that changed.
    """
    if not bits.size:
        return {}
    packed = np.ascontiguousarray(np.packbits(bits[:, ::-1], axis=1))
    outcomes = packed if packed.shape[1] == 1 else packed.view(f"S{packed.shape[1]}")
    _, ranks, counts = np.unique(outcomes.ravel(), return_inverse=True, return_counts=True)
    steps = np.diff(ranks)
    expected = len(bits) - counts @ counts / len(bits)
    is_grouped = np.count_nonzero(steps) < min(counts.size, expected - _TELLING_CHANGES)
    is_sorted = counts.size > _TELLING_CHANGES and bool((steps >= 0).all())
    return {} if is_grouped or is_sorted else ones_in_blocks(bits)
