"""Noise with two hidden states, found by expectation-maximization from several starts."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import betaln

from .. import priors
from ..sweep import Sweep
from .markov import smooth
from .reading import Emission, Noise, Tangent, as_gaussian, emit, excess_step


class States(NamedTuple):
    """The fits from each start, a row each.

    Attributes:
        chance: Of each state at each point, shape `(rows, 2, n)`.
        inlier: The same, for the point being in that state and no stray.
        departures: From each state, shape `(rows, 2)`.
        moves: Of the truth's parameters and, last, of the states' distance; in prior widths.
        excess: The white variance beyond the shots', shape `(rows, 1, 1)`.
    """

    chance: np.ndarray
    inlier: np.ndarray
    departures: np.ndarray
    moves: np.ndarray
    excess: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class TwoStates(Noise):
    """Each state has a level and a loudness. Any point may also be a stray of any size.

    Attributes:
        chance: That each point is in the second state.
        amplitude: What `levels` are multiplied by.
        loudness: The variance that the second state adds.
        changes: How often the state is expected to have changed.
    """

    levels: ClassVar[tuple[int, int]] = (0, 0)
    amplitude_width: ClassVar[float] = 0.0
    """The prior width of `amplitude`, as a share of the range of the values."""
    replaces_drift: ClassVar[bool] = False

    chance: np.ndarray
    amplitude: float
    loudness: float
    changes: float

    @classmethod
    def starts(cls, tangent: Tangent) -> list[np.ndarray]:
        """Guess which points are in the second state, in order of acquisition."""
        raise NotImplementedError

    @classmethod
    def chain(cls, visits: np.ndarray, departures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the chances of leaving each state, and the log Occam factor of knowing them."""
        raise NotImplementedError

    @classmethod
    def log_odds(cls, tangent: Tangent) -> float:
        assert cls.feature
        return tangent.network.log_odds(cls.feature)

    @classmethod
    def reach_of_levels(cls, tangent: Tangent) -> tuple[float, np.ndarray]:
        """Return the prior width of `amplitude`, and how far a unit of it moves each point."""
        return cls.amplitude_width * _range(tangent.sweep), np.ones(1)

    @classmethod
    def added_variance(
        cls, squares: np.ndarray, count: np.ndarray, quiet: np.ndarray, reach: float
    ) -> np.ndarray:
        """Return the loudness, given the second state's sum of squares and number of points."""
        return np.zeros_like(count)

    @classmethod
    def proposals(cls, tangent: Tangent) -> list[tuple[float, Self]]:
        # A drift that was fitted without these states has taken the shape of them.
        starts = cls._all_starts(steady := tangent.without_drift)
        steady = steady.loosened if starts and cls.replaces_drift else steady
        found = cls._settle(steady, np.array(starts)) if starts else []
        # Single wild points are something that no drift can have explained already.
        explained = 0 if cls.feature is priors.Feature.OUTLIERS else tangent.drift_gain
        return [(gain - explained, each) for gain, each in found if each.is_distinct]

    def refined(self, tangent: Tangent) -> Self:
        is_calm = not (self.replaces_drift or self.excess or tangent.drift.any())
        if is_calm and self.holds_at(tangent):
            return self
        tangent = tangent.without_drift if self.replaces_drift else tangent
        others = self._all_starts(tangent) if self.replaces_drift else []
        return self._settle(tangent, np.array([self.chance, *others]))[0][1]

    @property
    def is_distinct(self) -> bool:
        """Whether the second state is really in use. Otherwise this is white noise or drift."""
        return bool(self.chance.max() > 0.5)

    @classmethod
    def _all_starts(cls, tangent: Tangent) -> list[np.ndarray]:
        starts = {each.tobytes(): each for each in cls.starts(tangent) if each.any()}
        most = max(priors.MOST_HIDDEN_POINTS // tangent.truth.size, 2)
        places = tangent.sweep.sequence.argsort()
        return [each[places].astype(float) for each in starts.values()][:most]

    @classmethod
    def _settle(cls, tangent: Tangent, second: np.ndarray) -> list[tuple[float, Self]]:
        solver = _Solver(cls, tangent)
        states, before = solver.first(second), -np.inf
        for step in range(priors.HIDDEN_STEPS):
            scores, states, emission, loudness = solver.step(states)
            if step == priors.HIDDEN_STEPS - 1 or np.max(scores - before) < priors.SETTLED_NATS:
                break
            # Starts that are far behind, or that have met another, are not worth following.
            kept = np.argsort(-scores, kind="stable")
            kept = kept[np.append(True, np.diff(scores[kept]) < -priors.SETTLED_NATS / 10)]
            kept = kept[scores[kept] > scores.max() - priors.HIDDEN_MARGIN / (1 + step)]
            states, before = States(*(each[kept] for each in states)), scores[kept]
        found: list[tuple[float, Self]] = []
        for row in np.argsort(-scores, kind="stable"):
            is_new = all(np.abs(states.chance[row, 1] - n.chance).max() > 0.7 for _, n in found)
            if is_new and len(found) < 2 and scores[row] > scores.max() - priors.NOISE_MARGIN:
                fields = solver.reading(states, emission, loudness, row)
                found.append((float(scores[row]) - solver.white_score(), cls(**fields)))
        return found


def beta_occam(count: np.ndarray, total: np.ndarray, prior: tuple[float, float]) -> np.ndarray:
    """Return a chance seen `count` times in `total`, and the log price of not having known it."""
    chance = (count + prior[0]) / (total + sum(prior))
    known = count * np.log(chance) + (total - count) * np.log1p(-chance)
    unknown = betaln(count + prior[0], np.maximum(total - count, 0) + prior[1]) - betaln(*prior)
    return np.array([chance, unknown - known])


def _range(sweep: Sweep) -> float:
    return priors.RAW_RANGE if sweep.is_raw else 1.0


class _Solver:
    """Fits the states and a linearized truth together, since each absorbs some of the other."""

    def __init__(self, kind: type[TwoStates], tangent: Tangent) -> None:
        self.kind, self.tangent, self.sweep = kind, tangent, tangent.sweep
        self.start = tangent.truth + tangent.drift
        self.residual = self.sweep.y - self.start
        self.reach, self.log_odds = _range(self.sweep), kind.log_odds(tangent)
        self.width, profile = kind.reach_of_levels(tangent)
        self.levels = self.width * np.outer(kind.levels, profile)
        self.offsets = np.append(tangent.offsets, 0)
        # A Cauchy distribution, in the units of `emit`.
        spread = priors.STRAY_WIDTH * self.reach
        density = math.sqrt(2 / math.pi) / spread / (1 + (self.residual / spread) ** 2)
        self.stray = np.log(priors.STRAY_SHARE * density)

    def first(self, second: np.ndarray) -> States:
        chance = np.stack([1 - second, second], axis=1)
        ordered = chance[..., self.sweep.sequence]
        departures = (ordered[..., :-1] * ordered[:, ::-1, 1:]).sum(-1)
        # Only the quiet points shape the first fit, if the second state is a loud one.
        trust = np.array([[1.0], [1.0 if self.kind.replaces_drift else 1e-4]])
        calm = self.tangent.calm
        weights = chance * trust / (calm + (self.tangent.residual / priors.WILD_SIGMAS) ** 2)
        moves, _ = self._moves(weights, weights * self.residual, np.zeros((1, self.offsets.size)))
        squares = (self._residuals(moves) ** 2 * weights).sum((1, 2)) / weights.sum((1, 2))
        excess = np.maximum(squares / self.tangent.freedom - self.tangent.shot.mean(), squares / 50)
        return States(chance, chance, departures, moves, excess[:, None, None])

    def step(self, states: States) -> tuple[np.ndarray, States, Emission, np.ndarray]:
        kind, sequence = self.kind, self.sweep.sequence
        residuals = self._residuals(states.moves)
        quiet = self.tangent.shot + states.excess
        count = states.inlier[:, 1].sum(-1)
        squares = (states.inlier[:, 1] * residuals[:, 1] ** 2).sum(-1)
        loudness = kind.added_variance(squares, count, quiet.mean((1, 2)), self.reach)
        variance = quiet + loudness[:, None, None] * np.array([[0], [1]])
        emission = emit(self.sweep, residuals, variance, bounds=self._has_bounds)
        usual = emission.log_likelihood + math.log1p(-priors.STRAY_SHARE)
        either = np.logaddexp(usual, self.stray)

        leave, occam = kind.chain(states.chance.sum(-1), states.departures)
        chance = np.empty_like(either)
        self.log_likelihood, chance[..., sequence], departures = smooth(
            either[..., sequence], leave
        )
        inlier = chance * np.exp(usual - either)
        self.explained = self.start + states.moves[:, :-1] @ self.tangent.slopes
        self.amplitude = states.moves[:, -1]
        self.log_factor = occam - np.log1p(2 * count * (loudness > 0)) / 2

        weights, pulls = inlier * emission.stiffness, inlier * emission.pull
        moves, sharpness = self._moves(weights, pulls, states.moves)
        excess, error = excess_step(states.excess, emission, inlier, self.tangent.freedom)
        if not self.sweep.is_raw:
            excess *= excess > error
        scores = self.log_likelihood + self.log_factor - sharpness
        scores -= ((self.offsets + states.moves) ** 2).sum(1) / 2
        return (
            scores + self.log_odds,
            States(chance, inlier, departures, moves, excess),
            emission,
            loudness,
        )

    def reading(
        self, states: States, emission: Emission, loudness: np.ndarray, row: int
    ) -> dict[str, Any]:
        """Return the fields of a `TwoStates`, as of the last step."""
        inlier, (_, second) = states.inlier[row], states.chance[row]
        stray = (1 - inlier.sum(0)).clip(0, 1)
        left = self.sweep.y - self.explained[row]
        stiffness = np.broadcast_to(emission.stiffness, states.inlier.shape)[row]
        weights = (inlier * stiffness).sum(0) + stray / (left**2 + self.reach**2 / 100) + 1e-12
        pull = (inlier * emission.pull[row]).sum(0)
        # Doubt about the state hides information on the truth, and errors in a level persist.
        doubt = inlier.prod(0) * np.diff(emission.pull[row], axis=0)[0] ** 2
        changes = float(states.departures[row].sum())
        doubt *= math.sqrt(second.size / (changes + 1)) if self.kind.replaces_drift else 1
        share = weights / (weights + doubt)
        target, variance, factor = as_gaussian(
            self.explained[row], pull * share, weights * share, self.log_likelihood[row]
        )
        nuisance = (self.levels * inlier).sum(0)
        size = self.amplitude[row]
        factor += self.log_factor[row] - (size**2 + math.log1p(nuisance**2 @ weights)) / 2
        excess, amplitude = states.excess[row].item(), size * self.width
        power = self.tangent.shot + excess
        if self.kind.feature is priors.Feature.OUTLIERS:
            stray = stray + inlier[1]
        else:
            power += (size * self.levels[1]) ** 2 + second * loudness[row]
        return {
            "target": target,
            "variance": variance,
            "nuisance": nuisance,
            "log_factor": float(factor) + self.log_odds,
            "excess": excess,
            "power": power + stray * (left**2 - power),
            "outlier": stray,
            "anchor": self.explained[row],
            "chance": second,
            "amplitude": float(amplitude),
            "loudness": float(loudness[row]),
            "changes": changes,
        }

    def white_score(self) -> float:
        """Return the score of white noise alone, with the truth where it is."""
        tangent, excess = self.tangent, np.mean(self.residual**2 - self.tangent.shot)
        variance = tangent.shot + max(excess, 0)
        emission = emit(self.sweep, self.residual, variance, bounds=self.sweep.is_raw)
        precision = (tangent.slopes / variance) @ tangent.slopes.T + np.eye(tangent.offsets.size)
        price = np.linalg.slogdet(precision)[1] + tangent.offsets @ tangent.offsets
        return float(emission.log_likelihood.sum() - price / 2)

    @property
    def _has_bounds(self) -> bool:
        """An added level or loudness can take a population past 0 or 1. An outlier just is."""
        return self.sweep.is_raw or self.kind.feature is not priors.Feature.OUTLIERS

    def _residuals(self, moves: np.ndarray) -> np.ndarray:
        left = self.residual - moves[:, :-1] @ self.tangent.slopes
        return left[:, None] - moves[:, -1:, None] * self.levels

    def _moves(
        self, weights: np.ndarray, pulls: np.ndarray, moves: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Take a Newton step; also return half the log determinant of its curvature."""
        slopes, size = self.tangent.slopes, self.offsets.size
        curvature = np.empty((len(weights), size, size))
        curvature[:, :-1, :-1] = (slopes * weights.sum(1)[:, None]) @ slopes.T
        curvature[:, -1, :-1] = curvature[:, :-1, -1] = (weights * self.levels).sum(1) @ slopes.T
        curvature[:, -1, -1] = (weights * self.levels**2).sum((1, 2))
        curvature += np.eye(size)
        gradient = np.column_stack([pulls.sum(1) @ slopes.T, (pulls * self.levels).sum((1, 2))])
        step = np.linalg.solve(curvature, (gradient - self.offsets - moves)[..., None])[..., 0]
        return moves + step, np.linalg.slogdet(curvature)[1] / 2
