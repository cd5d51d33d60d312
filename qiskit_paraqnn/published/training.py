"""Adam training of the published network."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import torch
from numpy.typing import ArrayLike
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from torch import Tensor

from ..errors import InputError, ParaQNNError
from .falsity import settle_falsity
from .losses import experimental_loss, supervised_loss
from .network import PublishedNetwork

# The paper does not mention it, but the authors' code clips, and on Rabi that binds often.
_MAX_GRADIENT_NORM = 1.0
_VALIDATED_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class History:
    """How a training went.

    Attributes:
        loss: The mean training loss of each epoch, shape `(epochs,)`.
        alpha: Each layer's alpha after each epoch, shape `(epochs, depth)`.
        validation_loss: The loss on the validation points after each epoch; empty without any.
    """

    loss: np.ndarray
    alpha: np.ndarray
    validation_loss: np.ndarray = field(default_factory=lambda: np.empty(0))


def train_network(
    network: PublishedNetwork,
    time: ArrayLike,
    measured: ArrayLike,
    *,
    clean: ArrayLike | None = None,
    validation: ArrayLike | None = None,
    seed: int = 0,
) -> History:
    """Train `network` in place, as its `settings` say.

    Adam's loss spikes now and then, so the network keeps the weights of its best epoch.

    Args:
        network: The network to train.
        time: The network's input, shape `(n,)`. The paper gives it in microseconds.
        measured: Measured P(1) at each time.
        clean: The noiseless P(1). With it the loss is `supervised_loss`; without it,
            `experimental_loss`.
        validation: True for each point that takes no part in the steps. The loss on these points
            then says which epoch is best and when to halve the rate, in place of the training loss.
        seed: Fixes the order of the batches.

    Raises:
        InputError: The arrays differ in length, or are not finite, or `validation` is not a mask
            that leaves points to train on.
        ParaQNNError: The loss stopped being finite.

    Examples:
        >>> from qiskit_paraqnn.published import PublishedNetwork, PublishedSettings, train_network
        >>> from qiskit_paraqnn.simulation import simulate
        >>> data = simulate("lindblad", n_points=200)
        >>> network = PublishedNetwork(PublishedSettings(width=8, epochs=20), seed=1)
        >>> history = train_network(network, 1e6 * data.times, data.measured)
        >>> bool(history.loss[-1] < history.loss[0])
        True
    """
    settings = network.settings
    targets = {"measured": measured} | ({} if clean is None else {"clean": clean})
    points, held_out = _split(_stack(network, {"time": time, **targets}), validation)
    loss: Callable[..., Tensor] = partial(
        experimental_loss if clean is None else supervised_loss,
        noise_weight=settings.noise_weight,
        contradiction_weight=settings.contradiction_weight,
    )
    weights = list(network.parameters())
    optimizer = torch.optim.Adam(
        weights, settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(
        optimizer, factor=0.5, patience=settings.patience
    )
    generator = torch.Generator().manual_seed(seed)

    def loss_on(batch: Tensor) -> Tensor:
        return loss(*network(batch[0]), **dict(zip(targets, batch[1:], strict=True)))

    @torch.no_grad()
    def validate() -> float:
        batches = held_out.split(_VALIDATED_AT_ONCE, dim=1)
        return sum(loss_on(batch).item() * batch.shape[1] for batch in batches) / held_out.shape[1]

    @torch.enable_grad()
    def run_epoch() -> float:
        order = torch.randperm(points.shape[1], generator=generator)
        total = points.new_zeros(())
        for batch in points[:, order].split(settings.batch_size, dim=1):
            batch_loss = loss_on(batch)
            optimizer.zero_grad()
            batch_loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, _MAX_GRADIENT_NORM, foreach=True)
            optimizer.step()
            total.add_(batch_loss.detach(), alpha=batch.shape[1])
        return total.item() / order.numel()

    epochs, alphas = settings.epochs_for(points.shape[1]), []
    losses: list[float] = []
    validation_losses: list[float] = []
    watched = validation_losses if held_out.numel() else losses
    best: dict[str, Tensor] = {}
    with _progress_bar(shown=settings.progress) as bar:
        task = bar.add_task("Training", total=epochs)
        for epoch in range(epochs):
            losses.append(run_epoch())
            if held_out.numel():
                validation_losses.append(validate())
            if not math.isfinite(losses[-1] + watched[-1]):
                raise ParaQNNError(
                    f"Training diverged in epoch {epoch + 1}: lower `learning_rate`, and check "
                    f"that the values are probabilities."
                )
            alphas.append(network.alphas)
            if watched[-1] <= min(watched):
                best = {name: weight.clone() for name, weight in network.state_dict().items()}
            plateau.step(watched[-1])
            bar.update(task, advance=1, description=f"Loss {losses[-1]:.2e}")
    network.load_state_dict(best)
    if clean is None:
        settle_falsity(network, points[0], points[1], loss)
    return History(np.array(losses), np.array(alphas, dtype=float), np.array(validation_losses))


def _stack(network: PublishedNetwork, columns: dict[str, ArrayLike]) -> Tensor:
    tensors = {name: network.as_tensor(values) for name, values in columns.items()}
    for name, tensor in tensors.items():
        if tensor.ndim != 1 or not tensor.numel() or tensor.shape != tensors["time"].shape:
            raise InputError(
                f"`{name}` must be one-dimensional, not empty, and as long as `time`: got shape "
                f"{tuple(tensor.shape)} for {tensors['time'].numel()} times."
            )
        if not tensor.isfinite().all():
            raise InputError(f"`{name}` must be finite, not NaN or infinite.")
    return torch.stack(list(tensors.values()))


def _split(points: Tensor, validation: ArrayLike | None) -> tuple[Tensor, Tensor]:
    count = points.shape[1]
    mask = np.zeros(count, dtype=bool) if validation is None else np.array(validation)
    if mask.dtype != bool or mask.shape != (count,) or mask.all():
        raise InputError(
            f"`validation` must be True or False for each of the {count} times, and not all True."
        )
    held_out = torch.from_numpy(mask).to(points.device)
    return points[:, ~held_out], points[:, held_out]


def _progress_bar(*, shown: bool) -> Progress:
    # Training may run in a worker thread, so the process's streams are left as they are.
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        disable=not shown,
        redirect_stdout=False,
        redirect_stderr=False,
    )
