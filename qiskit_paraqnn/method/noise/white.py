"""Shot noise, and white noise beyond it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ...result import Finding
from .. import priors
from ..evidence import Scale
from ..sweep import Sweep
from .reading import Noise, Tangent, emit, excess_step, gaussian_fields, noise_scale


@dataclass(frozen=True, eq=False, kw_only=True)
class White(Noise):
    """Independent Gaussian noise. A raw value on a limit of the readout is taken as a bound."""

    @classmethod
    def around(cls, sweep: Sweep, explained: np.ndarray, freedom: float = 1.0) -> White:
        shot = sweep.shot_variance(explained) + priors.LEAST_VARIANCE
        residual = (sweep.y - explained)[None]
        excess = np.full((1, 1), max((residual**2 / freedom - shot).mean(), 0))
        for _ in range(priors.NOISE_STEPS):
            emission = emit(sweep, residual, shot + excess, bounds=sweep.is_raw)
            better, error = excess_step(excess, emission, 1.0, freedom)
            if abs(better - excess) <= priors.SETTLED_NOISE**2 * excess:
                break
            excess = better
        # Slight excess is left to the evidence, which always allows for some.
        excess *= sweep.is_raw or excess > priors.EXCESS_SIGMAS * error
        return cls(**gaussian_fields(sweep, explained, shot + excess.item(), excess.item()))

    def refined(self, tangent: Tangent) -> White:
        return self.around(tangent.sweep, tangent.truth + tangent.drift, tangent.freedom)

    def scale(self, sweep: Sweep) -> Scale:
        explained = (1 - self.excess / self.power).mean() if self.excess else 1.0
        return noise_scale(sweep, math.sqrt(explained + priors.LEAST_VARIANCE), self.excess)

    def finding(self, sweep: Sweep) -> Finding | None:
        ratio = 1 / self.scale(sweep).least
        if sweep.is_raw or ratio < priors.NOTABLE_EXCESS:
            return None
        return Finding(
            f"excess noise: the scatter is {ratio:.1f} times what the shots explain. The error "
            f"bars allow for it.",
            ratio=ratio,
        )
