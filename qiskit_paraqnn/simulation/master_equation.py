"""The Lindblad master equation of one driven qubit that relaxes towards |0>."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import solve_ivp

from ..errors import InputError, ParaQNNError

Rate = float | Callable[[float], float]
"""A constant, or a function of the time in seconds."""

MAX_CYCLES = 10_000
_LEAST_STEPS = 200


def solve_master_equation(
    times: ArrayLike,
    *,
    t1: float = math.inf,
    dephasing_rate: Rate = 0.0,
    drive: Rate = 0.0,
    detuning: Rate = 0.0,
    switch_times: Sequence[float] = (),
    initial_state: ArrayLike = (1, 0),
) -> np.ndarray:
    """Return the density matrix at each time, shape `(n, 2, 2)`. P(1) is `[:, 1, 1].real`.

    In the frame of the drive, H = pi (drive X + detuning Z), and the jump operators are
    sqrt(1 / t1) |0><1| and sqrt(dephasing_rate / 2) Z. So 1/T2 = 1/(2 t1) + dephasing_rate.

    Args:
        times: Seconds since the start, in any order.
        t1: Relaxation time in seconds.
        dephasing_rate: Pure dephasing rate per second.
        drive: Rabi frequency in hertz.
        detuning: Offset between qubit and drive in hertz.
        switch_times: Where a rate jumps. The solver restarts there, so it misses no short pulse.
        initial_state: The amplitudes of |0> and |1> at time zero; they are normalized.

    Raises:
        InputError: A time or a rate is unphysical, or the sweep spans more than `MAX_CYCLES`
            periods or decay times.

    Examples:
        >>> from qiskit_paraqnn.simulation import solve_master_equation
        >>> states = solve_master_equation([0, 100e-6], t1=100e-6, initial_state=(0, 1))
        >>> states[:, 1, 1].real.round(3).tolist()
        [1.0, 0.368]
    """
    distinct, inverse = np.unique(np.asarray(times, dtype=float).ravel(), return_inverse=True)
    if not distinct.size or not np.isfinite(distinct).all() or distinct[0] < 0:
        raise InputError("`times` must hold at least one time, each finite and not negative.")
    if not t1 > 0:
        raise InputError(f"`t1` must be positive: got {t1}.")
    span = distinct[-1]

    def bloch_slope(time: float, bloch: np.ndarray) -> tuple[float, float, float]:
        dephasing, rabi, offset = (
            rate(time) if callable(rate) else rate for rate in (dephasing_rate, drive, detuning)
        )
        _check_rates(t1, dephasing, rabi, offset, span)
        x, y, z = bloch
        decay = 0.5 / t1 + dephasing
        return (
            -math.tau * offset * y - decay * x,
            math.tau * (offset * x - rabi * z) - decay * y,
            math.tau * rabi * y + (1 - z) / t1,
        )

    state = _bloch_vector(initial_state)
    path = np.tile(state, (distinct.size, 1))
    edges = sorted({0.0, span, *(time for time in switch_times if 0 < time < span)})
    for start, stop in pairwise(edges):
        inside = (distinct > start) & (distinct <= stop)
        solution = solve_ivp(
            bloch_slope,
            (start, stop),
            state,
            method="DOP853",
            t_eval=np.union1d(distinct[inside], stop),
            # A qubit at rest in |0> would otherwise be stepped clean over a later pulse.
            max_step=span / _LEAST_STEPS,
            rtol=1e-10,
            atol=1e-12,
        )
        if not solution.success:
            raise ParaQNNError(f"The master equation could not be solved: {solution.message}")
        path[inside], state = solution.y.T[: inside.sum()], solution.y[:, -1]
    x, y, z = path[inverse].T
    return np.stack([1 + z, x - 1j * y, x + 1j * y, 1 - z], axis=-1).reshape(-1, 2, 2) / 2


def _bloch_vector(amplitudes: ArrayLike) -> np.ndarray:
    ket = np.asarray(amplitudes, dtype=complex)
    if ket.shape != (2,) or not 0 < np.linalg.norm(ket) < math.inf:
        raise InputError(f"`initial_state` must be two amplitudes, not both zero: got {ket}.")
    zero, one = ket / np.linalg.norm(ket)
    coherence = 2 * zero.conjugate() * one
    return np.array([coherence.real, coherence.imag, abs(zero) ** 2 - abs(one) ** 2])


def _check_rates(t1: float, dephasing: float, drive: float, detuning: float, span: float) -> None:
    if not (dephasing >= 0 and math.isfinite(dephasing + drive + detuning)):
        raise InputError(
            f"The rates must be finite, and `dephasing_rate` not negative: got dephasing_rate "
            f"{dephasing}, drive {drive} and detuning {detuning}."
        )
    cycles = span * max(1 / t1, dephasing, math.hypot(drive, detuning))
    if cycles > MAX_CYCLES:
        raise InputError(
            f"The sweep spans {cycles:.3g} periods or decay times; the limit is {MAX_CYCLES:,}. "
            f"Check that times are in seconds and frequencies in hertz."
        )
