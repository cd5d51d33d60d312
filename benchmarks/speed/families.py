"""One trace at a time from each family of the accuracy benchmark, against the stock analysis."""

from __future__ import annotations

from functools import partial

import numpy as np
import pandas as pd

from qiskit_paraqnn import Trace, reconstruct_many

from .. import stock
from ..accuracy import physics
from .peers import FIRST_SEED, compared
from .timing import seconds

TRACES = 12
SLOWEST_SHOWN = 5
GAUSSIAN_ECHO = "Gaussian echo"


def table() -> pd.DataFrame:
    """Return the median family, the Gaussian echo, and those with the lowest ratios."""
    families = (*physics.FAMILIES, *physics.MUST_BE_BAD, GAUSSIAN_ECHO)
    _times(_draw(GAUSSIAN_ECHO, FIRST_SEED - 1))  # The first call of each side loads modules.
    rows = {}
    for family in families:
        times = [_times(_draw(family, FIRST_SEED + k)) for k in range(TRACES)]
        rows[family] = compared(*np.mean(times, axis=0))
    ranked = pd.DataFrame(rows).T.sort_values("stock / ours", ascending=False)
    median = ranked.iloc[[len(ranked) // 2]].rename(f"Median of {len(ranked)}: {{}}".format)
    shown = ranked.index.isin([GAUSSIAN_ECHO, *ranked.index[-SLOWEST_SHOWN:]])
    return pd.concat([median, ranked[shown]]).rename_axis("family")


def _times(trace: Trace) -> list[float]:
    theirs = partial(stock.analyze, stock.counts_of(trace), trace.kind)
    return seconds(theirs, partial(reconstruct_many, [trace]), rounds=1)


def _draw(family: str, seed: int) -> Trace:
    if family != GAUSSIAN_ECHO:
        case = physics.draw(family, seed)
        return case.trace.replace(magnitude=case.is_magnitude)
    rng = np.random.default_rng(seed)
    times = np.linspace(0, rng.uniform(2, 4), rng.choice([31, 51, 101]))
    return physics.measure(rng, physics.Run("hahn", times, np.exp(-(times**2)))).trace
