"""The published network trained on a trace, with seconds in and the trace's own unit out."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch

from ..errors import InputError
from ..trace import Trace
from .network import PublishedNetwork
from .settings import PublishedSettings
from .training import History, train_network

# The first layer's sigmoids start with their steps near zero, so the sweep is centred there.
_INPUT_RANGE = 4.0
# The values keep clear of 0 and 1, which the output sigmoid cannot reach.
_OUTPUT_RANGE = 0.7


@dataclass(frozen=True, eq=False)
class Channels:
    """A trained network, and the linear maps between its numbers and a trace's."""

    network: PublishedNetwork
    history: History
    time_centre: float
    time_scale: float
    offset: float
    gain: float
    limits: tuple[float, float]

    @classmethod
    def train(
        cls, trace: Trace, settings: PublishedSettings, seed: int, device: str | torch.device
    ) -> Channels:
        """Train on the sweep points with the experimental loss."""
        times, values = trace.times[trace.is_sweep], trace.values[trace.is_sweep]
        if np.unique(times).size < 2:
            raise InputError("The published network needs two or more times with `polarity` 1.")
        centre, scale = (times.min() + times.max()) / 2, np.ptp(times) / _INPUT_RANGE
        gain = np.ptp(values) / _OUTPUT_RANGE
        offset = (values.min() + values.max() - gain) / 2
        order = np.lexsort((values, times))
        inputs, targets = (times[order] - centre) / scale, (values[order] - offset) / (gain or 1)
        with torch.inference_mode(False):
            network = PublishedNetwork(settings, seed=seed).to(device)
            history = train_network(network, inputs, targets, seed=seed)
        network.zero_grad()
        limits = (-np.inf, np.inf) if trace.shots is None else (0.0, 1.0)
        return cls(network.cpu(), history, centre, scale, offset, gain, limits)

    def __call__(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return truth and falsity at `times`."""
        truth, falsity = self.network.predict((times - self.time_centre) / self.time_scale)
        return (self.offset + self.gain * truth).clip(*self.limits), self.gain * falsity
