"""Correlated drift with a power-law spectrum, and a mean of zero over the sweep.

Its slow part has an exact covariance on at most a few hundred blocks of points. Within a block it
is a pyramid: each pair of points shares an offset, each pair of pairs another, and so on. The
likelihood is exact for this model, costs O(n), and lets every point keep its own weight.
"""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from .white import Assessment, NoiseProcess


class Drift(NoiseProcess):
    """1/f noise. The state gains the variance of the drift."""

    price = 1.0
    exponent = 1.0
    """The spectrum falls as frequency to this power."""

    def first_state(self, truth: Tensor) -> Tensor:
        common = super().first_state(truth)
        excess = common[:, :1].clone()
        common[:, 0] *= 0.3
        common[:, 1] = 0.003
        return torch.cat([common, excess], dim=1)

    def assess(self, truth: Tensor, state: Tensor, leverage: Tensor) -> Assessment:
        white, drift = state[:, :1], state[:, 3:]
        # Outliers and clipping are judged point by point, against the whole of the noise.
        variance = (white + drift)[..., None]
        emission = self.emit(truth, state, variance)
        log_likelihood = emission.log_likelihood.sum((1, 2))
        pooled = self.summarize(truth, state, leverage, emission, log_likelihood, variance)

        own = (pooled.weights.reciprocal() - drift).maximum(white / 2)
        pyramid = _Pyramid(own, drift, self.exponent)
        squares = pyramid.whiten(pooled.residual[:, None])[:, 0].square()
        correlated = squares.sum(1) + pyramid.log_determinant
        independent = (pooled.residual.square() * pooled.weights - pooled.weights.log()).sum(1)

        # Fisher scoring for both variances, keeping each positive.
        slopes = pyramid.slopes
        white_score, drift_score = (slopes @ (squares - 1 + leverage)[..., None]).unbind(1)
        information = (slopes * (1 - leverage[:, None])) @ slopes.mT
        white_white, cross, _, drift_drift = information.flatten(1).split(1, dim=1)
        white_step = (white_score - cross * drift_score / drift_drift) / (
            white_white * (1 + 1e-6) - cross.square() / drift_drift
        )
        new_white = (white + white_step).maximum(white / 10).clamp(1e-14, 0.9)
        drift_step = (drift_score - cross * (new_white - white)) / drift_drift
        new_drift = (drift + drift_step).clamp(drift / 3, 4 * drift)
        occam = 0.5 * (drift.square() * drift_drift)[:, 0].log1p()
        return pooled._replace(
            loss=pooled.loss + 0.5 * (correlated - independent) + occam,
            whiten=pyramid.whiten,
            state=torch.cat([new_white, pooled.state[:, 1:], new_drift], dim=1),
        )


class Wander(Drift):
    """Slower drift, with the 1/f² spectrum of a random walk."""

    price = 2.5
    exponent = 2.0


class _Pyramid:
    """Turns n points into n independent numbers: differences within pairs, then the block means.

    Attributes:
        log_determinant: Of the covariance of the points.
        slopes: The derivatives of each number's log variance by the white and the drift variance,
            shape `(rows, 2, n)`.
    """

    def __init__(self, own_variance: Tensor, drift: Tensor, exponent: float) -> None:
        shares, covariance = _spectrum(own_variance.shape[1], exponent)
        ones = torch.ones_like(own_variance)
        # Each node holds its variance, and the derivatives of that.
        nodes = torch.stack([own_variance, ones, 0 * ones], dim=1)
        offset = torch.stack([drift, 0 * drift, ones[:, :1]], dim=1)
        self._left_weights, differences = [], [nodes[..., :0]]
        for share in shares:
            left, right, unpaired = _pairs(nodes)
            differences.append(left + right)
            weight = right[:, :1] / differences[-1][:, :1]
            self._left_weights.append(weight)
            merged = (weight.square() * left).addcmul((1 - weight).square(), right)
            nodes = torch.cat([merged, unpaired], dim=-1).add(offset, alpha=share)
        fine = torch.cat(differences, dim=-1)
        self._scale = fine[:, :1].rsqrt()

        slow = drift.new_tensor(covariance)
        factor = torch.linalg.cholesky_ex(nodes[:, 0].diag_embed() + drift[..., None] * slow).L
        identity = torch.eye(len(slow)).to(slow)
        self._inverse = torch.linalg.solve_triangular(factor.mT, identity, upper=True)
        coarse = nodes[:, 1:] @ self._inverse.square()
        coarse[:, 1] += (slow @ self._inverse * self._inverse).sum(1)
        self.slopes = torch.cat([fine[:, 1:] / fine[:, :1], coarse], dim=-1)
        self.log_determinant = fine[:, 0].log().sum(1) + 2 * factor.diagonal(0, 1, 2).log().sum(1)

    def whiten(self, values: Tensor) -> Tensor:
        differences = [values[..., :0]]
        for weight in self._left_weights:
            left, right, unpaired = _pairs(values)
            differences.append(left - right)
            values = right.addcmul(weight, differences[-1])
            if unpaired.shape[-1]:
                values = torch.cat([values, unpaired], dim=-1)
        return torch.cat([torch.cat(differences, -1) * self._scale, values @ self._inverse], -1)


@lru_cache(maxsize=32)
def _spectrum(points: int, exponent: float) -> tuple[tuple[float, ...], np.ndarray]:
    """Split a unit variance into the offset of each level, and the covariance of the blocks."""
    power = np.arange(1, points, dtype=float) ** -exponent
    power /= power.sum()
    counts, blocks = [], points
    while blocks > min(max(56, points // 100), 320):
        blocks = (blocks + 1) // 2
        counts.append(blocks)
    shares = [float(power[count // 2 : count].sum()) for count in counts[:-1]]
    # The levels' offsets are white among the blocks, and so already give part of their spectrum.
    slow = power[: blocks - 1] - sum(s / n for s, n in zip(shares, counts, strict=False))
    cosines = np.cos(np.pi * np.outer(np.arange(blocks) + 0.5, np.arange(1, blocks)) / blocks)
    return (*shares, 0.0)[: len(counts)], 2 * (cosines * slow.clip(min=0)) @ cosines.T


def _pairs(values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    paired = values.shape[-1] // 2 * 2
    return values[..., :paired:2], values[..., 1::2], values[..., paired:]
