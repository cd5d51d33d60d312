"""Traces on which a curve fit is wrong and sure of itself: right, or bad for a true reason."""

import numpy as np
import pytest

from qiskit_paraqnn import reconstruct
from tests.method.curves import TIMES, T, assert_right, counted, decay, fringes, measure, names

SEEDS = range(2000, 2003)
each_seed = pytest.mark.parametrize("seed", SEEDS)


def holds(estimate, truth):
    return abs(estimate.value - truth) < max(3 * estimate.stderr, 0.1 * truth)


def raw(signal, seed, noise=0.01):
    return np.random.default_rng(seed).normal(signal, noise)


@each_seed
@pytest.mark.parametrize("shots", [1000, None])
def test_half_a_fringe_is_no_decay(seed, shots):
    times = np.linspace(0, T / 15, 32)
    values = counted(fringes(times, frequency=7.5 / T), seed)
    result = reconstruct(times, values, shots, "ramsey")
    assert result.estimates["T2star"].codes == ("sweep_too_short",)
    assert result.estimates["T2star"].lower_limit < T
    assert holds(result.estimates["Frequency"], 7.5 / T)


@each_seed
def test_slow_fringes_under_a_gaussian_envelope(seed):
    times = np.linspace(0, 2.8 * T, 101)
    truth = fringes(times, frequency=0.22 / T, envelope=np.exp(-((times / T) ** 2)))
    assert holds(measure(truth, "ramsey", times, seed).estimates["T2star"], T)


@each_seed
def test_a_slow_beat_is_in_the_error_bar(seed):
    envelope = np.exp(-TIMES / T / 2 - (TIMES / T) ** 2 / 2) * np.cos(0.9 * TIMES / T)
    result = measure(fringes(frequency=3 / T, envelope=envelope), "ramsey", seed=seed)
    assert holds(result.estimates["T2star"], T)


@each_seed
def test_a_sweep_that_ends_at_the_first_node_of_a_beat(seed):
    times = np.linspace(0, T / 3, 16)
    envelope = np.exp(-times / T) * np.cos(1.5 * np.pi * times / T)
    result = measure(fringes(times, frequency=2.3 / T, envelope=envelope), "ramsey", times, seed)
    assert result.estimates["T2star"].quality == "bad" or holds(result.estimates["T2star"], T)


@each_seed
def test_a_gaussian_decay_that_is_first_seen_late(seed):
    times = np.linspace(0.7 * T, 2.5 * T, 51)
    result = measure(0.5 + 0.46 * np.exp(-((times / T) ** 2)), "hahn", times, seed)
    assert_right(result.estimates["T2"], T, rel=0.12)


@each_seed
def test_a_fast_rate_that_is_over_before_the_sweep_starts(seed):
    times = np.linspace(T, 8 * T, 51)
    truth = 0.03 + 0.93 * (0.55 * np.exp(-times / (2 * T)) + 0.45 * np.exp(-5 * times / T))
    estimate = measure(truth, "t1", times, seed).estimates["T1"]
    assert holds(estimate, 0.85 * T) or estimate.codes == ("late_start",)


@each_seed
def test_a_long_tail(seed):
    scale = T / (np.sqrt(np.e) - 1)
    result = measure(0.03 + 0.92 / (1 + TIMES / scale) ** 2, "t1", seed=seed)
    assert holds(result.estimates["T1"], T)
    assert result.parameters["stretch_exponent"].value < 0.9


@pytest.mark.parametrize("middle", [0.03, 0.3])
def test_a_magnitude_that_folds_gives_the_rabi_frequency_and_not_a_harmonic(middle):
    along = middle + np.exp(-TIMES / (6 * T)) * np.cos(2 * np.pi * 1.3 * TIMES / T)
    result = reconstruct(TIMES, raw(np.hypot(along, 0.3), 2000, 0.02), kind="rabi")
    assert_right(result.estimates["rabi_frequency"], 1.3 / T, rel=0.01)
    assert names(result) == ["folded magnitude"]


def test_a_magnitude_that_passes_through_zero():
    result = reconstruct(TIMES, np.abs(raw(2 * np.exp(-TIMES / T) - 1.1, 2000)), kind="t1")
    assert_right(result.estimates["T1"], T, rel=0.06)


@each_seed
def test_a_named_magnitude_allows_for_its_bend(seed):
    times = TIMES[::2]
    values = raw(np.hypot(0.5 + np.exp(-times / T), 1.0), seed, 0.015)
    named, plain = (
        reconstruct(times, values, kind="t1", magnitude=each).estimates["T1"]
        for each in (True, False)
    )
    assert abs(named.value - T) < 2 * named.stderr
    assert abs(named.value - T) < abs(plain.value - T)


@each_seed
def test_the_length_of_a_bloch_vector_ends_on_its_own_noise(seed):
    times = np.linspace(0, 5 * T, 41)
    vector = raw(np.outer([1, 0, 0], np.exp(-times / T)), seed, 0.1)
    estimate = reconstruct(times, np.linalg.norm(vector, axis=0), kind="hahn").estimates["T2"]
    assert holds(estimate, T)


@each_seed
@pytest.mark.parametrize("appended", [[0.04, 0.94], [0.04, 0.04, 0.94, 0.94]])
def test_appended_calibration_points(seed, appended):
    times = np.linspace(0, 3 * T, 34)
    truth = 0.49 - 0.45 * np.exp(-times / T)
    truth[-len(appended) :] = appended
    result = measure(truth, "hahn", times, seed)
    assert holds(result.estimates["T2"], T)
    assert result.findings[0].details["indices"] == list(range(34 - len(appended), 34))


@pytest.mark.parametrize("shots", [1000, None])
def test_the_zeros_of_an_aborted_sweep_are_left_out(shots):
    values = counted(decay()) * (TIMES < 2.6 * T)
    result = reconstruct(TIMES, values, shots, "t1")
    # Without shots, nothing bounds the tail that the sweep did not reach.
    assert_right(result.estimates["T1"], T, rel=0.12 if shots else 0.25)
    assert names(result) == ["unfinished sweep"]
    assert result.coherent == pytest.approx(decay(), abs=0.04)


def test_a_decay_that_really_reaches_zero_keeps_its_zeros():
    assert not measure(decay(4 * TIMES, 0.95, 0), "t1").findings


@each_seed
def test_a_dead_qubit_that_drifts(seed):
    walk = np.random.default_rng(seed).normal(0, 0.008, TIMES.size).cumsum()
    assert measure(0.3 + walk, "t1", seed=seed).estimates["T1"].codes[0].endswith("_signal")


@pytest.mark.parametrize("kind", ["t1", "hahn"])
def test_fringes_passed_as_a_decay(kind):
    (estimate,) = measure(fringes(), kind).estimates.values()
    assert estimate.codes == ("oscillates",)


@each_seed
@pytest.mark.parametrize("acquired", [None, np.arange(82)])
def test_two_sweeps_in_one_trace(seed, acquired):
    times = np.tile(np.linspace(0, 4 * T, 41), 2)
    result = measure(decay(times * np.repeat([1, 2], 41)), "t1", times, seed, acquired=acquired)
    assert "mixed_sweeps" in result.estimates["T1"].codes


@each_seed
@pytest.mark.parametrize("shots", [4000, None])
def test_two_short_sweeps_do_not_pass_for_telegraph_noise(seed, shots):
    # They end before they have met again, so the gap between them is nearly constant.
    times = np.tile(np.linspace(0, 2.5 * T, 41), 2)
    values = np.random.default_rng(seed).binomial(4000, decay(times * np.repeat([1, 2], 41))) / 4000
    assert "mixed_sweeps" in reconstruct(times, values, shots, "t1").estimates["T1"].codes


def test_the_shot_noise_of_raw_repeats_is_no_mix_of_sweeps():
    times, rng = np.tile(np.linspace(0, 4 * T, 31), 5), np.random.default_rng(2000)
    repeats = rng.binomial(100, decay(times), (12, times.size))
    estimates = [reconstruct(times, each, kind="t1").estimates["T1"] for each in repeats]
    assert sum("mixed_sweeps" in each.codes for each in estimates) <= 2


def test_a_slightly_turned_start_leaves_the_frequency_within_its_error_bar():
    misses = []
    for seed in range(2000, 2040):
        turn = np.random.default_rng(seed).normal(0, 0.04)
        truth = 0.5 + 0.45 * np.exp(-TIMES / T) * np.cos(2 * np.pi * 2 * TIMES / T + turn)
        estimate = measure(truth, "ramsey", seed=seed).estimates["Frequency"]
        misses.append((estimate.value - 2 / T) / estimate.stderr)
    assert np.std(misses) == pytest.approx(1, rel=0.25)


@each_seed
def test_steep_fringes_that_are_first_seen_late(seed):
    times = np.linspace(0.7 * T, 2.2 * T, 51)
    truth = fringes(times, envelope=np.exp(-((times / T) ** 2)))
    assert holds(measure(truth, "ramsey", times, seed).estimates["T2star"], T)


@each_seed
@pytest.mark.parametrize("points", [9, 13, 21])
def test_a_clear_sinusoid_on_few_points_is_a_signal(seed, points):
    x = np.linspace(0, 1, points)
    values = raw(5 * np.cos(2 * np.pi * 1.7 * x + 0.4), seed, 1.0)
    estimate = reconstruct(T * x, values, kind="rabi").estimates["rabi_frequency"]
    assert "no_signal" not in estimate.codes
    assert estimate.value == pytest.approx(1.7 / T, rel=0.1)
    assert estimate.quality == "good" or points == 9


def test_a_short_t1_is_good_when_two_points_pin_it():
    times = 7.5 * T * np.r_[np.zeros(5), 0.1, 0.24, 0.38, 0.52, np.linspace(0.7, 2, 30)]
    assert_right(measure(decay(times), "t1", times).estimates["T1"], T, rel=0.1)


def test_an_even_sweep_says_that_it_cannot_see_aliases():
    assert "Assumed: the frequency is below 250 kHz" in str(measure(fringes(), "ramsey"))
    assert "frequency" not in str(measure(decay(), "t1"))


def test_a_bent_decay_cut_off_early_is_fitted_to_the_end():
    # From the plain exponential, the way to the right shape runs along a curved valley.
    times = np.linspace(0, 2 * T, 61)
    envelope = np.exp(-0.4 * times / T - 0.6 * (times / T) ** 2)
    found = [reconstruct(times, raw(envelope, seed, 0.03), kind="hahn") for seed in range(12)]
    assert [each.estimates["T2"].value for each in found] == pytest.approx([T] * 12, rel=0.2)


def test_one_slow_fringe_passed_as_an_echo_is_no_decay_under_drift():
    result = measure(fringes(frequency=0.22 / T), "hahn")
    assert result.estimates["T2"].codes == ("turns_back",)


@each_seed
def test_fringes_on_logarithmic_times_do_not_beat(seed):
    times = np.geomspace(T / 300, 2 * T, 31)
    result = measure(fringes(times, 2.3 / T), "ramsey", times, seed)
    assert not result.findings
    assert result.estimates["Frequency"].value == pytest.approx(2.3 / T, rel=0.01)


def test_outliers_seldom_hide_a_beat_and_never_silently():
    estimates = []
    for seed in range(2000, 2012):
        rng = np.random.default_rng(seed)
        population = fringes(envelope=np.exp(-TIMES / T) * np.cos(np.pi * TIMES / T))
        population[rng.choice(TIMES.size, 8, replace=False)] = rng.random(8)
        estimates.append(measure(population, "ramsey", seed=seed).estimates["T2star"])
    missed = [each for each in estimates if each.value != pytest.approx(T, rel=0.15)]
    assert [each.quality for each in missed] in ([], ["bad"])


def test_a_steep_decay_has_no_hidden_tail():
    times = np.linspace(0, 1.4 * T, 21)
    result = measure(0.5 + 0.45 * np.exp(-((times / T) ** 3)), "hahn", times)
    assert_right(result.estimates["T2"], T, rel=0.08)


def test_a_decay_in_order_of_delay_says_that_it_assumes_a_steady_readout():
    shuffled = np.random.default_rng(0).permutation(TIMES.size)
    assert "readout" in measure(decay(), "t1").assumptions[0]
    assert not measure(decay(), "t1", acquired=shuffled).assumptions
