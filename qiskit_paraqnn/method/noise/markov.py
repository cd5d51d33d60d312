"""Inference in a two-state hidden Markov chain, vectorized along the chain."""

import numpy as np

_SHORT = 64
# Where the chances of leaving add up to 1, a state says nothing of the next.
_FORGETFUL = 1e-12


def smooth(log_emission: np.ndarray, leave: np.ndarray) -> tuple[np.ndarray, ...]:
    """Run the forward-backward algorithm from the stationary distribution.

    Args:
        log_emission: Log likelihood of each point in each state, shape `(rows, 2, n)`.
        leave: The chance per point of leaving each state, shape `(rows, 2)`.

    Returns:
        The log likelihood `(rows,)`, the chance of each state at each point `(rows, 2, n)`, and
        the expected number of departures from each state `(rows, 2)`.
    """
    peak = np.maximum(log_emission[:, :1], log_emission[:, 1:])
    emission = np.exp(log_emission - peak)
    up, down = leave.T
    stationary = (leave[:, ::-1] / (up + down)[:, None])[..., None]
    if np.abs(up + down - 1).max() < _FORGETFUL:
        return _independent(emission * stationary, peak)
    transition = np.array([[1 - up, up], [down, 1 - down]])

    # A stationary two-state chain is reversible, so one filter serves both directions.
    both = np.stack([emission, emission[..., ::-1]], axis=1).transpose(2, 3, 1, 0)
    products = _running_products(both[:, None, :-1] * transition[:, :, None, None])
    predicted = (stationary.T[0, :, None, None, None] * products).sum(0)
    predicted = (predicted / predicted.sum(0)).transpose(2, 3, 0, 1)
    predicted = np.concatenate([np.stack([stationary] * 2), predicted], axis=-1)
    forward, backward = predicted[0] * emission, predicted[1, ..., ::-1] / stationary

    log_likelihood = (np.log(forward.sum(1)) + peak[:, 0]).sum(1)
    posterior = forward * backward
    posterior /= posterior.sum(1, keepdims=True)
    before, after = forward[..., :-1], (emission * backward)[..., 1:]
    total = (before * (transition.transpose(2, 0, 1) @ after)).sum(1, keepdims=True)
    return log_likelihood, posterior, leave * (before * after[:, ::-1] / total).sum(-1)


def _independent(joint: np.ndarray, peak: np.ndarray) -> tuple[np.ndarray, ...]:
    total = joint[:, :1] + joint[:, 1:]
    posterior = joint / total
    departures = (posterior[..., :-1] * posterior[:, ::-1, 1:]).sum(-1)
    return (np.log(total) + peak).sum((1, 2)), posterior, departures


def _running_products(matrices: np.ndarray) -> np.ndarray:
    """Return the products of the first 1, 2, ... matrices `(2, 2, n, ...)`, each up to a factor."""
    count = matrices.shape[2]
    if count <= _SHORT:
        # Doubling takes the fewest calls, though more arithmetic.
        for power in range((count - 1).bit_length()):
            lag = 1 << power
            matrices[:, :, lag:] = _product(matrices[:, :, :-lag], matrices[:, :, lag:])
        return matrices
    odd = _running_products(_product(matrices[:, :, :-1:2], matrices[:, :, 1::2]))
    matrices[:, :, 2::2] = _product(odd[:, :, : (count - 1) // 2], matrices[:, :, 2::2])
    matrices[:, :, 1::2] = odd
    return matrices


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    product = left[:, :1] * right[:1] + left[:, 1:] * right[1:]
    return product / product.sum((0, 1))
