"""Scans that are unlike the plain nights."""

import numpy as np
import pytest

from benchmarks.scans.hardships import HARDSHIPS, T1, T2STAR, decays, fringes, hopping, steady
from qiskit_paraqnn import Trace, reconstruct_scan

TIMES = np.linspace(0, 4 * T1, 21)


def scanned(name, seed=0):
    case = HARDSHIPS[name](np.random.default_rng(seed))
    return reconstruct_scan(case.traces, case.along, *case.axis), case.truth


def names(scan):
    return {each.name for each in scan.findings}


@pytest.mark.parametrize(
    ("name", "seen", "error"),
    [
        ("Stretched decay, steady", {"steady"}, 0.04),
        ("Gaussian decay, switching", {"switching"}, 0.02),
        ("The shape alone switches", {"steady", "changing shape"}, 0.01),
        ("Uneven clock with gaps", {"switching", "wandering"}, 0.06),
        ("Random delays, T1", {"switching"}, 0.02),
        ("2 shots, T1 switching", {"switching"}, 0.12),
        ("Volts with a jumping readout, steady", {"steady", "drifting readout"}, 0.02),
        ("Changing amplifier and noise, steady", {"steady", "drifting readout"}, 0.01),
        ("Drift within each sweep, steady", {"correlated noise"}, 0.06),
        ("A ruined circuit, switching", {"switching"}, 0.02),
        ("3% outliers, steady", {"steady"}, 0.02),
        ("Excess noise, steady", {"steady", "excess noise"}, 0.02),
        ("A fifth of the sweeps blank", {"switching", "no signal"}, 0.02),
        ("Jumps of many fringes", {"switching"}, 0.002),
        ("A frequency along flux", {"varying"}, 0.003),
        ("A chevron", {"varying"}, 0.01),
        ("Detuning through zero", {"varying"}, 0.02),
        ("Detuning through zero, X and Y", {"varying"}, 0.02),
    ],
)
def test_the_qubit_is_followed_within_its_error_bars(name, seen, error):
    scan, truth = scanned(name)

    series = scan.estimates[scan.tracked]
    is_good, misses = series.quality == "good", np.abs(series.value - truth)
    assert seen <= names(scan)
    assert is_good.mean() > 0.7
    assert np.sqrt(np.mean(misses[is_good] ** 2)) < error * np.abs(truth).mean()
    assert np.mean(misses[is_good] < 3 * series.stderr[is_good]) > 0.95


def test_a_gain_that_drifts_within_sweeps_is_no_wandering_qubit():
    scan, truth = scanned("A 1/f gain, steady")

    assert names(scan) == {"steady", "drifting readout", "correlated noise"}
    assert scan.estimates["T1"].value.mean() == pytest.approx(truth[0], rel=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_sweeps_that_hold_a_jump_are_no_wander(seed):
    scan, _ = scanned("Jumps within sweeps", seed)

    assert "wandering" not in names(scan)
    assert 2 <= len(scan.jumps) <= 8
    for jump in scan.jumps:
        assert 0.37 * T1 < min(jump.before, jump.after) < max(jump.before, jump.after) < 1.05 * T1


@pytest.mark.parametrize(
    ("splitting", "differing"), [(0.25, None), (0.9, None), (0.25, "frequency"), (0.25, "delays")]
)
def test_a_beat_that_all_traces_share_is_not_taken_for_decay(splitting, differing):
    rng = np.random.default_rng(0)
    frequency = np.linspace(60e3, 180e3, 60) if differing == "frequency" else hopping(rng, 60)
    spans = rng.uniform(1.2, 1.8, (60, 1)) if differing == "delays" else 1.5
    times = np.linspace(0, T2STAR, 31) * spans
    beating = fringes(
        rng, frequency, 300, lambda u: np.exp(-u) * np.cos(np.pi * splitting * u), times
    )

    t2star = reconstruct_scan(beating.traces, beating.along).estimates["T2star"]

    is_held = np.abs(t2star.value - T2STAR) < 2.5 * t2star.stderr
    assert (is_held | (t2star.quality == "bad")).all()


def test_a_scan_says_what_an_even_sweep_cannot_tell():
    scan, _ = scanned("A frequency along flux")
    assert "aliases" in scan.reconstructions[0].assumptions[0]


def test_a_dip_has_its_position_and_width():
    scan, truth = scanned("A dip along flux")

    (dip,) = (each.details for each in scan.findings if each.name == "dip")
    assert dip["position"] == pytest.approx(scan.along[truth.argmin()], abs=0.0012)
    assert dip["width"] == pytest.approx(0.008, rel=0.1)
    assert not scan.jumps


def test_a_shallow_dip_is_found_on_a_steep_slope():
    flux = np.linspace(-1, 1, 81)
    t1 = T1 * np.exp(0.7 * flux) / (1 + 0.5 / (1 + ((flux - 0.4) / 0.05) ** 2))

    scan = reconstruct_scan(decays(np.random.default_rng(0), t1, 400).traces, flux, "flux", "")

    (dip,) = (each.details for each in scan.findings if each.name == "dip")
    assert dip["position"] == pytest.approx(0.4, rel=0.03)
    assert names(scan) == {"dip", "varying"}


def test_switching_has_its_levels_and_dwell_times():
    case = decays(np.random.default_rng(0), np.tile(np.repeat([T1, T1 / 3], [15, 5]), 5))

    (switching,) = reconstruct_scan(case.traces, case.along).findings

    assert switching.details["levels"] == pytest.approx([T1, T1 / 3], rel=0.04)
    assert switching.details["dwell_times"] == pytest.approx([900, 300], rel=0.01)


@pytest.mark.parametrize("kind", ["t1", "ramsey", None])
@pytest.mark.parametrize("chance", [0.0, 0.3])
def test_no_signal_gives_no_number_and_no_jump(kind, chance):
    ones = np.random.default_rng(0).binomial(100, chance, (40, TIMES.size))

    scan = reconstruct_scan([Trace(TIMES, each / 100, 100, kind) for each in ones], range(40))

    assert [each.code for each in scan.reasons] == ["no_signal"]
    assert np.isnan(scan.estimates[scan.tracked].value).all()
    assert not scan.jumps


def test_a_sweep_that_is_too_short_says_so():
    case = decays(np.random.default_rng(0), 40 * steady(60))

    assert [e.code for e in reconstruct_scan(case.traces, case.along).reasons] == [
        "sweep_too_short"
    ]


def test_fringes_called_a_decay_are_not_good():
    case = fringes(np.random.default_rng(0), np.full(30, 60e3))

    scan = reconstruct_scan([each.replace(kind="t1") for each in case.traces], case.along)

    assert set(scan.estimates["T1"].quality) == {"bad"}


@pytest.mark.parametrize("trouble", ["wild trace", "spike", "turned over"])
def test_a_few_odd_traces_cost_no_other(trouble):
    rng = np.random.default_rng(0)
    values = rng.normal(0.04 + 0.9 * np.exp(-TIMES / T1), 0.02, (60, TIMES.size))
    if trouble == "wild trace":
        values[7] = rng.normal(0, 50, TIMES.size)
    elif trouble == "spike":
        values[7, 4] = 1e6
    else:
        values[::7] *= -1

    t1 = reconstruct_scan([Trace(TIMES, e, kind="t1") for e in values], range(60)).estimates["T1"]

    assert set(np.delete(t1.quality, 7)) == {"good"}
    np.testing.assert_allclose(np.delete(t1.value, 7), T1, rtol=0.025)
