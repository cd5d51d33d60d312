"""Proposing the levels between which the tracked channel jumps, and merging those that agree."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import scipy  # Loads each of its parts on first use.
from scipy.special import xlogy

from . import priors
from .expansion import Expansion, Fitted
from .fit import BLANK, STRAY, Fit
from .tuning import with_breaks

_CLUSTER_ROUNDS = 20
# A level that holds fewer traces than this is a stray.
_LEAST_TRACES = 1.5


def from_breaks(fit: Fit) -> Fit | None:
    """Give each stretch between the breaks of a random walk a level, if there are any breaks."""
    tracked, size = fit.problem.tracked, len(fit.problem.stack)
    system = Expansion(_labelled(fit, np.zeros(size, dtype=int), np.zeros(1))).system
    setting = with_breaks(system, fit.setting, tracked)
    walk = setting.walks[tracked]
    if not walk or not walk.breaks:
        return None
    course, breaks = system.solve(setting).walks[:, tracked], np.array(walk.breaks)
    labels = np.searchsorted(breaks, np.arange(size), side="right")
    levels = np.append(0, np.diff(course)[breaks - 1].cumsum())
    if levels.size > priors.MOST_LEVELS:
        means = np.bincount(labels, course) / np.bincount(labels)
        labels, levels = _clusters(means[labels], priors.MOST_LEVELS)
    setting = setting.having(tracked, walk._replace(breaks=()))
    return replace(_labelled(fit, labels, levels), setting=setting)


def from_clusters(fit: Fit, count: int) -> Fit:
    """Sort the values of the tracked channel into some levels, with no walk."""
    setting = fit.setting.having(fit.problem.tracked, None)
    return replace(_labelled(fit, *_clusters(fit.path, count)), setting=setting)


def from_ends(fitted: Fitted) -> Fit:
    """Take the two ends of the tracked channel for levels, and all in between for strays."""
    fit, tracked = fitted.fit, fitted.fit.problem.tracked
    reach = priors.JUMP_SIGMAS * fitted.solution.system.errors[tracked]
    labels, centres = _clusters(fit.path, 2)
    centres = np.array([np.median(fit.path[labels == each]) for each in range(centres.size)])
    is_off = np.abs(fit.path - centres[labels]) > reach
    placed = _labelled(fit, labels, centres)
    channels, chances = placed.channels.copy(), placed.chances.copy()
    channels[:, tracked] = (centres - placed.levels)[0]
    chances[is_off, STRAY], chances[is_off, :STRAY] = 1 - chances[is_off, BLANK], 0
    setting = fit.setting.having(tracked, None)
    return replace(placed, channels=channels, chances=chances, strays=fit.path, setting=setting)


def merged(fit: Fit, fitted: Fitted) -> Fit:
    """Join levels for as long as the evidence rises, and drop those that hold next to nothing.

    The gain of a merger is the density of the posterior where the two are equal, over the prior's.
    """
    if fit.levels.size == 1:
        return fit
    first = fitted.solution.system.parameters
    root = fitted.solution.root[first : first + fit.levels.size]
    levels, covariance = fit.levels.copy(), root @ root.T
    chances, visits = fit.chances.copy(), fit.visits.copy()
    labels = chances[:, :STRAY].argmax(1)
    crossings = np.zeros(covariance.shape)
    np.add.at(crossings, (labels[:-1], labels[1:]), np.diff(labels) != 0)
    crossings += crossings.T
    jump_cost = math.log(labels.size / visits.sum())
    prior_variance = 2 * fit.problem.jump_widths[fit.problem.tracked] ** 2
    is_kept = np.ones(levels.size, dtype=bool)
    while is_kept.sum() > 1:
        own = covariance.diagonal()
        variance = np.maximum(own[:, None] + own - 2 * covariance, 1e-14 * prior_variance)
        gain = (np.log(prior_variance / variance) - (levels[:, None] - levels) ** 2 / variance) / 2
        both, alone = visits[:, None] + visits, xlogy(visits, visits)
        gain += priors.LEVEL_COST + xlogy(both, both) - alone[:, None] - alone
        gain += np.minimum(crossings, 2) * jump_cost
        gain[~np.triu(is_kept[:, None] & is_kept, 1)] = -np.inf
        keep, drop = np.unravel_index(gain.argmax(), gain.shape)
        if gain[keep, drop] <= 0:
            break
        tie = covariance[keep] - covariance[drop]
        levels -= tie * (levels[keep] - levels[drop]) / variance[keep, drop]
        covariance -= np.outer(tie, tie) / variance[keep, drop]
        chances[:, keep] += chances[:, drop]
        visits[keep] = max(visits[keep] + visits[drop] - crossings[keep, drop], 1.0)
        crossings[keep] += crossings[drop]
        crossings[:, keep] = crossings[keep]
        is_kept[drop] = False
    held = chances[:, :STRAY].sum(0) * is_kept
    is_lone = is_kept & (held < min(_LEAST_TRACES, held.max()))
    chances[:, STRAY] += chances[:, :STRAY] @ is_lone
    is_kept &= ~is_lone
    chances = chances[:, np.append(is_kept, [True, True])]
    strays = np.where(is_lone[labels], fit.path, fit.strays)
    return replace(
        fit, levels=levels[is_kept], chances=chances, visits=visits[is_kept], strays=strays
    )


def _labelled(fit: Fit, labels: np.ndarray, levels: np.ndarray) -> Fit:
    """Put each trace on a level for sure, and leave its curve where it is."""
    levels = levels - levels[labels].mean()
    channels = fit.channels.copy()
    channels[:, fit.problem.tracked] = fit.path - levels[labels]
    chances = np.zeros((labels.size, levels.size + 2))
    chances[:, BLANK] = fit.chances[:, BLANK]
    chances[np.arange(labels.size), labels] = 1 - chances[:, BLANK]
    visits = np.bincount(labels[np.diff(labels, prepend=-1) != 0]).astype(float)
    return replace(fit, channels=channels, levels=levels, chances=chances, visits=visits)


def _clusters(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the labels and the centres of k-means, without the empty clusters."""
    low, high = np.quantile(values, [0.01, 0.99])
    centres = np.linspace(low, high, count)
    for _ in range(_CLUSTER_ROUNDS):
        labels = np.unique(scipy.cluster.vq.vq(values, centres)[0], return_inverse=True)[1]
        centres = np.bincount(labels, values) / np.bincount(labels)
    return labels, centres
