"""Measuring to a stated error, on simulated qubits."""

import json

import pytest
from qiskit.primitives import BackendSamplerV2
from qiskit.providers import QubitProperties
from qiskit_aer import AerSimulator

from qiskit_paraqnn import InputError, analyze, backend_from_profile, characterize
from qiskit_paraqnn.devices import Profile, load_profile
from qiskit_paraqnn.experiments import DeviceResult, SimulatorWarning
from qiskit_paraqnn.experiments.running.plan import JOB_OVERHEAD

TRUTH = {"T1": 120e-6, "T2": 90e-6, "T2star": 90e-6}
NAMES = {"t1": "T1", "hahn": "T2", "ramsey": "T2star"}


def chip(misreadings=(0.01,), stale=1.0, seed=3):
    """Equal qubits but for their readout, whose target states `stale` times their true times."""
    profile = load_profile().model_dump()
    base = profile["qubits"][0] | {"t1": TRUTH["T1"], "t2": TRUTH["T2"], "detuning": 130e3}
    qubits = [
        base | {"index": index, "readout": {"p1_given_0": error, "p0_given_1": error}}
        for index, error in enumerate(misreadings)
    ]
    backend = backend_from_profile(Profile(**profile | {"qubits": qubits}), seed=seed)
    stated = QubitProperties(stale * TRUTH["T1"], stale * TRUTH["T2"])
    backend.target.qubit_properties = [stated] * len(qubits)
    return backend


def is_within(estimate, truth, error):
    is_sharp = estimate.quality == "good" and estimate.stderr <= error * estimate.value
    return is_sharp and abs(estimate.value - truth) < 3.5 * estimate.stderr


@pytest.mark.parametrize("kind", NAMES)
def test_the_stated_error_is_reached_however_stale_the_stored_time(kind):
    name = NAMES[kind]
    results = [characterize(chip(stale=s), kinds=kind, relative_error=0.04) for s in (0.1, 1, 10)]

    # One run in twenty may fall short, and has to say so.
    reached = [is_within(each.estimates(0)[name], TRUTH[name], 0.04) for each in results]
    assert sum(reached) >= 2
    for result, has_reached in zip(results, reached, strict=True):
        assert is_within(result.estimates(0)[name], TRUTH[name], 0.12)
        assert (result.rounds <= 3, bool(result.shortfalls)) == (True, not has_reached)
        if kind == "ramsey":
            assert result.estimates(0)["detuning"].value == pytest.approx(130e3, rel=0.01)


def test_half_the_error_takes_about_four_times_the_circuit_time():
    runs = [characterize(chip(), kinds="t1", relative_error=each) for each in (0.02, 0.01)]

    coarse, fine = (each.qpu_seconds - JOB_OVERHEAD * each.rounds for each in runs)

    assert 2.5 < fine / coarse < 6


@pytest.mark.parametrize("budget", [3.0, 5.0, 9.0, 14.0])
def test_a_budget_that_is_too_small_is_kept_and_named(budget):
    result = characterize(chip(), kinds=["t1", "hahn"], relative_error=0.01, max_qpu_seconds=budget)

    played = sum(
        each["shots"] * (each["metadata"]["composite_metadata"][0]["xval"] + 250e-6)
        for each in result.data.data()
    )
    assert played + JOB_OVERHEAD * result.rounds <= result.qpu_seconds <= budget
    assert result.qpu_seconds > budget - 1.2 * JOB_OVERHEAD
    assert "allowed is spent" in result.shortfalls[0]["hahn"]
    assert "allowed is spent" in str(result)


def test_a_budget_alone_buys_the_least_error():
    small, large = (characterize(chip(), kinds="t1", max_qpu_seconds=each) for each in (10, 40))

    assert large.qpu_seconds == pytest.approx(40, rel=0.03)
    assert large.estimates(0)["T1"].stderr < 0.6 * small.estimates(0)["T1"].stderr
    assert not large.shortfalls


def test_hopeless_qubits_are_given_up_and_cost_the_others_nothing():
    healthy, ailing = (
        characterize(chip(errors), kinds="t1", relative_error=0.03)
        for errors in ([0.01] * 4, [0.01, 0.01, 0.01, 0.01, 0.3, 0.5])
    )

    assert all(is_within(ailing.estimates(q)["T1"], TRUTH["T1"], 0.03) for q in range(4))
    assert "given up. Its contrast is only" in ailing.shortfalls[4]["t1"]
    assert "given up" in ailing.shortfalls[5]["t1"]
    assert ailing.qpu_seconds < healthy.qpu_seconds + 1.5 * JOB_OVERHEAD


def test_a_qubit_that_never_decays_is_not_chased():
    with pytest.warns(SimulatorWarning, match="noiseless"):
        result = characterize(AerSimulator(seed_simulator=1), [0], "t1", relative_error=0.03)

    assert "Nothing decays within reach" in result.shortfalls[0]["t1"]
    assert result.qpu_seconds < 20


def test_the_saved_run_gives_the_same_result_and_can_be_continued(tmp_path):
    path, backend = tmp_path / "run.json", chip([0.01, 0.02])
    first = characterize(backend, kinds=["t1", "ramsey"], relative_error=0.08, save=path)
    again = DeviceResult.from_outcomes(analyze(path))

    finer = characterize(backend, resume=path, relative_error=0.04)

    assert (str(again), again.rounds) == (str(first), first.rounds)
    assert again.qpu_seconds == first.qpu_seconds < finer.qpu_seconds
    assert analyze(first.data)[1].estimates["T2star"] == first.estimates(0)["T2star"]
    assert all(is_within(finer.estimates(q)["T2star"], TRUTH["T2star"], 0.04) for q in (0, 1))
    saved = json.loads(path.read_text())
    assert (len(saved["rounds"]), len(saved["results"])) == (finer.rounds, 4)
    assert characterize(backend, resume=path).qpu_seconds == finer.qpu_seconds
    with pytest.raises(InputError, match="never overwritten"):
        characterize(backend, relative_error=0.1, save=path)


def test_a_sampler_that_is_not_the_runtimes_can_run_the_rounds():
    result = characterize(sampler=BackendSamplerV2(backend=chip()), kinds="t1", relative_error=0.1)

    assert result.estimates(0)["T1"].value == pytest.approx(TRUTH["T1"], rel=0.4)


def test_a_plain_run_is_one_round_at_its_planned_cost():
    result = characterize(chip(), kinds="t1", shots=100, curve_fit=False)

    plan = result.data.experiment.plan()
    assert (result.rounds, result.qpu_seconds) == (1, pytest.approx(plan.qpu_seconds))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"relative_error": 3}, "such as 0.03"),
        ({"relative_error": "3%"}, "such as 0.03"),
        ({"relative_error": 1e-5}, "from 0.002"),
        ({"max_qpu_seconds": 0}, "positive"),
        ({"max_qpu_seconds": float("nan")}, "positive"),
        ({"max_qpu_seconds": 2}, "first round alone"),
        ({"relative_error": 0.03, "shots": 100}, "own shots"),
        ({"relative_error": 0.03, "kinds": "rabi"}, "not rabi"),
        ({"relative_error": 0.03, "meas_level": 1}, "counts"),
        ({"save": "unused.json"}, "for rounds"),
    ],
)
def test_what_rounds_cannot_do_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        characterize(chip(), **options)
