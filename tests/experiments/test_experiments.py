import math

import numpy as np
import pytest
from qiskit.circuit.library import RXGate
from qiskit.providers import QubitProperties
from qiskit.transpiler import InstructionProperties
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, coherent_unitary_error, depolarizing_error
from qiskit_experiments.library import T1, T2Hahn, T2Ramsey
from qiskit_ibm_runtime.fake_provider import (
    FakeAlmadenV2,
    FakeFractionalBackend,
    FakeManilaV2,
    FakeSherbrooke,
)

from qiskit_paraqnn import (
    InputError,
    ParaQNNDriveDecayProbe,
    ParaQNNRabi,
    ParaQNNT1,
    ParaQNNT2Hahn,
    ParaQNNT2Ramsey,
)
from qiskit_paraqnn.devices import Disturbances, backend_from_profile, load_profile
from qiskit_paraqnn.experiments import EXPERIMENTS, SimulatorWarning
from tests.experiments.reading import agrees, quick, results

COHERENCE = [(ParaQNNT1, "T1"), (ParaQNNT2Ramsey, "T2star"), (ParaQNNT2Hahn, "T2")]


def run(experiment, backend, **options):
    return results(experiment.run(backend, analysis=quick(), seed_simulator=3, **options))


def bundled_with(**changes):
    profile = load_profile()
    qubit = profile.qubits[0].model_copy(update=changes)
    return backend_from_profile(profile.model_copy(update={"qubits": (qubit,)}))


def over_rotation(angle):
    return coherent_unitary_error(RXGate(angle).to_matrix())


@pytest.mark.parametrize(
    ("device", "qubit"), [("fez", 77), (FakeSherbrooke, 30), (FakeManilaV2, 4)]
)
def test_coherence_times_agree_with_the_target(request, device, qubit):
    backend = request.getfixturevalue(device) if isinstance(device, str) else device()
    stated = backend.target.qubit_properties[qubit]

    for experiment, name in COHERENCE:
        truth = stated.t1 if name == "T1" else stated.t2
        assert agrees(run(experiment(qubit=qubit), backend)[name], truth), name


def test_a_device_with_other_native_gates_is_transpiled_for():
    backend = FakeAlmadenV2()

    row = run(ParaQNNT2Hahn(qubit=1, num_points=15), backend)["T2"]

    assert agrees(row, backend.target.qubit_properties[1].t2, 0.1)


@pytest.mark.parametrize("osc_freq", [-40e3, 600e3])
def test_ramsey_reads_the_virtual_detuning_plus_the_qubits_own(simulated, osc_freq):
    found = run(ParaQNNT2Ramsey(qubit=0, osc_freq=osc_freq), simulated)

    assert agrees(found["Frequency"], osc_freq + 2e3, 0.005)


@pytest.mark.parametrize(("osc_freq", "signed"), [(130e3, False), (170e3, True), (-260e3, True)])
def test_a_virtual_detuning_above_nyquist_gives_the_physical_frequency(simulated, osc_freq, signed):
    delays = np.linspace(0, 250e-6, 51)

    found = run(ParaQNNT2Ramsey([0], delays, osc_freq=osc_freq, signed=signed), simulated)

    assert agrees(found["Frequency"], osc_freq + 2e3, 0.005)
    assert found["detuning"].value.n == pytest.approx(2e3, rel=0.1)


@pytest.mark.parametrize(("span", "points"), [(100e-6, 51), (128e-6, 41), (6.4e-6, 51)])
def test_even_durations_far_above_nyquist_give_the_physical_frequency(simulated, span, points):
    found = run(ParaQNNRabi(qubit=0, durations=np.linspace(0, span, points)), simulated)

    assert agrees(found["rotation_error"], 0.002, 0.2)


def test_a_train_with_even_strides_never_reports_an_alias_as_good(simulated):
    row = run(ParaQNNRabi(qubit=0, gate_counts=range(0, 2000, 41)), simulated)["rotation_error"]

    assert row.quality == "bad"


@pytest.mark.parametrize(("device", "gate"), [(FakeManilaV2, "sx"), (FakeFractionalBackend, "rx")])
@pytest.mark.parametrize("share", [0.01, -0.01])
def test_a_one_per_cent_over_rotation_is_recovered(device, gate, share):
    backend, experiment = device(), ParaQNNRabi(qubit=2)
    angle = math.pi / 2 if gate == "sx" else math.pi / 8
    model = NoiseModel.from_backend(backend)
    model.add_quantum_error(over_rotation(share * angle), gate, [2], warnings=False)
    frequency = (1 + share) * angle / (math.tau * backend.target[gate][2,].duration)

    found = run(experiment, AerSimulator.from_backend(backend, noise_model=model))

    assert agrees(found["rotation_error"], share * angle, 0.02)
    assert agrees(found["rabi_frequency"], frequency, 1e-3)
    assert found["T_rabi"].quality == "good"


def test_without_gate_durations_the_assumption_is_stated_and_can_be_replaced():
    model = NoiseModel()
    model.add_all_qubit_quantum_error(
        depolarizing_error(4e-3, 1).compose(over_rotation(0.0157)), "sx"
    )
    backend = AerSimulator(noise_model=model)

    with pytest.warns(SimulatorWarning, match="gate_duration="):
        assumed = run(ParaQNNRabi(qubit=0), backend)
    told = run(ParaQNNRabi(qubit=0, gate_duration=50e-9), backend)

    assert agrees(assumed["rotation_error"], 0.0157)
    assert "assumed gate duration" in assumed["T_rabi"].findings
    assert agrees(told["T_rabi"], 50e-9 / 4e-3)
    assert "assumed" not in told["T_rabi"].findings


@pytest.mark.parametrize(("experiment", "name"), COHERENCE)
def test_noiseless_delays_are_named_and_give_no_good_time(experiment, name):
    with pytest.warns(SimulatorWarning, match="NoiseModel.from_backend"):
        assert run(experiment(qubit=0), AerSimulator())[name].quality == "bad"


def test_a_noise_model_alone_sizes_the_sweep(manila):
    model = NoiseModel.from_backend(manila)
    t2 = manila.target.qubit_properties[2].t2

    assert agrees(run(ParaQNNT2Hahn(qubit=2), AerSimulator(noise_model=model))["T2"], t2, 0.03)
    assert agrees(run(ParaQNNT2Hahn(qubit=2), AerSimulator(), noise_model=model)["T2"], t2, 0.03)


def test_drive_decay_probe_reads_each_stage(fez):
    experiment = ParaQNNDriveDecayProbe(qubit=0, backend=fez)
    drive, _, probe = experiment.circuits()[0].metadata["paraqnn"]["schedule"]
    gate = fez.target["sx"][0,]

    found = run(experiment, fez)

    for name, stage in (("rabi_frequency", drive), ("probe_frequency", probe)):
        assert agrees(found[name], stage["gate_angle"] / (math.tau * 2 * gate.duration), 0.02)
    assert agrees(found["T1"], fez.target.qubit_properties[0].t1, 0.1)
    assert found["T_rabi"].value.n == pytest.approx(gate.duration / (2 * gate.error), rel=0.1)


@pytest.mark.parametrize("absurd", [None, 0.0, -1.0, math.nan, math.inf, 1e-15, 150.0])
def test_missing_or_absurd_values_in_the_target_do_not_stop_a_run(manila, absurd):
    truth, model = manila.target.qubit_properties[1].t1, NoiseModel.from_backend(manila)
    properties = list(manila.target.qubit_properties)
    properties[1] = QubitProperties(t1=absurd, t2=absurd)
    manila.target.qubit_properties = properties
    manila.target.update_instruction_properties("sx", (1,), InstructionProperties(absurd, absurd))

    for kind in ("t1", "ramsey", "hahn", "rabi"):
        circuits = EXPERIMENTS[kind](qubit=1, backend=manila, num_points=12).circuits()
        assert 1e-5 < max(each.metadata["xval"] for each in circuits) < 1e-3
    assert agrees(run(ParaQNNT1(qubit=1), manila, noise_model=model)["T1"], truth)


@pytest.mark.parametrize("factor", [1 / 3, 3])
def test_a_stale_time_and_a_warm_qubit_leave_t1_sound(factor):
    backend = bundled_with(thermal_population=0.02)

    assert agrees(run(ParaQNNT1(qubit=0, expected_time=120e-6 * factor), backend)["T1"], 120e-6)


def test_ramsey_finds_a_t2star_far_below_the_targets_echo_time():
    backend = bundled_with(disturbances=Disturbances(slow_dephasing=15e3))
    (truth,) = [t for t in np.roots([(math.tau * 15e3) ** 2 / 2, 1 / 90e-6, -1]) if t > 0]

    assert agrees(run(ParaQNNT2Ramsey(qubit=0), backend)["T2star"], truth)


def test_beating_fools_the_standard_fit_and_not_us():
    backend = bundled_with(disturbances=Disturbances(parity_splitting=9e3))

    found = results(ParaQNNT2Ramsey(qubit=0).run(backend, seed_simulator=1))

    assert agrees(found["T2star"], 90e-6)
    assert "beating" in found["T2star"].findings
    assert found["T2star_curve_fit"].value.n < 50e-6


@pytest.mark.parametrize(
    ("ours", "stock"), [(ParaQNNT1, T1), (ParaQNNT2Ramsey, T2Ramsey), (ParaQNNT2Hahn, T2Hahn)]
)
def test_an_explicit_sweep_is_the_stock_sweep(manila, ours, stock):
    delays = np.linspace(1e-6, 200e-6, 9)[::-1]

    metadata = [circuit.metadata for circuit in ours([3], delays, backend=manila).circuits()]

    expected = [
        circuit.metadata["xval"] for circuit in stock([3], delays, backend=manila).circuits()
    ]
    assert [each["xval"] for each in metadata] == pytest.approx(expected, rel=1e-12)
    assert {(each["paraqnn"]["polarity"], each["paraqnn"]["qubit"]) for each in metadata} == {
        (1, 3)
    }


@pytest.mark.parametrize(("experiment", "reference"), [(ParaQNNT1, 0), (ParaQNNT2Hahn, -1)])
def test_references_are_the_default_and_can_be_switched(experiment, reference):
    def polarities(**options):
        circuits = experiment(qubit=0, **options).circuits()
        return {circuit.metadata["paraqnn"]["polarity"] for circuit in circuits}

    assert polarities() == polarities(delays=np.arange(9) * 1e-5, references=True) == {1, reference}
    assert polarities(references=False) == {1}


@pytest.mark.parametrize("kind", EXPERIMENTS)
def test_a_default_sweep_is_played_in_a_fixed_order_unrelated_to_its_times(simulated, kind):
    def times():
        circuits = EXPERIMENTS[kind](qubit=0, backend=simulated, expected_time=5e-6).circuits()
        return [each.metadata["xval"] for each in circuits]

    played = times()

    assert played == times()
    assert abs(np.corrcoef(played, np.arange(len(played)))[0, 1]) < 0.2


def test_explicit_trains_are_rounded_to_whole_gates(simulated):
    by_time = ParaQNNRabi([0], [0, 70e-9, 1e-6], simulated).circuits()
    by_count = ParaQNNRabi(qubit=0, backend=simulated, gate_counts=[0, 2, 31]).circuits()

    assert by_time == by_count


def test_one_experiment_sizes_itself_anew_for_each_backend(manila, simulated):
    experiment = ParaQNNT1(qubit=0)

    for backend in (manila, simulated):
        data = experiment.run(backend, analysis=None).block_for_results()
        longest = max(record["metadata"]["xval"] for record in data.data())
        assert longest == pytest.approx(5 * backend.target.qubit_properties[0].t1, rel=1e-3)
        assert data.backend_name == backend.name


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: ParaQNNT1(), "Name the qubit"),
        (lambda: ParaQNNT1([0], qubit=1), "Name the qubit"),
        (lambda: ParaQNNT1([0, 1]), "ParaQNNDevice"),
        (lambda: ParaQNNT1(qubit=-1), "qubit"),
        (lambda: ParaQNNT1(qubit=0.5), "whole number"),
        (lambda: ParaQNNT1(qubit=0, backend="ibm_fez"), "backend object"),
        (lambda: ParaQNNT1(qubit=5).run(FakeManilaV2()), "no qubit 5"),
        (lambda: ParaQNNT1(qubit=0, delays=[0, 100, 200]), "seconds"),
        (lambda: ParaQNNT1(qubit=0, delays=[-1e-6]), "negative"),
        (lambda: ParaQNNT1(qubit=0, delays=[]), "list of 1 to"),
        (lambda: ParaQNNT1(qubit=0).set_experiment_options(delays=[math.nan]), "finite"),
        (lambda: ParaQNNT2Ramsey(qubit=0, signed=False).circuits(), "pass `delays`"),
        (
            lambda: ParaQNNDriveDecayProbe([0], [0, 1e-6], stage_times=[1e-5] * 3).circuits(),
            "Each stage",
        ),
        (lambda: ParaQNNRabi(qubit=0, gate_counts=[1.5]), "whole numbers"),
        (lambda: ParaQNNRabi(qubit=0, durations=[1.0]).circuits(), "limit"),
        (lambda: ParaQNNRabi(qubit=0, angle=math.pi), "radians"),
        (lambda: ParaQNNRabi(qubit=0, gate="rx").run(FakeManilaV2()), "use_fractional_gates"),
        (lambda: ParaQNNDriveDecayProbe(qubit=0, stage_times=[1e-6]), "three times"),
        (lambda: ParaQNNDriveDecayProbe(qubit=0, stage_times=[1e-9] * 3).circuits(), "shorter"),
    ],
)
def test_bad_options_are_refused_with_the_cause(build, cause):
    with pytest.raises(InputError, match=cause):
        build()
