"""What is split, what is pooled, and what each point carries with it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qiskit_paraqnn import InputError, analyze

DELAYS = np.arange(41) * 10.0


def decay(t1=90, seed=0, **more):
    ones = np.random.default_rng(seed).binomial(1000, 0.02 + 0.95 * np.exp(-DELAYS / t1))
    return pd.DataFrame({"delay_us": DELAYS, "p1": ones / 1000, **more})


def fringes(phase, **more):
    p1 = 0.5 + 0.45 * np.exp(-DELAYS / 200) * np.cos(2 * np.pi * DELAYS / 90 - phase)
    return pd.DataFrame({"delay_us": DELAYS, "p1": p1, **more})


def csv(*frames, **options):
    return pd.concat(frames).to_csv(index=False, **options)


SLOW, FAST = decay(90), decay(45, seed=1)


def assert_are_slow_and_fast(read):
    for each, expected in zip(read, (SLOW, FAST), strict=True):
        np.testing.assert_allclose(each.trace.times, DELAYS * 1e-6)
        np.testing.assert_allclose(each.trace.values, expected.p1)


@pytest.mark.parametrize("order", ["blocks", "interleaved", "backwards"])
@pytest.mark.parametrize(
    ("name", "labels", "key", "expected"),
    [
        ("id", [7, 12], "id", [7, 12]),
        ("sample", ["run 2", "run 10"], "sample", ["run 2", "run 10"]),
        ("amplitude", [0.1, 0.2], "amplitude", [0.1, 0.2]),
        ("stark_amp", [-0.1, 0.1], "stark_amp", [-0.1, 0.1]),
        ("drive_GHz", [4.1, 4.2], "drive", [4.1e9, 4.2e9]),
        ("Flux (mV)", [9, 10], "Flux", [0.009, 0.01]),
        ("n_pulses", [2, 16], "pulses", [2, 16]),
        ("model", ["a", "b"], "model", ["a", "b"]),
        ("sweep", [0, 1], "sweep", [0, 1]),
        ("rep", [0, 1], "rep", [0, 1]),
        ("is_on", [False, True], "is_on", ["False", "True"]),
    ],
)
def test_a_column_that_separates_sweeps_splits_them(
    measurements, order, name, labels, key, expected
):
    sweeps = [each.assign(**{name: n}) for each, n in zip((SLOW, FAST), labels, strict=True)]
    frame = pd.concat(sweeps[::-1] if order == "backwards" else sweeps)
    read = measurements(csv(frame.sort_index(kind="stable") if order == "interleaved" else frame))
    assert_are_slow_and_fast(read)
    assert [each.coordinates for each in read] == [{key: each} for each in expected]


TWO_QUBITS = {
    "q": csv(SLOW.assign(q=0), FAST.assign(q=1)),
    "names": csv(SLOW.assign(Qubit="Q0"), FAST.assign(Qubit="Q1")),
    "merged cells": csv(SLOW.assign(qubit=pd.Series([0])), FAST.assign(qubit=pd.Series([1]))),
    "repeated headers": f"# qubit 0\nCooldown 7\n{csv(SLOW)}\n# qubit 1\n{csv(FAST)}",
    "titles alone": f"delay_us,p1\nQubit 0\n{csv(SLOW, header=False)}"
    f"Qubit 1\n{csv(FAST, header=False)}",
    "other headers": f"qubit 0\n{csv(SLOW)}qubit 1\n"
    + csv(pd.DataFrame({"delay_ns": DELAYS * 1e3, "p1": FAST.p1})),
    "wide": csv(pd.DataFrame({"delay_us": DELAYS, "p1_q0": SLOW.p1, "p1_q1": FAST.p1})),
    "wide, bare": csv(pd.DataFrame({"delay_us": DELAYS, "Q0": SLOW.p1, "Q1": FAST.p1})),
    "two header rows": ",q0,q1\ndelay_us,p1,p1\n" + csv(SLOW.assign(b=FAST.p1), header=False),
    "wide, own times": csv(
        pd.concat([SLOW.add_suffix("_q0"), FAST.add_suffix("_q1")], axis="columns")
    ),
    "sideways": pd.DataFrame({"delay_us": DELAYS, "q0": SLOW.p1, "q1": FAST.p1}).T.to_csv(
        header=False
    ),
}


@pytest.mark.parametrize("form", TWO_QUBITS)
def test_two_qubits_are_never_pooled(measurements, form):
    read = measurements(TWO_QUBITS[form])
    assert_are_slow_and_fast(read)
    assert [(each.qubit, each.coordinates) for each in read] == [(0, {}), (1, {})]


@pytest.mark.parametrize(
    ("text", "coordinates"),
    [
        (csv(SLOW) + csv(FAST), [{"block": 1}, {"block": 2}]),
        (csv(SLOW) + "\n" + csv(FAST, header=False), [{"block": 1}, {"block": 2}]),
        (f"# flux = 2 mV\n{csv(SLOW)}# flux = 3 mV\n{csv(FAST)}", [{"flux": 2e-3}, {"flux": 3e-3}]),
        (csv(SLOW, FAST), [{"pass": 1}, {"pass": 2}]),
        (
            csv(pd.DataFrame({"t_us": DELAYS, 0.1: SLOW.p1, 2: FAST.p1})),
            [{"column": 0.1}, {"column": 2}],
        ),
        (
            csv(pd.DataFrame({"t_us": DELAYS, 0: SLOW.p1, 1: FAST.p1})),
            [{"column": 0}, {"column": 1}],
        ),
    ],
    ids=["headers", "blank line", "titles", "nothing", "numbered", "numbered like outcomes"],
)
def test_blocks_and_headers_give_coordinates(measurements, text, coordinates):
    read = measurements(text)
    assert_are_slow_and_fast(read)
    assert [each.coordinates for each in read] == coordinates


def test_a_header_on_each_page_does_not_cut_a_sweep(one_trace):
    assert one_trace(csv(SLOW[:20]) + csv(SLOW[20:])).times.size == 41


def test_a_sweep_that_was_cut_short_fails_alone(measurements):
    read = measurements(csv(SLOW.assign(run=1), FAST.assign(run=2), SLOW[:3].assign(run=3)))
    assert_are_slow_and_fast(read[:2])
    assert "Too few distinct times" in read[2].error


@pytest.mark.parametrize("name", ["noise_amp", "sigma", "excited", "dev"])
def test_a_setting_splits_even_equal_sweeps_whatever_its_name(measurements, name):
    read = measurements(csv(decay(**{name: 1}), decay(seed=1, **{name: 2})))
    assert [each.coordinates for each in read] == [{name: 1}, {name: 2}]


@pytest.mark.parametrize(("name", "is_sorted"), [("bias", False), ("sample", True)])
def test_sweeps_with_delays_of_their_own_are_split(measurements, name, is_sorted):
    frame = pd.concat([SLOW.assign(**{name: 1}), FAST.assign(delay_us=DELAYS / 3 + 1, **{name: 2})])
    assert len(measurements(frame.sort_values("delay_us") if is_sorted else frame)) == 2


def test_the_outcomes_of_single_shots_are_no_label(one_trace):
    rng = np.random.default_rng(0)
    shots = pd.concat([SLOW] * 50).assign(state=lambda rows: rng.binomial(1, rows.p1))
    noise = rng.normal(0, 0.1, (2, len(shots)))
    assert one_trace(shots.assign(I=shots.state + noise[0], Q=noise[1]).drop(columns="p1"))


def test_a_slip_in_one_label_is_no_second_sweep(one_trace):
    assert one_trace(csv(decay(sample=["chip  a"] + ["chip A"] * 40))).times.size == 41


def test_a_flag_on_scattered_rows_is_no_label(one_trace):
    flags = np.random.default_rng(0).integers(0, 2, 41)
    assert one_trace(csv(decay(held_out=flags))).times.size == 41


@given(seed=st.integers(0, 10**6), count=st.integers(2, 6), name=st.sampled_from(["rep", None]))
@settings(max_examples=30)
def test_true_repeats_are_pooled_in_their_order(one_trace, seed, count, name):
    passes = [decay(seed=seed + n, **({name: n} if name else {})) for n in range(count)]
    np.testing.assert_array_equal(one_trace(pd.concat(passes)).acquired, np.arange(41 * count))


@pytest.mark.parametrize(("second", "expected"), [(90, [90e-6]), (60, [90e-6, 60e-6])])
def test_the_shots_tell_whether_two_short_passes_differ(second, expected):
    frame = pd.concat([decay(90)[::4], decay(second, seed=1)[::4]])

    outcomes = analyze(frame, "t1", shots=1000)

    assert [each.estimates["T1"].value for each in outcomes] == pytest.approx(expected, rel=0.1)


def test_group_by_splits_even_repeats():
    frame = pd.concat([decay(seed=n, rep=n) for n in range(2)])
    assert [each.coordinates for each in analyze(frame, "t1", group_by="rep")] == [
        {"rep": 0},
        {"rep": 1},
    ]


@pytest.mark.parametrize(
    ("name", "clock"),
    [
        ("wall_time_s", 2.0 * np.arange(41)),
        ("timestamp", pd.date_range("2026-05-01 23:59:30", periods=41, freq="2s")),
        (
            "date",
            pd.date_range("2026-05-01 23:59:30", periods=41, freq="2s").strftime("%d/%m/%Y %X"),
        ),
        ("time", pd.date_range("2026-05-01 23:59:30", periods=41, freq="2s").strftime("%H:%M:%S")),
    ],
)
def test_a_clock_says_when_each_point_was_taken_in_any_order_of_rows(one_trace, name, clock):
    played = SLOW.sample(frac=1, random_state=0).assign(**{name: np.asarray(clock)})
    for rows in (played, played.sort_index()):
        trace = one_trace(csv(rows))
        order = np.argsort(trace.acquired)
        np.testing.assert_allclose(trace.times[order], played.delay_us * 1e-6)
        np.testing.assert_allclose(np.diff(trace.acquired[order]), 2)


def test_only_unsorted_rows_have_an_order_of_their_own(one_trace):
    for rows in (SLOW, SLOW[::-1], SLOW.sort_values("p1")):
        assert one_trace(rows).acquired is None
    np.testing.assert_array_equal(
        one_trace(SLOW.sample(frac=1, random_state=0)).acquired, range(41)
    )


X, Y = fringes(0), fringes(np.pi / 2)
QUADRATURES = {
    "columns": csv(pd.DataFrame({"delay_us": DELAYS, "X": X.p1, "Y": Y.p1})),
    "named columns": csv(pd.DataFrame({"delay_us": DELAYS, "p1_y": Y.p1, "p1_x": X.p1})),
    "series": csv(X.assign(series="X"), Y.assign(series="Y")),
    "in blocks": csv(X.assign(quadrature="x")) + csv(Y.assign(quadrature="y")),
    "degrees": csv(X.assign(phase_deg=0), Y.assign(phase_deg=90)),
    "round radians": csv(X.assign(phase=0), Y.assign(phase=np.pi / 2)),
    "round degrees": csv(X.assign(phase=0), Y.assign(phase=90)),
    "advancing": csv(fringes(DELAYS * 0.07, phase_rad=DELAYS * 0.07)),
}


@pytest.mark.parametrize("form", QUADRATURES)
def test_the_quadratures_of_a_ramsey_table_are_one_trace(one_trace, form):
    trace = one_trace(QUADRATURES[form], kind="ramsey")
    turns = 2 * np.pi * trace.times / 90e-6 - trace.phase
    assert trace.has_quadratures
    np.testing.assert_allclose(
        trace.values, 0.5 + 0.45 * np.exp(-trace.times / 2e-4) * np.cos(turns)
    )


def test_angles_that_could_be_in_any_unit_are_refused(one_trace):
    with pytest.raises(InputError, match="phase_deg"):
        one_trace(csv(X.assign(phase=0), Y.assign(phase=0.25)), kind="ramsey")


IQ = 0.3 - 1j + (0.2 + 1.4j) * SLOW.p1.to_numpy()


@pytest.mark.parametrize("name", ["magnitude", "abs", "|S21|", "Mag (V)"])
def test_a_magnitude_is_marked_unless_its_phase_is_there_too(one_trace, name):
    frame = pd.DataFrame({"delay_us": DELAYS, name: np.abs(IQ)})
    assert one_trace(csv(frame)).magnitude
    for more in ({"Phase (deg)": np.angle(IQ, deg=True)}, {"I": IQ.real, "Q": IQ.imag}):
        trace = one_trace(csv(frame.assign(**more)))
        assert not trace.magnitude
        assert np.corrcoef(trace.values, SLOW.p1)[0, 1] == pytest.approx(1)


@pytest.mark.parametrize("names", ["I1 I2 Q1 Q2", "I_q0 I_q1 Q_q0 Q_q1", "q0_re q1_re q0_im q1_im"])
def test_each_i_finds_its_q(measurements, names):
    other = 1j * FAST.p1.to_numpy()
    columns = dict(zip(names.split(), (IQ.real, other.real, IQ.imag, other.imag), strict=True))
    read = measurements(csv(pd.DataFrame({"delay_us": DELAYS, **columns})))
    for each, expected in zip(read, (SLOW, FAST), strict=True):
        assert np.corrcoef(each.trace.values, expected.p1)[0, 1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("marks", "options"),
    [
        ({}, {"cal_points": 2}),
        ({"cal_state": [None] * 41 + ["g", "e"]}, {}),
        ({"is_cal": [False] * 41 + [True] * 2}, {}),
    ],
)
def test_calibration_points_fix_the_levels(one_trace, marks, options):
    points = np.r_[IQ, 0.3 - 1j, 0.5 + 0.4j]
    frame = pd.DataFrame({"t_us": np.arange(43) * 10, "I": points.real, "Q": points.imag, **marks})

    np.testing.assert_allclose(one_trace(csv(frame), kind="hahn", **options).values, SLOW.p1)
    twice = one_trace(csv(frame, frame), kind="t1", **options)
    np.testing.assert_allclose(twice.values[twice.is_sweep], np.tile(SLOW.p1, 2))
    np.testing.assert_allclose(twice.values[twice.polarity == 0], [0, 0], atol=1e-12)


def test_an_error_column_is_the_weight_and_never_the_signal(one_trace):
    shots = np.tile([400, 1600], 21)[:41]
    stdev = np.sqrt(SLOW.p1 * (1 - SLOW.p1) / shots)
    trace = one_trace(csv(pd.DataFrame({"delay_us": DELAYS, "mean": SLOW.p1, "p1_stdev": stdev})))
    np.testing.assert_allclose([trace.values, trace.shots], [SLOW.p1, shots])
    with pytest.raises(InputError, match="No column of values"):
        one_trace(csv(pd.DataFrame({"delay_us": DELAYS, "Error2": stdev})))


def test_the_errors_of_a_raw_signal_reach_its_trace(one_trace):
    errors = np.tile([0.2, 0.6, np.nan], 14)[:41]
    table = pd.DataFrame({"delay_us": DELAYS, "signal": 30 * SLOW.p1, "signal_err": errors})
    trace = one_trace(csv(table))
    assert trace.shots is None
    np.testing.assert_allclose(trace.errors, np.nan_to_num(errors, nan=0.4))


def test_true_and_false_counts_give_their_shots(one_trace):
    ones = (SLOW.p1 * 1000).round()
    trace = one_trace(
        pd.DataFrame({"t_us": DELAYS, "false_count": 1000 - ones, "true_count": ones})
    )
    np.testing.assert_allclose([trace.values, trace.shots], [SLOW.p1, [1000] * 41])


@pytest.mark.parametrize(
    ("more", "options"), [({"shots": 10**7 + 1}, {}), ({}, {"shots": 10**7 + 1})]
)
def test_a_table_keeps_the_limit_on_shots(one_trace, more, options):
    with pytest.raises(InputError, match="the limit is 10,000,000"):
        one_trace(decay(**more), **options)


def test_an_exported_trajectory_reads_back_whole(one_trace, tmp_path):
    (outcome,) = analyze(
        pd.concat([X.assign(series="X"), Y.assign(series="Y")]), "ramsey", shots=500
    )
    outcome.export_trajectory(tmp_path / "trajectory.csv")
    again = one_trace(tmp_path / "trajectory.csv", kind="ramsey")
    for name in ("times", "values", "shots", "phase", "acquired"):
        np.testing.assert_array_equal(getattr(again, name), getattr(outcome.result.trace, name))


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("chalmers_ramsey_vs_detuning", 18),
        ("chalmers_t1_10qubits", 100),
        ("fluxonium_ramsey_jumps", 200),
        ("ibm_cpmg_correlated", 11),
        ("qibocal_cz_chevron", 60),
        ("qibocal_zz_ramsey", 4),
    ],
)
def test_measured_scans_come_out_sweep_by_sweep(measurements, shared_data, name, count):
    read = measurements(shared_data / "scans" / f"{name}.csv")
    assert len({(each.qubit, each.part) for each in read if each.trace}) == len(read) == count
