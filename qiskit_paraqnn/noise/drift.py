"""Correlated drift, as a pyramid: each pair of points shares an offset, each pair of pairs
another, and so on. Equal variance on every level makes the spectrum 1/f.

The likelihood is exact for this model, costs O(n), and lets every point keep its own weight.
"""

import torch
from torch import Tensor

from .white import Assessment, NoiseProcess


class Drift(NoiseProcess):
    """1/f noise. The state gains the variance of the drift."""

    price = 2.0
    growth = 1.0
    """How much larger the variance of each level is than that of the one below."""

    def first_state(self, truth: Tensor) -> Tensor:
        common = super().first_state(truth)
        excess = common[:, :1].clone()
        common[:, 0] *= 0.3
        common[:, 1] = 0.005
        return torch.cat([common, excess], dim=1)

    def assess(self, truth: Tensor, state: Tensor, leverage: Tensor) -> Assessment:
        white, drift = state[:, :1], state[:, 3:]
        # Outliers and clipping are judged point by point, against the whole of the noise.
        variance = (white + drift)[..., None]
        emission = self.emit(truth, state, variance)
        log_likelihood = emission.log_likelihood.sum((1, 2))
        pooled = self.summarize(truth, state, leverage, emission, log_likelihood, variance)

        own = (pooled.weights.reciprocal() - drift).maximum(white / 2)
        pyramid = _Pyramid(own, drift, self.growth)
        squares = pyramid.whiten(pooled.residual[:, None])[:, 0].square()
        correlated = squares + pyramid.variance.log()
        independent = pooled.residual.square() * pooled.weights - pooled.weights.log()

        # Fisher scoring for both variances, keeping each positive.
        slopes = pyramid.slopes / pyramid.variance[:, None]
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
            loss=pooled.loss + 0.5 * (correlated - independent).sum(1) + occam,
            whiten=pyramid.whiten,
            state=torch.cat([new_white, pooled.state[:, 1:], new_drift], dim=1),
        )


class Wander(Drift):
    """Slower drift, with the 1/f² spectrum of a random walk."""

    price = 3.5
    growth = 2.0


class _Pyramid:
    """Turns n points into n independent numbers: differences within pairs, and a last mean.

    Attributes:
        variance: The variance of each number, shape `(rows, n)`.
        slopes: Its derivatives by the white and the drift variance, shape `(rows, 2, n)`.
    """

    def __init__(self, own_variance: Tensor, drift: Tensor, growth: float) -> None:
        levels = [growth**level for level in range((own_variance.shape[1] - 1).bit_length() - 1)]
        shares = [size / sum(levels) for size in levels] + [0.0]
        offset = torch.stack([drift, torch.zeros_like(drift), torch.ones_like(drift)], dim=1)
        nodes = torch.stack(
            [own_variance, torch.ones_like(own_variance), torch.zeros_like(own_variance)], dim=1
        )
        self._left_weights, differences = [], []
        for share in shares:
            left, right, unpaired = _pairs(nodes)
            differences.append(left + right)
            weight = right[:, :1] / differences[-1][:, :1]
            self._left_weights.append(weight)
            merged = (weight.square() * left).addcmul((1 - weight).square(), right)
            nodes = torch.cat([merged, unpaired], dim=-1).add(offset, alpha=share)
        table = torch.cat([*differences, nodes], dim=-1)
        self.variance, self.slopes = table[:, 0], table[:, 1:]
        self._scale = table[:, :1].rsqrt()

    def whiten(self, values: Tensor) -> Tensor:
        differences = []
        for weight in self._left_weights:
            left, right, unpaired = _pairs(values)
            differences.append(left - right)
            values = right.addcmul(weight, differences[-1])
            if unpaired.shape[-1]:
                values = torch.cat([values, unpaired], dim=-1)
        return torch.cat([*differences, values], dim=-1) * self._scale


def _pairs(values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    paired = values.shape[-1] // 2 * 2
    return values[..., :paired:2], values[..., 1::2], values[..., paired:]
