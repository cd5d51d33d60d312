"""The stock side of the speed benchmark does the whole job, so that the ratios are fair."""

import runpy
import sys

import numpy as np
import pytest
from uncertainties import ufloat_fromstr

from benchmarks import stock
from benchmarks.speed.cold_start import STOCK_SCRIPT
from qiskit_paraqnn import Trace

TIMES = np.linspace(0, 400e-6, 41)
DECAY = np.exp(-TIMES / 100e-6)


@pytest.mark.parametrize(
    ("kind", "curve", "shots"),
    [("hahn", (1 - DECAY) / 2, 4000), ("hahn", -DECAY, None), ("t1", 7 + 3 * DECAY, None)],
)
def test_the_stock_analysis_fits_echoes_and_raw_signals(kind, curve, shots):
    values = curve + np.random.default_rng(0).normal(0, 0.002, TIMES.size)
    trace = Trace(TIMES, values.clip(0) if shots else values, shots, kind)

    assert stock.decay_time(trace).value == pytest.approx(100e-6, rel=0.05)


def test_the_stock_script_prints_t1_and_saves_its_figure(tmp_path, monkeypatch, capsys):
    rows = np.c_[1e6 * TIMES, np.rint(20 + 950 * DECAY), np.full(TIMES.size, 1000)]
    np.savetxt(tmp_path / "t1.csv", rows, "%g", ",", header="delay_us,counts,shots")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [STOCK_SCRIPT, "t1.csv", "t1.png"])

    runpy.run_path(STOCK_SCRIPT, run_name="__main__")

    assert ufloat_fromstr(capsys.readouterr().out).n == pytest.approx(100e-6, rel=0.03)
    assert (tmp_path / "t1.png").read_bytes().startswith(b"\x89PNG")
