"""The vectorized chain against its definition."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from qiskit_paraqnn.method.noise.markov import smooth


@settings(max_examples=20)
@example(101, 0.1, 0.9)
@given(st.sampled_from([2, 7, 101, 258, 701]), st.floats(0.001, 0.3), st.floats(0.001, 0.3))
def test_the_chain_matches_forward_backward_step_by_step(points, up, down):
    emission = np.exp(np.random.default_rng(points).normal(0, 0.7, (points, 2)))
    transition = np.array([[1 - up, up], [down, 1 - down]])
    forward, backward = [np.array([down, up]) / (up + down) * emission[0]], [np.ones(2)]
    for ahead, behind in zip(emission[1:], emission[:0:-1], strict=True):
        forward.append(forward[-1] @ transition * ahead)
        backward.insert(0, transition @ (behind * backward[0]))
    forward, backward, total = np.array(forward), np.array(backward), forward[-1].sum()
    pairs = forward[:-1].T @ (emission * backward)[1:] * transition / total

    leave = np.array([[up, down]])
    log_likelihood, chance, departures = smooth(np.log(emission.T)[None], leave)
    assert log_likelihood.item() == pytest.approx(np.log(total))
    assert chance[0] == pytest.approx((forward * backward / total).T)
    assert departures[0] == pytest.approx([pairs[0, 1], pairs[1, 0]])
