"""Whether several passes through the same delays are repeats of one sweep."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ...trace import MIN_DISTINCT_TIMES, Trace

# How often true repeats may be taken for different sweeps.
_FALSE_ALARMS = 1e-3
# A change of decay time puts nearly all of its power into this many.
_SLOW_MODES = 2
# Shot noise varies along a sweep, which alone can put this much more power into one mode.
_LEAST_EXCESS = 3.0
# Fewer modes than this cannot measure their own noise.
_FEW_MODES = 20
# The largest variance of one shot, and the modes that a noise which is known counts for.
_MOST_SHOT_VARIANCE, _AS_IF_KNOWN = 0.25, 1000
# The median of n powers is as steady as the mean of this fraction of them.
_MEDIAN_EFFICIENCY = 0.37
# A whole pass spans this share of the delays, and this share of the passes must be whole.
_WHOLE_PASS = 0.7
_FEWEST_PASSES = 3


def pass_numbers(trace: Trace, clock: np.ndarray | None) -> np.ndarray:
    """Count from 1 how often each point has been measured so far, or the stamps of whole passes."""
    if clock is not None:
        stamp = np.unique(clock, return_inverse=True)[1]
        if are_whole(trace, stamp):
            return stamp + 1
    if np.unique(trace.times).size == trace.times.size:
        return np.ones(trace.times.size, dtype=int)
    points = pd.DataFrame({"time": trace.times, "phase": trace.phase, "sign": trace.polarity})
    if trace.acquired is not None:
        points = points.iloc[np.argsort(trace.acquired, kind="stable")]
    return points.groupby(["time", "phase", "sign"]).cumcount().sort_index().to_numpy() + 1


def are_whole(trace: Trace, passes: np.ndarray) -> bool:
    """Whether the passes are each a whole sweep, and not parts of one."""
    if np.unique(passes).size < _FEWEST_PASSES:
        return False
    spans = pd.Series(trace.times).groupby(passes).agg(["min", "max", "nunique"])
    reach = (spans["max"] - spans["min"]) / np.ptp(trace.times)
    is_whole = (spans["nunique"] >= MIN_DISTINCT_TIMES) & (reach > _WHOLE_PASS)
    return bool(is_whole.mean() > _WHOLE_PASS)


def are_repeats(trace: Trace, passes: np.ndarray) -> bool:
    """Whether the passes differ by no more than noise and an offset.

    Noise spreads evenly over the cosine modes of the differences between passes. A change of decay
    time gathers in the slowest, and a change of frequency in a few anywhere.
    """
    points = pd.DataFrame(
        {"pass": passes, "phase": trace.phase, "time": trace.times, "value": trace.values}
    )[trace.is_sweep]
    means = points.groupby(["pass", "phase", "time"])["value"].mean()
    # A pass that was cut short is left out of the comparison.
    sizes = means.groupby("pass").transform("size")
    means = means[2 * sizes > sizes.max()]
    count = means.index.get_level_values("pass").nunique()
    if count < 2 or sizes.max() < MIN_DISTINCT_TIMES:
        return True
    shared = means[means.groupby(["phase", "time"]).transform("size") == count]
    if len(shared) < count * MIN_DISTINCT_TIMES:
        return False
    from scipy import fft, special

    matrix = shared.to_numpy().reshape(count, -1)
    power = (fft.dct(matrix - matrix.mean(axis=0), norm="ortho")[:, 1:] ** 2).sum(axis=0)
    freedom, fine = count - 1, power[power.size // 2 :]
    rounding = np.finfo(float).eps * matrix.var()

    def stands_out(excess: float, noise: float, modes: int, against: float, trials: int) -> bool:
        limit = special.fdtri(modes * freedom, against * freedom, 1 - _FALSE_ALARMS / trials)
        return bool(excess > max(limit, _LEAST_EXCESS) * noise + rounding)

    if trace.shots is not None and power.size < _FEW_MODES:
        # The shots state the noise that a short sweep cannot show.
        shot_noise = freedom * _MOST_SHOT_VARIANCE / trace.shots.min()
        if stands_out(power.mean(), shot_noise, power.size, _AS_IF_KNOWN, 1):
            return False
    median = np.median(power) * freedom / special.chdtri(freedom, 0.5)
    return not (
        stands_out(power[:_SLOW_MODES].mean(), fine.mean(), _SLOW_MODES, fine.size, 1)
        or stands_out(power.max(), median, 1, _MEDIAN_EFFICIENCY * power.size, power.size)
    )
