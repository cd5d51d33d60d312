"""Figures, drawn without pyplot so that worker threads can make them."""

from .reconstruction import plot_reconstruction

__all__ = ["plot_reconstruction"]
