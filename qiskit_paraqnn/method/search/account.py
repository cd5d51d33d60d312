"""All the rivals that were tried under one reading of the noise."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from .. import priors
from ..noise import Tangent
from ..problem import Problem
from ..rivals import Rivals
from ..truth import Form
from .fitting import Fit, fit
from .scans import Stretch


@dataclass(eq=False)
class Account:
    """The fits that still matter, and the lowest loss after each that was tried."""

    problem: Problem
    fits: list[Fit] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)
    has_tried_switches: bool = False
    _tangent: tuple[Fit, Tangent] | None = None

    def add(self, rivals: Rivals, *, solve_sizes: bool = True) -> Fit:
        """Fit rivals, and forget those that the data have ruled out."""
        new = fit(rivals, self.problem, solve_sizes=solve_sizes)
        self.fits.append(new)
        bar = self.total - priors.RULED_OUT
        self.fits = [each for each in self.fits if each.total > bar]
        self.losses.append(-self.total)
        return new

    @property
    def total(self) -> float:
        """The log evidence of the reading."""
        if not self.fits:
            return -math.inf
        peak = self.leader.total
        return peak + math.log(sum(math.exp(each.total - peak) for each in self.fits))

    @property
    def forms(self) -> set[Form]:
        return {each.rivals.form for each in self.fits}

    @property
    def leader(self) -> Fit:
        return max(self.fits, key=lambda each: each.total)

    @property
    def drift(self) -> int:
        """The likeliest drift of the leader."""
        return self.leader.drift

    @property
    def tangent(self) -> Tangent:
        """The likeliest rival, at every point of the sweep."""
        if self._tangent is None or self._tangent[0] is not self.leader:
            self._tangent = self.leader, self._tangent_of(self.leader)
        return self._tangent[1]

    @property
    def is_rough(self) -> bool:
        """Whether the leader needs drift or excess noise, which may stand in for something."""
        return self.tangent.roughness > priors.ROUGH_NATS

    @property
    def contrast(self) -> float:
        """The rms of the leader's curve, in standard deviations of a point."""
        tangent = self.tangent
        return float(tangent.truth.std() / (tangent.residual.std() + 1e-300))

    def stretch(
        self, y: np.ndarray, segment: int = 0, limits: tuple[float, float] = (0.0, 1.0)
    ) -> Stretch:
        problem = self.problem
        return Stretch.of(problem.sweep, problem.points, y, problem.root**2, segment, limits)

    def residual(self) -> np.ndarray:
        """Return what the leader leaves, at the points of the problem."""
        problem = self.problem
        if problem.block == 1:
            return problem.target - self.tangent.truth
        return problem.target - self.leader.best().evaluate(problem.network, problem.points)[0, -1]

    def _tangent_of(self, leader: Fit) -> Tangent:
        problem, sweep, drift = self.problem, self.problem.sweep, self.drift
        row = int(leader.log_weights[drift].argmax())
        rival, gram = leader.rivals.take(np.array([row])), leader.grams[drift, row]
        step = np.linalg.solve(gram[:-1, :-1], gram[:-1, -1])
        columns = rival.evaluate(problem.network, sweep.points)[0]
        slopes = columns[:-1] * rival.widths.T
        truth = columns[-1] + step @ slopes
        wander = np.zeros(truth.size)
        if drift:
            coarse = rival.evaluate(problem.network, problem.points)
            coarse[:, -1] += step @ (coarse[0, :-1] * rival.widths.T)
            wander = problem.drifted(problem.whiten(coarse)[0, -1], drift) / problem.root
            wander = np.interp(sweep.x, problem.points.x, wander) if problem.block > 1 else wander
        drift_gain = leader.total - float(np.logaddexp.reduce(leader.log_weights[0]))
        residual = problem.noise.target - truth
        return Tangent(
            truth=truth,
            sensitivity=columns[[part.log_time for part in rival.form.parts]].sum(0),
            sweep=sweep,
            network=problem.network,
            slopes=slopes,
            offsets=rival.offsets[0] + step,
            is_bent=bool(rival.shapes[0]) or len(rival.form.parts) > 1,
            drift=wander,
            roughness=max(drift_gain, self._misfit(residual, truth)),
            drift_gain=drift_gain,
        )

    def _misfit(self, residual: np.ndarray, truth: np.ndarray) -> float:
        """Return the nats by which a residual exceeds the shots or, if raw, is correlated."""
        problem, count = self.problem, residual.size
        if problem.sweep.is_raw:
            scaled = residual / np.sqrt(problem.noise.variance)
            correlation = min(abs(scaled[1:] @ scaled[:-1]) / (scaled @ scaled + 1e-300), 0.999)
            return -count * math.log1p(-(correlation**2)) / 2 - priors.ROUGH_NATS
        variance = problem.noise.variance - problem.noise.excess
        ratio = max(float(np.mean(residual**2 / np.maximum(variance, priors.LEAST_VARIANCE))), 1)
        return count * (ratio - 1 - math.log(ratio)) / 2 - priors.ROUGH_NATS
