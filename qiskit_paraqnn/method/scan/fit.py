"""One account of a scan, and its fit by variational Bayes.

The tracked channel, which is the frequency of fringes or else the log decay time, is the sum of a
walk, a polynomial, dips, and one of a few levels between which a Markov chain moves. A trace may
also stray to a value of its own, or be blank. Given the chances of those readings all else is one
Gaussian, and given that Gaussian the chances follow from the chain.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.ndimage import uniform_filter1d
from scipy.special import logsumexp

from ..priors import USUAL_TIME
from . import priors
from .chain import Chain, smooth
from .curve import MOVES, curve
from .likelihood import USUAL_SHOT_VARIANCE, Noise, Sites, blank_log_likelihood, points_of, sites
from .priors import FREQUENCY, GAIN, LEVEL, LOG_TIME
from .stack import Stack
from .survey import Survey, duration
from .walks import Setting

STRAY, BLANK = -2, -1
"""The last two readings of a trace. Those before them are the levels."""


@dataclass(frozen=True, eq=False)
class Problem:
    """What all accounts of a scan have in common. The last four hold a number for each channel."""

    stack: Stack
    table: np.ndarray
    tracked: int
    centres: np.ndarray
    widths: np.ndarray
    jump_widths: np.ndarray
    longest_steps: np.ndarray


class Rows(NamedTuple):
    """The readings that have some chance, each with the channels that it gives its trace."""

    trace: np.ndarray
    reading: np.ndarray
    chance: np.ndarray
    channels: np.ndarray
    is_stray: np.ndarray


@dataclass(frozen=True, eq=False)
class Fit:
    """An account, and where its fit stands.

    Attributes:
        channels: Of each trace, with the walks, the polynomial and the dips, but not the levels.
        levels: What each level adds to the tracked channel.
        strays: The tracked channel of each trace, should it stray.
        chances: Of each reading of each trace, shape `(traces, levels + 2)`.
        visits: How often each level is entered.
        reading_cost: How far `chances` are from their prior, in nats.
        degree: Of the polynomial.
    """

    problem: Problem
    channels: np.ndarray
    moves: np.ndarray
    levels: np.ndarray
    dips: np.ndarray
    strays: np.ndarray
    chances: np.ndarray
    visits: np.ndarray
    reading_cost: float
    noise: Noise
    setting: Setting
    degree: int = 0

    @classmethod
    def first(cls, stack: Stack, table: np.ndarray, survey: Survey) -> Fit:
        """Start from a survey, with one level and a learned shape."""
        count = survey.channels.shape[1]
        tracked = min(count - 1, FREQUENCY)
        centres = np.median(survey.channels, axis=0)
        widths, jump_widths, steps = (
            np.array(each[:count])
            for each in (priors.MEAN_WIDTHS, priors.JUMP_WIDTHS, priors.LONGEST_STEPS)
        )
        if tracked == FREQUENCY:
            seen, spread = duration(centres[LOG_TIME]), 2 * survey.channels[:, tracked].std()
            widths[tracked], steps[tracked] = survey.reach, steps[tracked] / seen
            jump_widths[tracked] = max(jump_widths[tracked] / seen, spread)
        channels = survey.channels.copy()
        if stack.is_counted:
            # A curve that follows a few shots would lend weight to their own noise.
            pooled = math.ceil(priors.STARTING_SHOTS / np.median(stack.weights.sum(1)))
            channels[:, [LEVEL, GAIN]] = uniform_filter1d(channels[:, [LEVEL, GAIN]], pooled, 0)
            centres[LEVEL], widths[LEVEL] = centres[LEVEL].clip(0, 1), priors.COUNTED_LEVEL_WIDTH
        centres[LOG_TIME] = min(centres[LOG_TIME], math.log(USUAL_TIME))
        noise = max(survey.noise / USUAL_SHOT_VARIANCE, 1.0) if stack.is_counted else survey.noise
        return cls(
            Problem(stack, table, tracked, centres, widths, jump_widths, steps),
            channels=channels,
            moves=np.zeros(MOVES),
            levels=np.zeros(1),
            dips=np.zeros((0, 3)),
            strays=survey.alone,
            chances=np.tile([1.0, 0.0, 0.0], (len(stack), 1)),
            visits=np.ones(1),
            reading_cost=0.0,
            noise=Noise(noise),
            setting=Setting((None,) * count, shape=1),
        )

    @property
    def polynomials(self) -> np.ndarray:
        """Legendre's, from the first degree, shape `(traces, degree)`."""
        places = self.problem.stack.places
        return legvander(2 * places / places[-1] - 1, self.degree)[:, 1:]

    @property
    def values(self) -> np.ndarray:
        """The tracked channel of each trace under each reading but the blank one."""
        base = self.channels[:, self.problem.tracked]
        return np.column_stack([base[:, None] + self.levels, self.strays])

    @property
    def path(self) -> np.ndarray:
        """The tracked channel of each trace under its likeliest reading."""
        best = self.chances[:, :BLANK].argmax(1)
        return self.values[np.arange(best.size), best]

    @property
    def is_midway(self) -> np.ndarray:
        """Which traces lie in a jump: between different levels, in place and by their own value."""
        is_held = self.chances.argmax(1) < self.levels.size
        held, at = np.flatnonzero(is_held), np.arange(is_held.size)
        if self.levels.size == 1 or not held.size:
            return np.zeros(at.size, dtype=bool)
        before = held[(np.searchsorted(held, at) - 1).clip(0)]
        after = held[np.searchsorted(held, at, "right").clip(max=held.size - 1)]
        level = self.levels[self.chances[:, :STRAY].argmax(1)]
        own = self.strays - self.channels[:, self.problem.tracked]
        return (own - level[before]) * (own - level[after]) < 0

    @property
    def likeliest(self) -> np.ndarray:
        """The channels of each trace under its likeliest reading."""
        channels = self.channels.copy()
        channels[:, self.problem.tracked] = self.path
        return channels

    @property
    def curves(self) -> np.ndarray:
        """The curve of each trace under its likeliest reading."""
        problem, channels = self.problem, self.likeliest
        return np.concatenate(
            [
                curve(problem.table, channels[rows], self.moves, points_of(problem.stack[rows]))[0]
                for rows in problem.stack.chunks()
            ]
        )

    @property
    def blanks(self) -> np.ndarray:
        """The log likelihood of each trace, should it be blank."""
        return blank_log_likelihood(self.problem.stack, self.noise) - priors.BLANK_COST

    def rows(self) -> Rows:
        chances = self.chances[:, :BLANK]
        is_kept = chances > priors.NEGLIGIBLE
        is_kept[np.arange(len(chances)), chances.argmax(1)] = True
        trace, reading = np.nonzero(is_kept)
        # What is left out goes to the others, or its likelihood would be missing from the sum.
        kept = np.maximum((chances * is_kept).sum(1), np.finfo(float).tiny)
        chance = chances[is_kept] / kept[trace] * chances.sum(1)[trace]
        channels = self.channels[trace]
        channels[:, self.problem.tracked] = self.values[is_kept]
        return Rows(trace, reading, chance, channels, reading == self.levels.size)

    def sites(self, stack: Stack, channels: np.ndarray, *, full: bool = False) -> Sites:
        return sites(stack, self.problem.table, channels, self.moves, self.noise, full=full)


def reread(fit: Fit) -> Fit:
    """Weigh the readings of every trace anew."""
    problem, stack, tracked = fit.problem, fit.problem.stack, fit.problem.tracked
    channels, found = fit.channels.copy(), []
    for column in fit.values.T:
        channels[:, tracked] = column
        found.append(fit.sites(stack, channels))
    slack, distance = problem.jump_widths[tracked] ** 2, fit.strays - fit.channels[:, tracked]
    slope = found[-1].gradient[:, 0] - distance / slack
    curvature = found[-1].information[:, 0, 0] + 1 / slack
    step = (slope / curvature).clip(-problem.longest_steps[tracked], problem.longest_steps[tracked])
    scores = np.column_stack([*(each.log_likelihood for each in found), fit.blanks])
    scores[:, STRAY] += step * (slope - curvature * step / 2)
    scores[:, STRAY] -= (distance**2 / slack + np.log(slack * curvature)) / 2

    expected = np.array([priors.EXPECTED_STRAYS, priors.EXPECTED_BLANKS])
    is_midway = fit.is_midway
    counts = np.maximum(fit.chances[~is_midway, STRAY:].sum(0) - 1, 0) + expected
    most = np.array([priors.MOST_STRAYS, 1 - 2 * priors.MOST_STRAYS])
    shares = np.tile(np.minimum(counts / (len(stack) + 1), most), (len(stack), 1))
    # A jump that falls within a trace leaves it in between, so that strays are common there.
    midway = (fit.chances[is_midway, STRAY].sum() + priors.EXPECTED_STRAYS) / (is_midway.sum() + 1)
    shares[is_midway, 0] = np.maximum(shares[is_midway, 0], midway * (1 - shares[is_midway, 1]))
    odd = scores[:, STRAY:] + np.log(shares)
    regular = scores[:, :STRAY] + np.log1p(-shares.sum(1, keepdims=True))
    either = np.logaddexp(regular, logsumexp(odd, axis=1, keepdims=True))
    chain = Chain.fitted(fit.chances[:, :STRAY], fit.visits, stack.gaps)
    states, visits, evidence = smooth(chain, either, stack.gaps)
    chances = np.column_stack(
        [
            states * np.exp(regular - either),
            (states[..., None] * np.exp(odd[:, None] - either[..., None])).sum(1),
        ]
    )
    cost = float((chances * scores).sum() - evidence)
    return replace(fit, strays=fit.strays + step, chances=chances, visits=visits, reading_cost=cost)
