"""Finish training the falsity channel, which Adam leaves two or three times too high.

To lower f without moving t, z_t has to fall alpha times as fast as z_f. Adam crawls along that
narrow valley, so this follows it directly, on the same loss.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from .network import PublishedNetwork, input_state

_MOST_POINTS = 20_000
# Keeps the channel from following single residuals; per point, relative to the squared noise.
_RIDGE = 0.1


def settle_falsity(
    network: PublishedNetwork, time: Tensor, measured: Tensor, loss: Callable[..., Tensor]
) -> None:
    """Minimize `loss` over the output layer's falsity weights, with the truth channel unchanged."""
    stride = math.ceil(time.numel() / _MOST_POINTS)
    time, measured = time[::stride], measured[::stride]
    *hidden, output = network.layers
    sharpness = network.settings.sharpness
    with torch.no_grad():
        state = input_state(time)
        for layer in hidden:
            state = layer(state, sharpness)
        truth = output(state, sharpness)[:, 0]
        z_falsity = state @ output.weight[:, 1] + output.bias[0, 1]
    centre = state.mean(dim=0)
    weights, shift = (
        torch.zeros_like(centre).requires_grad_(),
        time.new_zeros((), requires_grad=True),
    )
    scale = (truth - measured).square().mean() + 1e-12
    optimizer = torch.optim.LBFGS([weights, shift], max_iter=60, line_search_fn="strong_wolfe")

    def objective() -> Tensor:
        optimizer.zero_grad()
        falsity = torch.sigmoid(sharpness * (z_falsity + (state - centre) @ weights + shift))
        value = loss(truth, falsity, measured) / scale + _RIDGE * weights @ weights / time.numel()
        value.backward()
        return value

    optimizer.step(objective)
    with torch.no_grad():
        valley = time.new_tensor([network.alphas[-1], 1.0])
        output.weight.add_(weights[:, None] * valley)
        output.bias.add_((shift - centre @ weights) * valley)
