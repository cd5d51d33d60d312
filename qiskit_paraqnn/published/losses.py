"""The paper's two losses. Every tensor has shape `(n,)`."""

from torch import Tensor
from torch.nn.functional import mse_loss

from ..method.network.layers import contradiction


def supervised_loss(
    truth: Tensor,
    falsity: Tensor,
    measured: Tensor,
    clean: Tensor,
    *,
    noise_weight: float = 0.5,
    contradiction_weight: float = 0.5,
) -> Tensor:
    """Return `mean((t - t*)^2) + ln mean((f - |y - t*|)^2) + lc contradiction`.

    It needs the clean signal t*, so it applies to simulated data only.

    Examples:
        >>> import torch
        >>> from qiskit_paraqnn.published import supervised_loss
        >>> truth, falsity, measured = torch.tensor([[0.5], [0.25], [0.75]])
        >>> supervised_loss(truth, falsity, measured, clean=truth).item()
        0.0
    """
    return (
        mse_loss(truth, clean)
        + noise_weight * mse_loss(falsity, (measured - clean).abs())
        + contradiction_weight * contradiction(truth, falsity)
    )


def experimental_loss(
    truth: Tensor,
    falsity: Tensor,
    measured: Tensor,
    *,
    noise_weight: float = 0.5,
    contradiction_weight: float = 0.5,
) -> Tensor:
    """Return `||t + N(f) - y||^2 + lc contradiction`, which needs measured values alone.

    The paper leaves N open. Here it is +f or -f with equal chance. The truth channel is trained
    with N at its mean, zero, and the falsity channel with N at the sign that the residual shows:

        mean((t - y)^2) + ln mean((f - |y - t|)^2) + lc contradiction

    The last two terms hold t constant. Otherwise f could stand in for signal that t has not
    learnt, and the contradiction term would pull t down wherever P(1) is near 1.

    Examples:
        >>> import torch
        >>> from qiskit_paraqnn.published import experimental_loss
        >>> truth, falsity, measured = torch.tensor([[0.5], [0.25], [0.75]])
        >>> experimental_loss(truth, falsity, measured).item()
        0.0625
    """
    held = truth.detach()
    return (
        mse_loss(truth, measured)
        + noise_weight * mse_loss(falsity, (measured - held).abs())
        + contradiction_weight * contradiction(held, falsity)
    )
