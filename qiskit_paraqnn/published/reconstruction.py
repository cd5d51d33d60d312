"""A reconstruction by the published network.

That network gives a curve and nothing else. The estimates are read from its curve, and the default
method, run on the measured values, says how far the noise lets them be trusted.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch

from ..method.network.network import Network
from ..method.pipeline import reconstruct_with
from ..result import Estimate, Reason, Reconstruction, Trajectory
from ..trace import Trace
from .channels import Channels
from .settings import PublishedSettings

_ADVICE = "Train it for more `epochs`, or use the default network."
_WORST_MISFIT = 1.5
_WORST_SIGMAS = 3.0
# Relative errors below this count as following the data, even where those have no noise.
_NEGLIGIBLE = 0.003


def reconstruct_published(
    trace: Trace,
    settings: PublishedSettings | None = None,
    *,
    seed: int = 0,
    device: str | torch.device = "cpu",
) -> Reconstruction:
    """Train the published network on a trace with the experimental loss, and read estimates.

    `coherent`, `noise`, `predict` and the histories are the network's own; its falsity channel
    is trained towards the mean absolute noise. Error bars and the band add the network's distance
    from the default method to that method's uncertainty, and `findings` and `switch_times` are
    that method's. The result is bad, and says so, when the network does not follow the data.

    Examples:
        >>> from qiskit_paraqnn import Trace
        >>> from qiskit_paraqnn.published import PublishedSettings, reconstruct_published
        >>> from qiskit_paraqnn.simulation import simulate
        >>> data = simulate("lindblad", n_points=200)
        >>> quick = PublishedSettings(width=8, epochs=20)
        >>> reconstruct_published(Trace(data.times, data.measured), quick).coherent.shape
        (200,)
    """
    channels = Channels.train(trace, settings or PublishedSettings(), seed, device)
    truth, falsity = channels(trace.times)
    coherent = _with_references(trace, truth)
    # The reader sizes its model to the noise, so the curve gets the noise back, with random signs.
    # Averaging over both choices of sign takes it out of the readings again.
    noise = np.abs(trace.values - coherent)
    order = np.lexsort((trace.values, trace.times))
    noise[order] *= np.random.default_rng(seed).choice([-1, 1], noise.size)
    copies = [_with_values(trace, coherent + sign * noise) for sign in (1, -1)]
    default, *readings = (reconstruct_with(Network.default(), each) for each in (trace, *copies))
    misfit = _misfit(trace, coherent, default.coherent)
    return replace(
        default,
        coherent=coherent,
        noise=falsity,
        estimates={name: _estimate(name, default, readings, misfit) for name in default.estimates},
        network="published",
        loss_history=channels.history.loss,
        alpha_history=channels.history.alpha,
        trajectory=_BandedTruth(channels, default.trajectory),
    )


@dataclass(frozen=True, eq=False)
class _BandedTruth:
    channels: Channels
    default: Trajectory

    def __call__(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        truth, _ = self.channels(times)
        mean, stderr = self.default(times)
        return truth, np.hypot(stderr, truth - mean)


def _with_references(trace: Trace, truth: np.ndarray) -> np.ndarray:
    """Return what each point should read, with the end level fitted to the reference points."""
    if trace.is_sweep.all():
        return truth
    share = 1 - trace.polarity
    end_level = share @ (trace.values - trace.polarity * truth) / (share @ share)
    return trace.polarity * truth + share * end_level


def _with_values(trace: Trace, values: np.ndarray) -> Trace:
    return trace.replace(values=values if trace.shots is None else values.clip(0, 1))


def _misfit(trace: Trace, coherent: np.ndarray, default: np.ndarray) -> tuple[str, ...]:
    ours, noise = (math.sqrt(np.mean((trace.values - each) ** 2)) for each in (coherent, default))
    if ours <= _WORST_MISFIT * max(noise, _NEGLIGIBLE * np.ptp(trace.values)):
        return ()
    return _astray(f"it misses them by {ours:.2g} rms, where the noise is {noise:.2g}")


def _astray(how: str) -> tuple[Reason]:
    sentence = f"The published network does not follow the data: {how}. {_ADVICE}"
    return (Reason(sentence, "network_misfit"),)


def _estimate(
    name: str, default: Reconstruction, readings: list[Reconstruction], misfit: tuple[str, ...]
) -> Estimate:
    yardstick = default.estimates[name]
    read = [each.estimates[name].value if name in each.estimates else math.nan for each in readings]
    value = float(np.mean(read))
    distance = abs(value - yardstick.value)
    reasons = misfit + yardstick.reasons
    stderr = math.hypot(yardstick.stderr, distance)
    estimate = replace(yardstick, value=value, stderr=stderr)
    allowed = max(_WORST_SIGMAS * yardstick.stderr, _NEGLIGIBLE * abs(yardstick.value))
    if not reasons and not distance <= allowed:
        reasons = _astray(
            f"its curve gives {name} as {estimate}, and the measured values give {yardstick}"
        )
    return replace(estimate, reasons=reasons)
