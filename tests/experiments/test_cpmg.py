import math
from pathlib import Path

import numpy as np
import pytest

from qiskit_paraqnn import (
    InputError,
    ParaQNNAnalysis,
    ParaQNNCPMG,
    ParaQNNT2Hahn,
    analyze,
    backend_from_profile,
    save_run,
)
from qiskit_paraqnn.devices import Profile
from tests.experiments.reading import agrees, quick, results

COLOURED = Path(__file__).parents[2] / "calibrations" / "coloured_noise.json"


@pytest.mark.parametrize("sequence", ["cpmg", "xy8"])
def test_over_rotated_pulses_leave_t2_alone(sequence):
    gates = {
        name: {"duration": 32e-9, "rotation_error": 0.01 * angle}
        for name, angle in (("x", math.pi), ("sx", math.pi / 2))
    }
    qubit = {"t1": 2e-4, "t2": 1e-4, "detuning": 1e4, "gates": gates}
    backend = backend_from_profile(Profile(name="p", origin="synthetic", qubits=[qubit]), seed=1)
    experiment = ParaQNNT2Hahn(qubit=0, num_echoes=256, num_points=21, sequence=sequence)

    row = results(experiment.run(backend, analysis=quick(), shots=8000))["T2"]

    assert agrees(row, 1e-4, 0.015)
    assert row.pulses == 256


def test_the_times_of_a_train_include_its_pulses(simulated):
    [circuit] = ParaQNNT2Hahn([0], [32e-6], 16, simulated).circuits()

    assert circuit.metadata["xval"] == pytest.approx(32e-6 + 16 * 32e-9)


def test_a_run_gives_t2_for_each_count_and_the_spectrum_by_every_route(tmp_path):
    experiment = ParaQNNCPMG(qubit=0, pulses=[1, 4, 8, 16])
    analysis = ParaQNNAnalysis(curve_fit=False)

    data = experiment.run(backend_from_profile(COLOURED, seed=3), analysis=analysis)

    density = results(data)["noise_density"]
    table = data.analysis_results("T2", dataframe=True)
    assert list(table.pulses) == [1, 4, 8, 16]
    assert (density.quality, len(data.figure_names)) == ("good", 1)
    save_run(data, tmp_path / "run.json")
    relaxation, *decays = analyze(tmp_path / "run.json")
    spectrum = decays[0].spectrum
    assert spectrum.to_dict() == data.artifacts("spectrum").data
    assert spectrum.t1 == relaxation.estimates["T1"]
    assert [each.estimates["T2"] for each in decays] == list(spectrum.t2.values())
    assert spectrum.predict(4e4) == pytest.approx(1500 * 0.4**-1.1 + 140, rel=0.1)
    [line] = [each for each in spectrum.findings if each.name == "line"]
    assert line.details["frequency"] == pytest.approx(120e3, rel=0.05)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: ParaQNNCPMG(qubit=0, pulses=[1, 64]), "3 or more"),
        (lambda: ParaQNNCPMG(qubit=0, pulses=[0, 1, 8]), "whole number"),
        (lambda: ParaQNNCPMG(qubit=0, sequence="udd"), "xy8"),
        (lambda: ParaQNNT2Hahn(qubit=0, num_echoes=12, sequence="xy8").circuits(), "multiple of 8"),
        (lambda: ParaQNNT2Hahn([0], np.arange(5000) * 1e-6, 10_000).circuits(), "limit"),
    ],
)
def test_bad_options_are_refused_with_the_cause(build, cause):
    with pytest.raises(InputError, match=cause):
        build()


def test_a_t1_that_switches_is_no_dephasing():
    switching = {"t1_switching": {"t1": 45e-6, "time_off": 20, "time_on": 20}}
    qubit = {"t1": 120e-6, "t2": 240e-6, "disturbances": switching}
    backend = backend_from_profile(Profile(name="p", origin="synthetic", qubits=[qubit]), seed=2)

    t1, *_, last = analyze(ParaQNNCPMG(qubit=0, pulses=[1, 4, 16]).run(backend, analysis=None))

    assert t1.result.findings[0].name == "moved"
    assert last.spectrum.quality == "bad"
