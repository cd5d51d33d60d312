"""The self-consistent loss: minus the log evidence of the measured values.

The paper's experimental loss is `|t + N - y|^2`, for a truth `t` and a noise `N`. Here `N` and the
parameters of `t` are integrated out, with `t` linear in its parameters about its best fit. The same
functions train the network, on torch tensors, and weigh the rivals of one trace, on NumPy arrays.

A *gram* holds the inner products of the whitened columns of one rival: the derivative of `t` by
each parameter, in units of its prior width, and last the residual.
"""

from __future__ import annotations

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from .network.channels import IS_RATE_WALK
from .network.layers import Array, library, like

_ROUNDING = 1e-9
# The logistic function with this slope is within 1% of the normal distribution function.
_LOGISTIC_SLOPE = 1.7


class Drifts(NamedTuple):
    """Each drift, as seen through the points of a trace. Leading axes count traces.

    Attributes:
        modes: Whitened, for the readout and for the decay rate; shape `(..., 2, n, m)`.
        roots: `R`, where `R R'` is the covariance of the modes' sizes given a residual; shape
            `(..., drifts, m, m)`. The covariance itself would lose twice as many digits.
        log_priors: The odds of each drift, with its Occam factor; shape `(..., drifts)`.
        floors: The variance of a point, with the drift that is faster than the modes added to 1.
    """

    modes: Array
    roots: Array
    log_priors: Array
    floors: Array

    @classmethod
    def of(cls, modes: Array, sizes: Array, log_odds: Array, points: np.ndarray) -> Drifts:
        """Take the prior rms of each mode of each drift, shape `(drifts, m or more)`."""
        xp, count = library(modes), modes.shape[-1]
        outer = sizes[:, :count, None] * sizes[:, None, :count]
        precision = padded(modes.mT @ modes)[..., IS_RATE_WALK, :, :] * outer + like(
            modes, np.eye(count)
        )
        factors = xp.linalg.cholesky(precision)
        occam = xp.log(factors.diagonal(0, -2, -1)).sum(-1)
        last = (points - 1).clip(count, sizes.shape[-1])
        power = (sizes[:, : int(last.max())] ** 2).cumsum(-1).T * like(sizes, 1.0 - IS_RATE_WALK)
        spread = like(sizes, (points / np.maximum(points - 1 - count, 1))[..., None])
        floors = 1 + spread * (power[last - 1] - power[count - 1])
        return cls(
            modes, sizes[:, :count, None] * xp.linalg.inv(factors).mT, log_odds - occam, floors
        )

    def absorbed(self, columns: Array) -> Array:
        """Return what each drift takes off the grams of whitened columns `(..., rivals, q, n)`.

        The shape is `(..., drifts, rivals, q, q)`.
        """
        *lead, rivals, size, points = columns.shape
        overlaps = (columns.reshape(*lead, 1, -1, points) @ self.modes)[..., IS_RATE_WALK, :, :]
        parts = (overlaps @ self.roots).reshape(*lead, -1, rivals, size, overlaps.shape[-1])
        # On a copy, since NumPy's routine for symmetric products is slow on small matrices.
        return parts @ (parts + 0).mT


class Scale(NamedTuple):
    """What is known of a factor on all the noise. Fields broadcast against the rivals.

    Attributes:
        points: How many there are.
        least: The smallest factor.
        log_exact: The log chance that it is exactly 1, as when shots explain the noise.
        log_density: The log density of its logarithm otherwise.
    """

    points: Array
    least: Array
    log_exact: Array
    log_density: Array


def padded(grams: Array) -> Array:
    """Raise the diagonal by more than rounding can take off it, even for a trace with no noise."""
    return grams * like(grams, _padding(grams.shape[-1]))


def gram_of(columns: Array, offsets: Array) -> Array:
    """Return the grams of whitened columns `(..., q, n)`, with the parameters' prior.

    Args:
        offsets: How many prior widths each parameter is from its mean, shape `(..., q - 1)`.
    """
    # The prior is one more point for each parameter: a 1 in its own column, and its offset last.
    prior = 0 * columns[..., :1] + like(columns, _prior_points(columns.shape[-2]))
    prior[..., -1, :-1] = -offsets
    columns = library(columns).concatenate([columns, prior], axis=-1)
    return padded(columns @ columns.mT)


def log_evidence(grams: Array, scale: Scale, floors: Array) -> tuple[Array, Array]:
    """Integrate out the parameters and the scale of the noise.

    Args:
        grams: From `gram_of`, less what each drift has absorbed.
        scale: Its prior.
        floors: Those of the drifts, shaped to broadcast against the rivals.

    Returns:
        The log evidence, up to the weights' normalization, and the expected square of the scale.
    """
    xp = library(grams)
    diagonal = xp.linalg.cholesky(grams).diagonal(0, -2, -1)
    misfit, sharpness = diagonal[..., -1] ** 2, diagonal[..., :-1]
    freedom = ((1 / (sharpness * sharpness)).sum(-1) + (scale.points - sharpness.shape[-1])).clip(3)
    least = scale.least**2
    log_excess = xp.log(misfit / (freedom * least)).clip(0)
    squared = least * xp.exp(log_excess)
    free = (
        scale.log_density
        + (xp.log(math.pi / freedom) - freedom * xp.log(squared) - misfit / squared) / 2
        - xp.log1p(xp.exp(-_LOGISTIC_SLOPE / math.sqrt(2) * xp.sqrt(freedom) * log_excess))
    )
    either = xp.logaddexp(free, scale.log_exact - (freedom * xp.log(floors) + misfit / floors) / 2)
    variance = floors + xp.exp(free - either) * (squared * freedom / (freedom - 2) - floors)
    return either - xp.log(sharpness).sum(-1), variance


@cache
def _padding(size: int) -> np.ndarray:
    return 1 + _ROUNDING * np.eye(size)


@cache
def _prior_points(size: int) -> np.ndarray:
    return np.diag([1.0] * (size - 1) + [math.sqrt(_ROUNDING)])
