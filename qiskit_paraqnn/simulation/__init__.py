"""Synthetic traces: a driven, decaying qubit, noise to add to it, and the paper's regimes."""

from .noise import apply_spam, gaussian_noise, pink_noise, telegraph_noise

__all__ = ["apply_spam", "gaussian_noise", "pink_noise", "telegraph_noise"]
