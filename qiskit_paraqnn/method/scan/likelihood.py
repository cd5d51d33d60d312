"""How well a curve explains a trace, under binomial or unknown noise, outliers and drift."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..priors import MOST_OUTLIERS
from ..truth import Points
from . import priors
from .curve import curve
from .stack import Stack

# The variance of a shot, p (1 - p), is about this on average over a sweep.
USUAL_SHOT_VARIANCE = 0.15


class Noise(NamedTuple):
    """What hides the curves.

    Attributes:
        dispersion: The variance of a raw signal, or its ratio to the shot noise.
        drift: The size of an offset that walks within each sweep, over a point's own noise.
        colour: How steeply its spectrum falls; see `DRIFT_COLOURS`.
        tilt: How much of it follows the signal, as a moving gain does; see `DRIFT_TILTS`.
    """

    dispersion: float
    drift: float = 0.0
    colour: float = priors.DRIFT_COLOURS[0]
    tilt: float = 0.0


class Match(NamedTuple):
    """Curves against their traces.

    Attributes:
        log_likelihood: Up to a constant, shape `(rows,)`.
        residuals: Less the drift, shape `(rows, n)`.
        weights: The inverse variance of each point, and near zero for an outlier.
        quietness: The factor on those by which each row is quieter than the others.
        trust: The probability that each point is no outlier.
        deviance: Of each row, with each point's share capped where it is an outlier.
        drift_cost: The squared size of each row's drift, in its prior widths.
    """

    log_likelihood: np.ndarray
    residuals: np.ndarray
    weights: np.ndarray
    quietness: np.ndarray
    trust: np.ndarray
    deviance: np.ndarray
    drift_cost: np.ndarray | float


class Sites(NamedTuple):
    """Each row's log likelihood to second order, about the parameters at which it was taken."""

    log_likelihood: np.ndarray
    gradient: np.ndarray
    information: np.ndarray
    chi_squared: np.ndarray


def points_of(stack: Stack) -> Points:
    return Points(stack.x, stack.polarity, stack.phase)


def match(stack: Stack, curves: np.ndarray, noise: Noise) -> Match:
    """Compare curves with their traces, with each trace's drift integrated out."""
    drift_cost = volume = 0.0
    if noise.drift:
        weights = _deviance(stack, curves)[1] / noise.dispersion
        modes, precision = _drift_modes(stack, curves, weights, noise)
        sizes = np.linalg.solve(precision, modes @ (weights * (stack.values - curves))[..., None])
        curves = curves + (sizes * modes).sum(1)
        drift_cost, volume = (sizes**2).sum((1, 2)), np.linalg.slogdet(precision)[1]
    deviance, weights = _deviance(stack, curves)
    inlier = np.exp(-deviance / noise.dispersion / 2)
    either = inlier + np.exp(-priors.OUTLIER_DEVIANCE / 2)
    trust, total = inlier / either, drift_cost - 2 * np.log(either).sum(1)
    # Student's t, since each trace may be somewhat noisier or quieter than the others.
    freedom = priors.SHOT_FREEDOM if stack.is_counted else priors.RAW_FREEDOM
    both = freedom + stack.counts
    cost = both * np.log1p(total / freedom) + stack.counts * np.log(noise.dispersion)
    weights, quietness = weights * trust / noise.dispersion, both / (freedom + total)
    residuals = stack.values - curves
    return Match(-(cost + volume) / 2, residuals, weights, quietness, trust, total, drift_cost)


def sites(
    stack: Stack,
    table: np.ndarray,
    channels: np.ndarray,
    moves: np.ndarray,
    noise: Noise,
    *,
    full: bool = False,
) -> Sites:
    """Expand the likelihood of each row in the tracked channel or, with `full`, in everything."""
    parts = []
    for rows in stack.chunks():
        part = stack[rows]
        values, slopes = curve(table, channels[rows], moves, points_of(part), full=full)
        log_likelihood, residuals, weights, quietness, trust, _, drift = match(part, values, noise)
        weighted = slopes * weights[:, None]
        gradient, information = (weighted @ residuals[..., None])[..., 0], weighted @ slopes.mT
        if noise.drift:
            modes, precision = _drift_modes(part, values, weights, noise)
            overlap = modes @ weighted.mT
            information -= overlap.mT @ np.linalg.solve(precision, overlap)
        # Too many outliers mean that the noise is taken too small, so they count against it.
        surplus = ((1 - trust).sum(1) - MOST_OUTLIERS * part.counts).clip(0)
        chi_squared = quietness * ((weights * residuals**2).sum(1) + drift)
        chi_squared += priors.OUTLIER_DEVIANCE * surplus
        gradient, information = (
            quietness[:, None] * gradient,
            quietness[:, None, None] * information,
        )
        parts.append((log_likelihood, gradient, information, chi_squared))
    return Sites(*map(np.concatenate, zip(*parts, strict=True)))


def blank_log_likelihood(stack: Stack, noise: Noise, *, is_shared: bool = False) -> np.ndarray:
    """Return that of a flat line through each trace, or of one through all of them."""
    axis = None if is_shared else 1
    mean = np.average(stack.values, axis, stack.weights, keepdims=True)
    return match(stack, np.broadcast_to(mean, stack.values.shape), noise).log_likelihood


def _drift_modes(
    stack: Stack, curves: np.ndarray, weights: np.ndarray, noise: Noise
) -> tuple[np.ndarray, np.ndarray]:
    """Return the cosines of the drift `(rows, modes, n)`, and the precision of their sizes."""
    orders = np.arange(1, priors.DRIFT_MODES + 1)[:, None]
    share = (np.arange(weights.shape[1]) + 0.5) / stack.counts[:, None, None]
    variance = noise.dispersion * stack.counts / stack.weights.sum(1)
    size = noise.drift * np.sqrt(variance * (USUAL_SHOT_VARIANCE if stack.is_counted else 1.0))
    modes = size[:, None, None] * np.cos(np.pi * orders * share) / orders**noise.colour
    if noise.tilt:
        is_point = stack.weights > 0
        swing = (curves - curves.mean(1, keepdims=True, where=is_point)) * is_point
        rms = np.sqrt((swing**2).sum(1) / stack.counts).clip(priors.FIXED)[:, None]
        modes *= (math.cos(noise.tilt) + math.sin(noise.tilt) * swing / rms)[:, None]
    return modes, (modes * weights[:, None]) @ modes.mT + np.eye(orders.size)


def _deviance(stack: Stack, curves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's deviance and inverse variance, at a dispersion of one."""
    if not stack.is_counted:
        return stack.weights * (stack.values - curves) ** 2, stack.weights
    edge = np.maximum(priors.FEW_SHOTS_EDGE / stack.weights.clip(1), priors.EDGE)
    shrink = 1 - 2 * edge
    seen, expected = (edge + shrink * each for each in (stack.values, curves))
    inside = expected.clip(edge, 1 - edge)
    variance = inside * (1 - inside)
    deviance = 2 * (seen * np.log(seen / inside) + (1 - seen) * np.log((1 - seen) / (1 - inside)))
    # A curve that leaves the range of a probability is led back by a parabola.
    deviance += ((seen - expected) ** 2 - (seen - inside) ** 2) / variance
    return stack.weights * deviance, stack.weights * shrink**2 / variance
