import io
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qiskit_paraqnn import InputError, analyze

TIMES = np.linspace(0, 1e-4, 11)
P1 = np.exp(-TIMES / 3e-5)


def npz(*unnamed, **named):
    archive = io.BytesIO()
    np.savez_compressed(archive, *unnamed, **named)
    return archive.getvalue()


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (npz(time_us=TIMES * 1e6, measured=P1, ideal=P1**2, is_test=P1 > 0.5), {}),
        (npz(TIMES, P1), {"time_unit": "s"}),
        (npz(np.column_stack([TIMES, P1])), {"time_unit": "s"}),
        (npz(times=TIMES, values=P1[:, None], loss=np.ones(40)), {"time_unit": "s"}),
        (npz(q0=np.rec.fromarrays([TIMES * 1e9, P1], names="wait,prob")), {"time_unit": "ns"}),
        (npz(delay_s=TIMES, iq=P1[:, None] * np.exp(2j) + np.array([1j, -1j])), {}),
    ],
    ids=["named", "unnamed", "matrix", "other lengths", "structured", "single-shot IQ"],
)
def test_arrays_give_their_trace(one_trace, data, options):
    trace = one_trace(data, "input.npz", **options)
    np.testing.assert_allclose(trace.times, TIMES)
    np.testing.assert_allclose(trace.values, P1)


def test_one_number_gives_the_shots(one_trace):
    trace = one_trace(npz(delay_s=TIMES, counts=np.rint(500 * P1), shots=500), "input.npz")
    np.testing.assert_allclose(trace.values, P1, atol=1e-3)
    assert set(trace.shots) == {500}


def test_a_sweep_that_is_padded_with_nan_keeps_its_points(measurements):
    sweeps = np.tile(P1, (3, 1))
    sweeps[2, 8:] = np.nan
    *_, short = measurements(npz(delay_s=TIMES, p1=sweeps), "input.npz")
    np.testing.assert_allclose(short.trace.values, P1[:8])


def test_mismatched_lengths_are_named(one_trace):
    with pytest.raises(InputError, match=r"time_s \(11,\), p1 \(10,\)"):
        one_trace(npz(time_s=TIMES, p1=P1[1:]), "input.npz")


def test_nothing_is_unpickled(one_trace, monkeypatch):
    monkeypatch.setattr(pickle, "load", lambda *args, **kwargs: pytest.fail("unpickled"))
    with pytest.raises(InputError, match="pickled"):
        one_trace(npz(time_s=TIMES, p1=np.array([{}] * 11)), "input.npz")


def test_an_array_is_refused_by_the_size_that_it_declares(one_trace):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files, files.open("time_s.npy", "w") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**10,)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(InputError, match="the limit is 256,000,000"):
        one_trace(archive.getvalue(), "input.npz")


def test_more_than_a_million_points_are_refused(one_trace):
    zeros = np.zeros(1_000_001, dtype=np.uint8)
    with pytest.raises(InputError, match="the limit is 1,000,000"):
        one_trace(npz(time_s=zeros, p1=zeros), "input.npz")
    with pytest.raises(InputError, match="lines in the file; the limit"):
        one_trace(b"1,1\n" * 2_100_000)


@given(position=st.integers(0, 450), byte=st.integers(0, 255), is_cut=st.booleans())
@settings(max_examples=200)
def test_a_damaged_archive_is_refused_or_gives_the_same_trace(one_trace, position, byte, is_cut):
    data = npz(time_s=TIMES, p1=P1)
    damaged = data[:position] + (b"" if is_cut else bytes([byte]) + data[position + 1 :])
    try:
        trace = one_trace(damaged, "input.npz")
    except InputError:
        return
    np.testing.assert_array_equal([trace.times, trace.values], [TIMES, P1])


@pytest.mark.parametrize("container", [dict, pd.DataFrame])
def test_columns_in_memory_read_like_their_file(container, tmp_path):
    ones = np.rint(1000 * P1).astype(int)
    columns = {"Delay (µs)": list(TIMES * 1e6), "counts": ones, "fridge": ["A"] * 11}
    pd.DataFrame(columns).to_csv(tmp_path / "t1.csv")

    in_memory, on_disk = analyze([container(columns), tmp_path / "t1.csv"], "t1", shots=1000)

    assert in_memory.estimates == on_disk.estimates
    assert in_memory.estimates["T1"].value == pytest.approx(3e-5, rel=0.02)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (P1, "Trace"),
        ({"time_s": TIMES, "p1": P1[1:]}, "one length"),
        ({"t": TIMES, "p1": P1}, "no unit"),
    ],
)
def test_arrays_in_memory_that_say_too_little_are_refused(source, cause):
    with pytest.raises(InputError, match=cause):
        analyze(source)
