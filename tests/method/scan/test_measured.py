"""Other people's measured scans."""

import numpy as np
import pytest

from qiskit_paraqnn import analyze


def test_the_fluxoniums_frequency_steps_are_found(shared_data):
    scan = analyze(shared_data / "scans/fluxonium_ramsey_jumps.csv", "ramsey")[0].scan

    sweeps = np.searchsorted(scan.along, scan.jumps)
    assert all(np.abs(sweeps - step).min() <= 1 for step in (14, 55, 73, 114))
    levels = scan.estimates["Frequency"].value[[5, 35, 65, 90, 150]]
    np.testing.assert_allclose(levels, [9e3, 16e3, 17.5e3, 12.5e3, 16e3], atol=500)


def test_the_fluxoniums_t1_is_told_from_its_readout(shared_data):
    scan = analyze(shared_data / "scans/fluxonium_t1_49h.csv", "t1")[0].scan

    spread = np.quantile(scan.estimates["T1"].value, [0.05, 0.5, 0.95])
    np.testing.assert_allclose(spread, [46e-6, 77e-6, 116e-6], rtol=0.15)
    assert "drifting readout" in {each.name for each in scan.findings}


def test_half_a_fringe_gives_the_same_qubit_frequency_as_four(shared_data):
    outcomes = analyze(shared_data / "scans/chalmers_ramsey_vs_detuning.csv", "ramsey")

    scans = {each.scan for each in outcomes}
    assert len(scans) == 3
    for scan in scans:
        frequency = scan.estimates["Frequency"]
        offsets = scan.along - np.sign(scan.along) * frequency.value
        assert set(frequency.quality) == {"good"}
        assert (np.abs(offsets - np.median(offsets)) < 3 * frequency.stderr).all()


def test_the_chevron_is_slowest_where_its_authors_put_the_resonance(shared_data):
    scan = analyze(shared_data / "scans/qibocal_cz_chevron.csv", "rabi")[0].scan

    frequency = scan.estimates["rabi_frequency"].value
    assert scan.along[frequency.argmin()] == pytest.approx(0.4625, abs=1e-3)
    assert 1 / (2 * frequency.min()) == pytest.approx(22.42e-9, rel=0.01)
