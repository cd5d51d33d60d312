"""How a channel may move along the scan: a Gauss-Markov process, perhaps with a few breaks."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from . import priors

FOR_GOOD = len(priors.MEMORIES) - 1
"""The memory of a random walk, which alone may have breaks."""


class Links(NamedTuple):
    """`z[k] = carry[k] * z[k - 1]` plus noise of `variance[k]`. Nothing is carried into `z[0]`."""

    carry: np.ndarray
    variance: np.ndarray

    @property
    def precision(self) -> np.ndarray:
        """The diagonal of the inverse covariance."""
        return 1 / self.variance + np.append((self.carry**2 / self.variance)[1:], 0)


class Walk(NamedTuple):
    """A process of rms `NOTCH ** notch`.

    Attributes:
        memory: An index into `MEMORIES`.
        breaks: The traces before which it may jump.
    """

    notch: int
    memory: int
    breaks: tuple[int, ...] = ()

    @property
    def size(self) -> float:
        return priors.NOTCH**self.notch

    def length(self, gaps: np.ndarray) -> float:
        """Return how far it remembers, in usual gaps."""
        return gaps.size ** priors.MEMORIES[self.memory]

    def is_quick(self, gaps: np.ndarray) -> bool:
        """Whether it forgets within a few traces."""
        return self.length(gaps) <= priors.PAUSE

    def links(self, gaps: np.ndarray, jump_width: float) -> Links:
        length = self.length(gaps)
        if self.memory == FOR_GOOD:
            # A random walk strays from its own mean by a sixth of its final variance.
            carry, variance = np.ones(gaps.size), 6 * gaps / gaps.sum()
        else:
            carry = np.exp(-gaps / length) if length else np.zeros(gaps.size)
            variance = 1 - carry**2
        variance = self.size**2 * np.append(1.0, variance)
        variance[list(self.breaks)] += jump_width**2
        return Links(np.append(0.0, carry), variance)

    def cost(self, traces: int) -> float:
        """Return minus the log of its prior odds against a steady channel."""
        count = len(self.breaks)
        places = math.lgamma(traces) - math.lgamma(count + 1) - math.lgamma(traces - count)
        return priors.WALK_COST + places + priors.BREAK_COST * count


class Setting(NamedTuple):
    """What may move.

    Attributes:
        walks: Of each channel, or None for a steady one.
        shape: An index into `SHAPE_WIDTHS`.
        has_pedestal: Whether the end level may follow the gain.
    """

    walks: tuple[Walk | None, ...]
    shape: int
    has_pedestal: bool = False

    def having(self, channel: int, walk: Walk | None) -> Setting:
        return self._replace(walks=(*self.walks[:channel], walk, *self.walks[channel + 1 :]))

    @property
    def moving(self) -> list[int]:
        return [channel for channel, walk in enumerate(self.walks) if walk]
