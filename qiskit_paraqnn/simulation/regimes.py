"""The paper's three regimes, and traces simulated from them."""

import math
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..trace import MAX_POINTS, MIN_DISTINCT_TIMES, Trace
from .master_equation import Rate, solve_master_equation
from .noise import Seed, apply_spam, gaussian_noise, pink_noise, telegraph_noise


@dataclass(frozen=True, kw_only=True)
class Regime:
    """A qubit that starts in |0>, its drive, and the noise on its measured P(1).

    Attributes:
        n_points: Points on the even time grid.
        span: The last time, in seconds.
        t1: Relaxation time in seconds.
        t2: The paper's T2 in seconds. It sets the pure dephasing rate, `dephasing_factor / t2`.
        dephasing_factor: A constant, or a function of the time in seconds.
        drive: Rabi frequency in hertz: a constant, or a function of the time in seconds.
        switch_times: Where the drive jumps, in seconds.
        gaussian: Standard deviation of the white noise.
        telegraph: Amplitude of the telegraph noise.
        flip_chance: The chance per point that the telegraph flips.
        pink: Root mean square of the 1/f noise.
        spam: The chance that preparation and measurement flip the outcome.
        clip: The least and the greatest value that can be measured.
        kind: The kind of experiment that the trace stands for.
    """

    n_points: int
    span: float
    t1: float
    t2: float
    dephasing_factor: Rate = 1.0
    drive: Rate
    switch_times: tuple[float, ...] = ()
    gaussian: float = 0.0
    telegraph: float = 0.0
    flip_chance: float = 0.0
    pink: float = 0.0
    spam: float = 0.0
    clip: tuple[float, float] = (0.0, 1.0)
    kind: str | None = "rabi"

    def __post_init__(self) -> None:
        if not (0 < self.span < math.inf and self.t2 > 0):
            raise InputError(f"`span` and `t2` must be positive: got {self.span} and {self.t2}.")
        if not self.clip[0] < self.clip[1]:
            raise InputError(f"`clip` must be a lower and an upper limit: got {self.clip}.")

    def dephasing_rate(self, time: float) -> float:
        """Return the pure dephasing rate per second at `time`."""
        factor = self.dephasing_factor
        return (factor(time) if callable(factor) else factor) / self.t2


@dataclass(frozen=True, eq=False)
class SimulatedTrace:
    """A measured trace, and the clean signal behind it.

    Attributes:
        trace: The measured values alone, ready for `reconstruct_many`.
        ideal: The noiseless P(1) at each time.
    """

    trace: Trace
    ideal: np.ndarray

    @property
    def times(self) -> np.ndarray:
        """The time grid in seconds."""
        return self.trace.times

    @property
    def measured(self) -> np.ndarray:
        """P(1) with noise."""
        return self.trace.values


def _mixed_drive(time: float) -> float:
    return 3e6 if time < 4e-6 else 0.0 if time < 7e-6 else 0.45e6


def _mixed_dephasing(time: float) -> float:
    return 1 + 0.4 * math.sin(2.5e6 * time) + 0.1 * math.cos(5.1e6 * time)


REGIMES = {
    "rabi": Regime(
        n_points=10_000,
        span=8e-6,
        t1=12e-6,
        t2=15e-6,
        # The paper's fringes decay at 1/T1 + 1/T2. Driven fringes decay at 3/(4 T1) plus half
        # the pure dephasing rate, so this factor gives the same envelope.
        dephasing_factor=2 + 15 / (2 * 12),
        drive=1.25e6,
        gaussian=0.08,
        telegraph=0.1,
        flip_chance=0.02,
    ),
    "lindblad": Regime(
        n_points=25_000,
        span=5e-6,
        t1=10e-6,
        t2=8e-6,
        drive=2e6 / math.tau,
        gaussian=0.08,
        telegraph=0.1,
        flip_chance=0.02,
    ),
    "mixed": Regime(
        n_points=50_000,
        span=10e-6,
        t1=6e-6,
        t2=4e-6,
        dephasing_factor=_mixed_dephasing,
        drive=_mixed_drive,
        switch_times=(4e-6, 7e-6),
        telegraph=0.04,
        flip_chance=0.005,
        pink=0.06,
        spam=0.02,
        clip=(-0.05, 1.05),
        kind="drive_decay_probe",
    ),
}


def simulate(
    regime: str | Regime, *, n_points: int | None = None, seed: Seed = 42
) -> SimulatedTrace:
    """Solve the master equation for a regime, and add its noise.

    Args:
        regime: "rabi", "lindblad", "mixed", or a `Regime` of your own.
        n_points: Points on the time grid, in place of the regime's.
        seed: Source of randomness. The paper's data seed is 42.

    Examples:
        >>> from qiskit_paraqnn.simulation import simulate
        >>> data = simulate("rabi", n_points=500)
        >>> data.times.shape, data.measured.shape, data.ideal.shape
        ((500,), (500,), (500,))
    """
    if isinstance(regime, str):
        if regime not in REGIMES:
            raise InputError(f"Unknown regime {regime!r}: use one of {', '.join(REGIMES)}.")
        regime = REGIMES[regime]
    count = regime.n_points if n_points is None else n_points
    if not isinstance(count, int | np.integer) or not MIN_DISTINCT_TIMES <= count <= MAX_POINTS:
        raise InputError(
            f"`n_points` must be an integer from {MIN_DISTINCT_TIMES} to {MAX_POINTS:,}: "
            f"got {count!r}."
        )
    times = np.linspace(0, regime.span, count)
    ideal = solve_master_equation(
        times,
        t1=regime.t1,
        dephasing_rate=regime.dephasing_rate,
        drive=regime.drive,
        switch_times=regime.switch_times,
    )[:, 1, 1].real.copy()
    white, jumps, drift = np.random.default_rng(seed).spawn(3)
    measured = (
        apply_spam(ideal, error=regime.spam)
        + gaussian_noise(count, sigma=regime.gaussian, seed=white)
        + telegraph_noise(
            count, amplitude=regime.telegraph, flip_chance=regime.flip_chance, seed=jumps
        )
        + pink_noise(count, rms=regime.pink, seed=drift)
    )
    return SimulatedTrace(Trace(times, measured.clip(*regime.clip), kind=regime.kind), ideal)
