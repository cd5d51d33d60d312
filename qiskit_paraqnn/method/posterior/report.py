"""Put the posterior of a trace together as a result."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...result import Reconstruction
from ..network.channels import DRIFT_RMS, IS_RATE_WALK
from ..search.account import Account
from .advice import assumptions, next_sweep
from .estimates import estimates, parameters, stages
from .findings import findings
from .mixture import Cells, mixture
from .trajectory import MixedTrajectory


def report(accounts: Sequence[Account]) -> Reconstruction:
    sweep, network = accounts[0].problem.sweep, accounts[0].problem.network
    trace, posterior = sweep.trace, mixture(accounts)
    found = stages(sweep, posterior)
    named, curve = estimates(found), parameters(found[0])
    trajectory = MixedTrajectory.of(sweep, network, posterior)
    coherent, _ = trajectory.at(trace.times, trace.polarity, trace.phase)
    noise = np.abs(trace.values - coherent)
    noise[sweep.order] = abs(sweep.gain) * np.sqrt(sum(map(_noise_power, posterior)))
    best = posterior[0]
    switch_times = [stage.start for stage in trace.schedule[1:]]
    losses = np.minimum.accumulate([loss for each in accounts for loss in each.losses])
    return Reconstruction(
        trace=trace,
        coherent=coherent,
        noise=noise,
        estimates=named,
        parameters=curve,
        findings=findings(found[0], curve),
        switch_times=tuple(switch_times or map(sweep.seconds, best.values[best.form.switches])),
        assumptions=assumptions(found[0], named),
        next_sweep=next_sweep(found[0], named),
        network=network.name,
        loss_history=losses,
        alpha_history=network.alphas[None].repeat(losses.size, 0),
        trajectory=trajectory,
    )


def _noise_power(cells: Cells) -> np.ndarray:
    """Return the mean square of the noise at each point, times the chance of these cells."""
    weights = cells.chances * cells.variances
    drift = weights @ (DRIFT_RMS[cells.drifts] ** 2 * (1 - IS_RATE_WALK[cells.drifts]))
    # The scale of averaged points says how loud the drift is, and not how loud one point is.
    white = cells.chance if cells.problem.block > 1 else weights.sum()
    return white * cells.noise.power + drift / (cells.problem.root**2).mean()
