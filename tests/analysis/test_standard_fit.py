import numpy as np
import pytest

from benchmarks import stock
from qiskit_paraqnn import Stage, Trace
from qiskit_paraqnn.analysis.standard_fit import standard_fit

DELAYS = np.linspace(0, 300e-6, 31)


@pytest.mark.parametrize(("kind", "name", "turns"), [("t1", "T1", 0), ("ramsey", "T2star", 4)])
def test_the_standard_fit_is_the_stock_one_for_repeated_and_shuffled_delays(kind, name, turns):
    rng = np.random.default_rng(3)
    times = rng.permutation(np.r_[DELAYS, DELAYS[::3], DELAYS[:4]])
    shots = rng.choice([200, 1000], times.size)
    clean = np.exp(-times / 1e-4) * np.cos(2 * np.pi * turns * times / DELAYS[-1])
    trace = Trace(
        times, rng.binomial(shots, (1 + clean) / 2 if turns else clean) / shots, shots, kind
    )

    ours, theirs = standard_fit(trace).estimates[name], stock.decay_time(trace)

    assert (ours.value, ours.stderr) == pytest.approx((theirs.value, theirs.stderr), rel=1e-9)
    assert ours.quality == theirs.quality == "good"


def test_the_standard_fit_never_sees_a_reference_point():
    values = np.round(0.02 + 0.95 * np.exp(-DELAYS / 1e-4), 3)
    with_references = Trace(
        [*DELAYS, 1e-5, 2e-5], [*values, 0.02, 0.1], 1000, "t1", polarity=[1] * 31 + [0, -1]
    )

    plain = standard_fit(Trace(DELAYS, values, 1000, "t1"))

    assert standard_fit(with_references).estimates == plain.estimates


@pytest.mark.parametrize(("kind", "name"), [("t1", "T1"), ("hahn", "T2"), (None, "decay_time")])
@pytest.mark.parametrize(("points", "volts"), [(31, 2e-5), (31, -2e-5), (5000, 1.0)])
def test_the_standard_fit_takes_raw_signals_of_any_sign_scale_and_length(kind, name, points, volts):
    if points > 100 and kind != "t1":
        points = 301
    times = np.linspace(0, 4e-4, points)
    clean = 3 + np.exp(-times / 1e-4)
    signal = volts * (clean + np.random.default_rng(0).normal(0, 0.004, points))

    fit = standard_fit(Trace(times, signal, kind=kind))

    assert fit.estimates[name].value == pytest.approx(1e-4, rel=0.04)
    assert np.interp(times, *fit.curve) == pytest.approx(volts * clean, rel=0.004)


def test_the_standard_fit_finds_the_physical_frequency_of_a_sparse_train():
    steps = np.arange(60) + 4 * (np.arange(60) ** 2 // 7)
    chance = (1 - np.exp(-steps / 900) * np.cos(1.01 * np.pi / 2 * steps)) / 2
    values = np.random.default_rng(1).binomial(1000, chance) / 1000
    trace = Trace(steps * 24e-9, values, 1000, "rabi", schedule=[Stage(0, np.pi / 2, 24e-9)])

    found = standard_fit(trace).estimates

    assert found["rotation_error"].value == pytest.approx(0.01 * np.pi / 2, rel=0.01)
    assert found["T_rabi"].value == pytest.approx(900 * 24e-9, rel=0.1)
