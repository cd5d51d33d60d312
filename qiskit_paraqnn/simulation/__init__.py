"""Synthetic traces: a driven, decaying qubit, noise to add to it, and the paper's regimes."""

from .master_equation import solve_master_equation
from .noise import apply_spam, gaussian_noise, pink_noise, telegraph_noise
from .regimes import REGIMES, Regime, SimulatedTrace, simulate

__all__ = [
    "REGIMES",
    "Regime",
    "SimulatedTrace",
    "apply_spam",
    "gaussian_noise",
    "pink_noise",
    "simulate",
    "solve_master_equation",
    "telegraph_noise",
]
