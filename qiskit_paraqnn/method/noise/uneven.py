"""White noise whose size changes along the sweep."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from ...result import Finding
from .. import priors
from ..sweep import Sweep
from .reading import Noise, Tangent, gaussian_fields

# The sizes that are tried, as shares of the variance that would explain all of the residual.
_SHARES = np.array([0.1, 0.3, 0.55, 0.75, 0.9, 0.97, 0.99, 0.999])[:, None, None]


@dataclass(frozen=True, eq=False, kw_only=True)
class Uneven(Noise):
    """Noise that grows or fades with time.

    Attributes:
        strength: What its profile is multiplied by, as a variance.
    """

    feature: ClassVar[priors.Feature | None] = priors.Feature.UNEVEN
    strength: float

    @classmethod
    def profiles(cls, tangent: Tangent) -> np.ndarray:
        """Return the shapes that the variance may have, a row each."""
        return np.exp(np.outer(priors.UNEVEN_SLOPES, tangent.sweep.x))

    @classmethod
    def hint(cls, tangent: Tangent) -> float:
        """Return how many standard deviations of the score test make a closer look worth it."""
        return priors.SUSPECT_SIGMAS

    @classmethod
    def log_odds(cls, tangent: Tangent) -> float:
        return tangent.network.log_odds(priors.Feature.UNEVEN)

    @classmethod
    def proposals(cls, tangent: Tangent) -> list[tuple[float, Self]]:
        if tangent.is_quiet:
            return []
        squares, profiles = tangent.squares, cls.profiles(tangent)
        # A score test, against noise that is even. It spares a clean trace the rest.
        relative = profiles / tangent.calm
        relative = relative - relative.mean(1, keepdims=True)
        misfit = squares / tangent.calm
        score = (
            relative @ (misfit / max(misfit.mean(), 1)) / np.sqrt(2 * (relative**2).sum(1) + 1e-300)
        )
        return [cls._best(tangent)] if score.max() > cls.hint(tangent) else []

    def refined(self, tangent: Tangent) -> Self:
        return self._best(tangent)[1]

    @classmethod
    def _best(cls, tangent: Tangent) -> tuple[float, Self]:
        squares, profiles = tangent.squares, cls.profiles(tangent) + 1e-30
        stride = 1 + squares.size // priors.MOST_HIDDEN_POINTS * _SHARES.size
        mean, shot, seen = profiles.mean(1)[:, None], tangent.shot[::stride], squares[::stride]
        forms = np.append(_SHARES, 0)[:, None, None] * (profiles[:, ::stride] / mean - 1) + 1
        size = np.full((*forms.shape[:2], 1), squares.mean())
        for _ in range(priors.NOISE_STEPS):
            weights = forms / (shot + size * forms) ** 2
            size = (weights * (seen - shot)).sum(-1, keepdims=True).clip(0)
            size /= (weights * forms).sum(-1, keepdims=True)
        variances = shot + size * forms
        scores = -stride * tangent.freedom * (np.log(variances) + seen / variances).sum(-1) / 2
        white, scores = scores[-1, 0], scores[:-1]
        share, row = np.unravel_index(scores.argmax(), scores.shape)
        total, even = size[share, row].item(), 1 - _SHARES[share].item()
        strength = total * (1 - even) / mean[row].item()
        variance = tangent.shot + total * even + strength * profiles[row]
        factor = math.log(np.exp(scores - scores.max()).mean())
        factor += cls.log_odds(tangent)
        fields = gaussian_fields(tangent.sweep, tangent.truth + tangent.drift, variance, total)
        fields["log_factor"] += float(factor)
        return float(scores.max() - white + factor), cls(**fields, strength=strength)


@dataclass(frozen=True, eq=False, kw_only=True)
class UncountedShots(Uneven):
    """A raw signal is an average of shots too, and those scatter most midway between the states."""

    feature = None

    @classmethod
    def proposals(cls, tangent: Tangent) -> list[tuple[float, Self]]:
        is_unknown = tangent.sweep.is_raw and tangent.sweep.trace.errors is None
        return super().proposals(tangent) if is_unknown and np.ptp(tangent.truth) else []

    @classmethod
    def hint(cls, tangent: Tangent) -> float:
        # It has to be there whenever a scattering rate is, which it resembles.
        return RateScatter.hint(tangent) / 2

    @classmethod
    def log_odds(cls, tangent: Tangent) -> float:
        return math.log(priors.UNCOUNTED_SHOTS)

    @classmethod
    def profiles(cls, tangent: Tangent) -> np.ndarray:
        truth = tangent.truth
        return ((truth - truth.min()) * (truth.max() - truth))[None]


@dataclass(frozen=True, eq=False, kw_only=True)
class RateScatter(Uneven):
    """Each point has a decay rate of its own, as when two sweeps are mixed in one trace."""

    feature = None

    @classmethod
    def hint(cls, tangent: Tangent) -> float:
        return 0.5 if tangent.sweep.has_repeats else priors.SUSPECT_SIGMAS

    @classmethod
    def log_odds(cls, tangent: Tangent) -> float:
        return math.log(priors.MIXED_SWEEPS if tangent.sweep.has_repeats else priors.RATE_SCATTER)

    @classmethod
    def profiles(cls, tangent: Tangent) -> np.ndarray:
        return tangent.sensitivity[None] ** 2

    def finding(self, sweep: Sweep) -> Finding | None:
        if (share := math.sqrt(self.strength)) < priors.NOTABLE_RATE_SCATTER:
            return None
        return Finding(
            f"fluctuating rate: the decay rate scatters by {share:.0%} from point to point.",
            share=share,
        )
