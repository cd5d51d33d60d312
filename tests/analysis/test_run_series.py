"""Separate runs of one qubit are joined into a scan."""

import json

import numpy as np
import pytest

from qiskit_paraqnn import (
    InputError,
    ParaQNNT1,
    ParaQNNT2Ramsey,
    analyze,
    backend_from_profile,
    save_run,
)
from qiskit_paraqnn.devices import Profile

HOUR = 3600.0


def measured(experiment, hour, name="chip", **qubit):
    profile = Profile(name=name, origin="synthetic", qubits=[{"t1": 120e-6, "t2": 90e-6} | qubit])
    backend = backend_from_profile(profile, seed=hour)
    backend.clock.now = HOUR * hour
    return experiment.run(backend, analysis=None, shots=256)


def test_a_folder_of_runs_is_a_scan_along_the_clock_whatever_their_names(tmp_path):
    t1 = np.repeat([120e-6, 60e-6], 3)
    for hour, name in enumerate(["mon", "tue", "wed", "thu", "fri", "sat"]):
        save_run(measured(ParaQNNT1(qubit=0), hour, t1=t1[hour]), tmp_path / f"{name}.json")
    save_run(measured(ParaQNNT1(qubit=0), 7, name="other"), tmp_path / "other.json")

    outcomes = analyze(tmp_path)

    joined = [each for each in outcomes if each.backend == "chip"]
    (scan,) = {each.scan for each in joined}
    assert scan.jumps == pytest.approx([2.5 * HOUR])
    assert scan.estimates["T1"].value == pytest.approx(t1, rel=0.04)
    assert [each.scan_index for each in joined] == list(range(6))
    for each in joined:
        assert each.estimates == analyze(each.source)[0].estimates
        assert len(each.history.along) == 32
    assert len(json.loads(json.dumps(joined[0].to_dict()))["scan"]["along"]) == 6
    assert all(each.scan is each.history for each in analyze(tmp_path, along=False))
    with pytest.raises(InputError, match="flux"):
        analyze(tmp_path, along="flux")


def test_a_new_virtual_detuning_is_no_jump_of_the_qubit():
    virtual = [20e3, 20e3, 35e3, 35e3]
    runs = [
        measured(ParaQNNT2Ramsey(qubit=0, osc_freq=each), hour, detuning=3e3)
        for hour, each in enumerate(virtual)
    ]

    outcomes = analyze(runs)

    scan = outcomes[0].scan
    assert scan.estimates["Frequency"].value == pytest.approx([23e3] * 4, rel=0.01)
    assert not scan.jumps
    assert outcomes[-1].estimates["Frequency"].value == pytest.approx(38e3, rel=0.01)
