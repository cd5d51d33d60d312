"""The self-consistent loss of a batch of traces, as a function of the network's weights."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from .. import priors
from ..evidence import Drifts, Scale, gram_of, log_evidence
from ..network.channels import PHASE_MODES, TANGENTS, Channels
from ..truth import envelope, phase_modes
from .examples import Example

_STEPS = 4
# Priors of the level, the size, the log decay time and the moves; and the longest step in each.
_MEANS = (0.5, 0.0, math.log(priors.USUAL_TIME), *[0.0] * TANGENTS)
_WIDTHS = (priors.LEVEL_WIDTH, priors.DECAY_WIDTH, priors.LOG_TIME_WIDTH, *[1.0] * TANGENTS)
_STRIDES = (0.3, 0.3, 0.5, *[1.5] * TANGENTS)


def batch_of(examples: Sequence[Example], device: torch.device) -> Example:
    """Stack examples as tensors, padded with points of no weight."""
    longest = max(each.root.size for each in examples)

    def padded(name: str, field: np.ndarray) -> np.ndarray:
        if name in ("start", "scale", "classes"):
            return field
        if name == "modes":
            return np.pad(field, ((0, 0), (0, longest - field.shape[1]), (0, 0)))
        return np.pad(field, (0, longest - field.size))

    fields = ([padded(name, getattr(each, name)) for each in examples] for name in Example._fields)
    return Example(*(torch.tensor(np.array(each), device=device) for each in fields))


def loss(
    batch: Example, outputs: Channels, shape_odds: Tensor, drift_odds: Tensor, chirp_odds: float
) -> Tensor:
    """Return minus the mean log evidence of the traces, plus the contradiction term.

    The envelope and the phase of fringes move a curve in independent ways, so their evidence
    factorizes. Odds are logarithms; `shape_odds` has the shape `(classes, shapes)`.
    """
    drifts = Drifts.of(
        batch.modes, outputs.drifts, drift_odds, batch.scale[:, 0].long().cpu().numpy()
    )
    odds = torch.log(batch.classes @ shape_odds.exp())
    total = (_shape_evidence(batch, outputs.shapes, drifts) + odds).logsumexp(-1).sum()
    if (rows := batch.turning.any(-1)).any():
        fringes, drifts = (
            Example(*(f[rows] for f in batch)),
            Drifts(*(f[rows].detach() for f in drifts)),
        )
        steady, wandering = _phase_evidence(fringes, outputs.phases, drifts).unbind(-1)
        total = total + (torch.logaddexp(steady, wandering + chirp_odds) - steady).sum()
    return priors.CONTRADICTION_WEIGHT * outputs.contradiction - total / len(batch.root)


def _shape_evidence(batch: Example, table: Tensor, drifts: Drifts) -> Tensor:
    """Fit every shape to every trace, and return the log evidence `(traces, shapes)`."""
    means, widths, strides = (table.new_tensor(each) for each in (_MEANS, _WIDTHS, _STRIDES))
    shapes = torch.arange(table.shape[1], device=table.device)[:, None]
    values = torch.nn.functional.pad(batch.start, (0, TANGENTS))[:, None].repeat(1, len(shapes), 1)
    log_x, target, root, carrier = (each[:, None] for each in batch[:4])

    def linearized() -> tuple[Tensor, Tensor]:
        level, size, log_time, *_ = numbers = values.movedim(-1, 0)[..., None]
        height, by_time, by_moves = envelope(table, shapes, numbers[3:], log_x - log_time)
        wave = size * carrier
        slopes = [torch.ones_like(height), height * carrier, by_time * wave, *(by_moves * wave)]
        columns = [slope * width for slope, width in zip(slopes, _WIDTHS, strict=True)]
        columns.append(target - level - height * wave)
        return torch.stack(columns, dim=-2) * root[..., None, :], (values - means) / widths

    def newton(columns: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
        gram = gram_of(columns, offsets)
        step = torch.linalg.solve(gram[..., :-1, :-1], gram[..., :-1, -1])
        return step * widths, (step * gram[..., :-1, -1]).sum(-1)

    # At the best fit, the evidence is flat in the fitted values, so they need no gradient.
    with torch.no_grad():
        for _ in range(_STEPS):
            step, _ = newton(*linearized())
            values += step / (step.abs() / strides).amax(-1, keepdim=True).clamp(min=1)
    columns, offsets = linearized()
    unreached = newton(columns.detach(), offsets)[1]
    return (
        _summed(batch, columns, offsets, drifts) - (unreached - priors.CONVERGED).clamp(min=0) / 2
    )


def _phase_evidence(batch: Example, table: Tensor, drifts: Drifts) -> Tensor:
    """Return the log evidence `(traces, 2)` of a steady phase, and of one that wanders."""
    turning = batch.turning * batch.root
    residual = (batch.target - batch.curve) * batch.root + turning * batch.wander
    modes = (phase_modes(table, batch.share) * turning).movedim(0, 1)
    own = torch.stack([turning, math.pi * turning * batch.share], dim=1) * math.pi
    columns = torch.stack([torch.cat([own, k * modes, residual[:, None]], 1) for k in (0, 1)], 1)
    return _summed(batch, columns, columns.new_zeros(len(columns), 2, 2 + PHASE_MODES), drifts)


def _summed(batch: Example, columns: Tensor, offsets: Tensor, drifts: Drifts) -> Tensor:
    grams = gram_of(columns, offsets)[:, None] - drifts.absorbed(columns)
    evidence, _ = log_evidence(
        grams, Scale(*batch.scale.T[..., None, None]), drifts.floors[..., None]
    )
    return (evidence + drifts.log_priors[..., None]).logsumexp(1)
