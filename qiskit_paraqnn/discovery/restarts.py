"""The same rival from other starts, where N can be read in ways that small steps do not connect."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..network.truth import CENTRE
from ..training.batches import Job
from ..training.readouts import Fit


def restarts(fit: Fit, bar: float) -> Iterator[Job]:
    job = fit.job._replace(weights=fit.weights, bar=bar)
    if fit.rival.noise == "telegraph":
        yield from _on_the_other_level(fit, job)
    yield from _trusting_all_points(fit, job)


def _on_the_other_level(fit: Fit, job: Job) -> Iterator[Job]:
    """Move the loud or the quiet part of the trace to the telegraph's other level."""
    white, _, spread, amplitude, flip = fit.rival.noise_state
    if flip * fit.truth.size > 50:
        return
    swing = fit.truth - CENTRE - fit.rival.offset
    swing /= np.abs(swing).max() + 1e-300
    # With more white noise, the first steps do not commit to levels.
    rival = replace(
        fit.rival, noise_state=(white + amplitude**2 / 4, 0.002, spread, amplitude, flip)
    )
    for shift in (swing, -swing, 1 - np.abs(swing), np.abs(swing) - 1):
        yield job._replace(rival=rival, target=fit.truth + 2 * amplitude * shift)


def _trusting_all_points(fit: Fit, job: Job) -> Iterator[Job]:
    """A mild outlier may only look like one because the fit has stopped listening to it."""
    is_outlier = fit.outlier > 0.5
    if not 0 < is_outlier.sum() <= 2:
        return
    usual = np.median(fit.weights)
    if (fit.residual[is_outlier] ** 2 * usual).max() < 8**2:
        white, _, *rest = fit.rival.noise_state
        rival = replace(fit.rival, noise_state=(white, 1e-4, *rest))
        weights = np.where(is_outlier, usual, fit.weights)
        yield job._replace(rival=rival, target=fit.truth + fit.residual, weights=weights)
