"""The fast formulas against the definitions that they stand for."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal

from qiskit_paraqnn import Network, Trace
from qiskit_paraqnn.method.evidence import Drifts, Scale, gram_of, log_evidence
from qiskit_paraqnn.method.network.channels import IS_RATE_WALK
from qiskit_paraqnn.method.rivals import Parameter
from qiskit_paraqnn.method.search import forms
from qiskit_paraqnn.method.search.scans import Carrier
from qiskit_paraqnn.method.sweep import Sweep
from qiskit_paraqnn.method.truth import Fold
from tests.method.curves import TIMES, counted, decay

POINTS = 12


@pytest.mark.parametrize("array", [np.asarray, torch.tensor], ids=["numpy", "torch"])
def test_the_evidence_is_the_density_of_the_values_with_all_else_integrated_out(array):
    rng = np.random.default_rng(0)
    slopes, residual, offsets = (
        rng.normal(0, 3, (3, POINTS)),
        rng.normal(size=POINTS),
        rng.normal(size=3),
    )
    modes, sizes = rng.normal(size=(2, POINTS, POINTS - 1)), Network.default().channels.drifts
    drifts = Drifts.of(array(modes), array(sizes), array(np.zeros(len(sizes))), np.array(POINTS))
    columns = array(np.vstack([slopes, residual])[None])
    grams = gram_of(columns, array(offsets[None])) - drifts.absorbed(columns)
    exact = Scale(*map(array, np.array([POINTS, 1, 0, -1e4])))
    found = log_evidence(grams, exact, drifts.floors[:, None])[0][:, 0] + drifts.log_priors

    for drift, which in enumerate(IS_RATE_WALK):
        wander = modes[which] * sizes[drift, : POINTS - 1]
        covariance = np.eye(POINTS) + slopes.T @ slopes + wander @ wander.T
        density = multivariate_normal(-offsets @ slopes, covariance).logpdf(residual)
        assert float(found[drift]) == pytest.approx(
            density + POINTS / 2 * np.log(2 * np.pi), rel=1e-5
        )


def everything():
    """A rival with beating, a chirp, a free envelope, a second part and a fold."""
    sweep, network = Sweep.of(Trace(TIMES, counted(decay()), 1000)), Network.default()
    rivals = forms.with_part(forms.level(), sweep, [Carrier(0, 0.413, 40.0)])
    rivals = forms.with_sideband(
        rivals, SimpleNamespace(sweep=sweep, network=network), 9.0, 1.0, Parameter(0.6, 0.1)
    )
    rivals = forms.with_free_envelope(forms.with_wander(rivals, network, 1.0, 1.0))
    rivals = forms.with_part(
        forms.unmoved_shapes(rivals.take([0]), network), sweep, [Carrier(0, 0.2)]
    )
    fold = Fold(rivals.size, rivals.size + 1, -1.0)
    return sweep, rivals.extended(Parameter(0.1, 1), Parameter(0.3, 1)).with_form(fold=fold)


def staged():
    sweep = Sweep.of(Trace(TIMES, counted(decay()), 1000))
    rivals = forms.level().extended(Parameter(0.333, 1), Parameter(0.666, 1))
    rivals = rivals.with_form(switches=range(1, 3))
    for segment, frequency in enumerate((60.0, 0.0, 20.0)):
        rivals = forms.with_part(rivals, sweep, [Carrier(0, 0.3, frequency)], segment)
    return sweep, rivals


@pytest.mark.parametrize("build", [everything, staged])
def test_the_written_derivatives_match_differences(build):
    (sweep, rivals), network, step = build(), Network.default(), 1e-8
    rivals.values[:, 3:] += np.random.default_rng(1).uniform(0.05, 0.15, rivals.size - 3)
    columns = rivals.evaluate(network, sweep.points)
    for index in range(rivals.size):
        moved = rivals.started_at(index, rivals.values[:, index] + step)
        slope = (moved.evaluate(network, sweep.points)[:, -1] - columns[:, -1]) / step
        assert columns[:, index] == pytest.approx(slope, rel=1e-3, abs=1e-5)
