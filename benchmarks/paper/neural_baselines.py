"""The paper's PINNs and GAN: three tanh layers of 128 units, one Adam step an epoch.

Times are in microseconds, and every tensor has shape `(n, 1)`.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss, softplus

from qiskit_paraqnn.simulation import Regime

from .protocol import Run

PHYSICS_WEIGHT = 0.1
ADVERSARIAL_WEIGHT = 0.1
LEARNING_RATE = 2e-3

Batches = Iterator[tuple[Tensor, Tensor]]


def fit_network(
    run: Run, regime: Regime, time_us: np.ndarray, values: np.ndarray, everywhere: np.ndarray
) -> np.ndarray:
    """Train the baseline that `run` names, and return its prediction at `everywhere`."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(run.seed)
        network = _perceptron(inputs=1)
        batches = _batches(run, _column(time_us), _column(values))
        if run.model == "gan":
            _train_gan(network, batches)
        elif run.model == "pinn-fair":
            _train_fair_pinn(network, batches, regime, run, everywhere)
        else:
            _train_pinn(network, batches, regime, known=run.model == "pinn-known")
    with torch.no_grad():
        return network(_column(everywhere)).ravel().numpy()


def _train_pinn(network: nn.Module, batches: Batches, regime: Regime, *, known: bool) -> None:
    step = _adam(*network.parameters())
    omega = _angular_drive(regime, np.zeros(1))
    for time, values in batches:
        u = network(time.requires_grad_())
        residual = (
            _oscillator(u, time, regime, omega, offset=0) if known else _slope(u, time) + 0.1 * u
        )
        step(mse_loss(u, values) + PHYSICS_WEIGHT * residual.square().mean())


def _train_fair_pinn(
    network: nn.Module, batches: Batches, regime: Regime, run: Run, everywhere: np.ndarray
) -> None:
    """The known PINN with what a practitioner would add.

    It oscillates about a trained offset, follows the drive as it changes, and obeys its equation
    where there are no data too. Its residual is divided by omega^2, to be in the signal's unit.
    """
    offset = nn.Parameter(torch.tensor(0.5))
    step = _adam(offset, *network.parameters())
    drive = _angular_drive(regime, everywhere)
    nodes = _batches(run, _column(everywhere), drive)
    for (time, values), (node, omega) in zip(batches, nodes, strict=True):
        residual = _oscillator(network(node.requires_grad_()), node, regime, omega, offset)
        physics = (residual / drive.max() ** 2).square().mean()
        step(mse_loss(network(time), values) + PHYSICS_WEIGHT * physics)


def _train_gan(generator: nn.Module, batches: Batches) -> None:
    critic = _perceptron(inputs=2)
    step_generator, step_critic = _adam(*generator.parameters()), _adam(*critic.parameters())

    def cross_entropy(time: Tensor, values: Tensor, *, real: bool) -> Tensor:
        logit = critic(torch.hstack([time, values]))
        return softplus(-logit if real else logit).mean()

    for time, values in batches:
        fake = generator(time)
        step_critic(
            cross_entropy(time, values, real=True) + cross_entropy(time, fake.detach(), real=False)
        )
        step_generator(
            ADVERSARIAL_WEIGHT * cross_entropy(time, fake, real=True)
            + (1 - ADVERSARIAL_WEIGHT) * mse_loss(fake, values)
        )


def _oscillator(
    u: Tensor, time: Tensor, regime: Regime, omega: Tensor, offset: Tensor | float
) -> Tensor:
    slope = _slope(u, time)
    return _slope(slope, time) + 2 * slope / (regime.t2 * 1e6) + omega**2 * (u - offset)


def _slope(u: Tensor, time: Tensor) -> Tensor:
    return torch.autograd.grad(u.sum(), time, create_graph=True)[0]


def _angular_drive(regime: Regime, time_us: np.ndarray) -> Tensor:
    drive = regime.drive
    hertz = [drive(time * 1e-6) if callable(drive) else drive for time in time_us]
    return math.tau * 1e-6 * _column(np.array(hertz))


def _batches(run: Run, time: Tensor, values: Tensor) -> Batches:
    """Yield all points each epoch, or one at random from each of `run.sample` even stretches."""
    count = len(time)
    size = min(run.sample or count, count)
    edges = torch.arange(size + 1) * count // size
    for _ in range(run.epochs):
        chosen = edges[:-1] + (torch.rand(size) * edges.diff()).long()
        yield time[chosen], values[chosen]


def _adam(*parameters: Tensor) -> Callable[[Tensor], None]:
    optimizer = torch.optim.Adam(parameters, LEARNING_RATE, fused=True)

    def step(loss: Tensor) -> None:
        optimizer.zero_grad()
        loss.backward(inputs=parameters)
        optimizer.step()

    return step


def _perceptron(inputs: int) -> nn.Module:
    hidden = [each for size in (inputs, 128, 128) for each in (nn.Linear(size, 128), nn.Tanh())]
    return nn.Sequential(*hidden, nn.Linear(128, 1))


def _column(values: np.ndarray) -> Tensor:
    return torch.tensor(values, dtype=torch.float32)[:, None]
