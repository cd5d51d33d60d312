from dataclasses import replace

import numpy as np
import pytest

from qiskit_paraqnn import InputError
from qiskit_paraqnn.simulation import REGIMES, simulate, solve_master_equation


def test_rabi_regime_is_within_a_percent_of_the_papers_closed_form():
    simulated = simulate("rabi")
    t = simulated.times * 1e6
    closed_form = (1 - np.exp(-t / 12 - t / 15) * np.cos(2 * np.pi * 1.25 * t)) / 2
    assert simulated.ideal == pytest.approx(closed_form, abs=0.01)


def test_mixed_regime_relaxes_towards_zero_while_the_drive_is_off():
    simulated = simulate("mixed")
    idle = (simulated.times > 4e-6) & (simulated.times < 7e-6)
    slope = np.polyfit(simulated.times[idle], np.log(simulated.ideal[idle]), 1)[0]
    assert -1 / slope == pytest.approx(6e-6, rel=1e-6)


@pytest.mark.parametrize("name", ["lindblad", "mixed"])
def test_authors_clean_signal_is_ours_with_the_two_levels_exchanged(name, shared_data):
    regime, authors = REGIMES[name], np.load(shared_data / "paper" / f"{name}.npz")
    states = solve_master_equation(
        simulate(name).times,
        t1=regime.t1,
        dephasing_rate=regime.dephasing_rate,
        drive=regime.drive,
        switch_times=regime.switch_times,
        initial_state=(0, 1),
    )
    assert np.abs(states[:, 0, 0].real - authors["ideal"]).max() < 1e-6


@pytest.mark.parametrize("name", REGIMES)
def test_noise_is_as_large_as_the_authors(name, shared_data):
    ours, authors = simulate(name), np.load(shared_data / "paper" / f"{name}.npz")
    expected = np.std(authors["measured"] - authors["ideal"])
    assert np.std(ours.measured - ours.ideal) == pytest.approx(expected, rel=0.1)


def test_seed_changes_the_noise_only_and_values_are_clipped():
    first, again, other = (simulate("rabi", n_points=500, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.measured, again.measured)
    assert np.array_equal(first.ideal, other.ideal)
    assert not np.array_equal(first.measured, other.measured)
    assert (first.measured.min(), first.measured.max()) == (0, 1)


def test_spam_reaches_the_measured_values_and_not_the_clean_signal():
    quiet = simulate(replace(REGIMES["mixed"], telegraph=0, pink=0), n_points=50)
    assert quiet.measured == pytest.approx(0.02 + 0.96 * quiet.ideal)


def test_bad_requests_are_refused():
    with pytest.raises(InputError, match="rabi, lindblad, mixed"):
        simulate("ramsey")
    with pytest.raises(InputError, match="n_points"):
        simulate("rabi", n_points=10**9)
    with pytest.raises(InputError, match="span"):
        replace(REGIMES["rabi"], span=0)
