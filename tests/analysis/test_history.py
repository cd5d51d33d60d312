"""What a qubit did within one job, and what the estimates mean then."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from benchmarks.monitoring.jobs import CASES, Case, job, step, without_order
from qiskit_paraqnn import ParaQNNRabi, ParaQNNT1, Scan, analyze, backend_from_profile, load_run
from qiskit_paraqnn.analysis import history
from qiskit_paraqnn.analysis.steadiness import chance_if_steady
from qiskit_paraqnn.devices import Disturbances, Profile
from qiskit_paraqnn.devices.simulator.sampling import Surroundings
from tests.ibm_stand_in import START, StandInService

FLICKER = {"t1_switching": {"t1": 45e-6, "time_off": 6, "time_on": 6}}


def analyzed(case, seed=0, **options):
    records, truth = job(CASES.get(case, case), np.random.default_rng(seed))
    return analyze(records, **options)[0], truth


def findings(outcome):
    return {each.name: each for each in reversed(outcome.result.findings)}


def test_a_t1_that_drops_is_its_average_and_no_bent_envelope():
    records, truth = job(Case("t1", step(-2 / 3)), np.random.default_rng(0))

    outcome, pooled = analyze([records, without_order(records)])

    t1, moved = outcome.estimates["T1"], findings(outcome)["moved"].details
    assert "non-exponential envelope" in findings(pooled).keys() - findings(outcome).keys()
    assert (t1.quality, pooled.scan) == ("good", None)
    assert t1.value == pytest.approx(truth["T1"].mean(), abs=3 * t1.stderr)
    assert t1.stderr < 0.02 * t1.value
    assert (moved["highest"], moved["lowest"]) == pytest.approx(truth["T1"][[0, -1]], rel=0.05)
    assert outcome.scan.jumps == pytest.approx([512])
    document = json.loads(json.dumps(outcome.to_dict(), allow_nan=False))
    assert len(document["scan"]["estimates"]["T1"]["value"]) == 32


def test_a_change_of_a_tenth_is_found():
    outcomes = [analyzed("T1 rises by 10% midway", seed)[0] for seed in range(6)]
    assert sum("moved" in findings(each) for each in outcomes) >= 5


def test_a_jumping_frequency_is_its_average_and_no_beat():
    outcome, truth = analyzed(Case("ramsey", detuning=step(6e3)))

    frequency, t2star = outcome.estimates["Frequency"], outcome.estimates["T2star"]
    assert frequency.value == pytest.approx(truth["Frequency"].mean(), abs=3 * frequency.stderr)
    assert t2star.value == pytest.approx(truth["T2star"].mean(), rel=0.05)
    assert outcome.estimates["detuning"].value == frequency.value - outcome.measurement.osc_freq
    assert findings(outcome).keys() == {"moved", "jumps"}


def test_switching_faster_than_the_blocks_widens_the_error_bar():
    outcome, truth = analyzed("T1 switches 200 times, by a factor 2.7")
    t1 = outcome.estimates["T1"]
    assert t1.value == pytest.approx(truth["T1"].mean(), abs=2.5 * t1.stderr)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("spoiler", ["a ripple", "5% of circuits ruined"])
def test_what_spoils_every_block_alike_does_not_bias_the_average(spoiler, seed):
    outcome, truth = analyzed(f"T1 halves midway, with {spoiler}", seed)

    t1 = outcome.estimates["T1"]
    assert t1.quality == "good"
    assert t1.value == pytest.approx(truth["T1"].mean(), abs=min(3 * t1.stderr, 0.1 * t1.value))


def test_a_beat_is_not_taken_for_decay_when_the_frequency_jumps():
    beating = Case("ramsey", detuning=step(6e3), envelope=lambda u: np.exp(-u) * np.cos(2.7 * u))

    outcome, truth = analyzed(beating)

    t2star = outcome.estimates["T2star"]
    assert t2star.quality == "bad" or abs(t2star.value - truth["T2star"].mean()) < 3 * t2star.stderr
    assert "switching" not in findings(outcome)


@pytest.mark.parametrize("factor", [1 / 40, 10])
def test_a_t1_that_leaves_the_sweep_has_no_good_average(factor):
    outcome, truth = analyzed(Case("t1", step(factor - 1)))

    moved = findings(outcome)["moved"].details
    assert outcome.quality == "bad"
    assert (moved["lowest"], moved["highest"]) == pytest.approx(np.unique(truth["T1"]), rel=0.3)


def test_a_drifting_readout_is_not_a_moving_qubit():
    outcome, _ = analyzed(Case("t1", misreading=step(0.15)))
    assert findings(outcome).keys() & {"moved", "unsteady", "drifting readout"} == {
        "drifting readout"
    }


@pytest.mark.parametrize("case", ["T1 is steady", "T2 is steady", "The frequency is steady"])
def test_the_quick_test_states_no_less_than_the_true_chance(case):
    outcome, _ = analyzed(case)
    found, rng = outcome.measurement.history, np.random.default_rng(1)
    (stretch,), chances = found.stretches, []
    for _ in range(400):
        values = rng.binomial(stretch.shots, outcome.result.coherent) / stretch.shots
        other = type(found)(found.trace, (stretch._replace(values=values),), None)
        chances.append(chance_if_steady(other, outcome.result))
    assert 0.02 < np.mean(np.array(chances) < 0.1) <= 0.1


def test_a_steady_job_is_scanned_only_once_its_history_is_read(monkeypatch):
    records, truth = job(CASES["T1 is steady"], np.random.default_rng(0))
    with monkeypatch.context() as patch:
        patch.setattr(history, "reconstruct_scan", lambda *args, **_: pytest.fail("Scanned."))
        outcome, pooled = analyze([records, without_order(records)])
        assert outcome.to_dict() == pooled.to_dict()
        assert len(outcome.figure().axes) == 2

    scan = pickle.loads(pickle.dumps(outcome.scan))

    assert isinstance(scan, Scan)
    assert scan.estimates["T1"].value == pytest.approx(truth["T1"][::32], rel=0.04)
    assert [each.name for each in scan.findings] == ["steady"]


def test_scans_go_through_an_executor():
    with ThreadPoolExecutor(1) as pool:
        outcome, _ = analyzed("T1 halves midway", executor=pool)
    assert outcome.estimates == analyzed("T1 halves midway")[0].estimates


def test_an_experiment_reports_and_draws_the_history_of_a_simulated_qubit():
    profile = Profile(
        name="p", origin="synthetic", qubits=[{"t1": 120e-6, "disturbances": FLICKER}]
    )
    backend = backend_from_profile(profile, seed=3)

    data = ParaQNNT1(qubit=0).run(backend).block_for_results()

    row = data.analysis_results("T1", dataframe=True).iloc[0]
    truth = backend.true_history(0, np.linspace(0, backend.clock.now, 1000))["T1"]
    assert row.findings.startswith("moved: T1 ranged from")
    assert row.value.n == pytest.approx(truth.mean(), abs=3 * row.value.s)
    course = data.figure(0).figure.axes[-1]
    assert (course.get_xlabel(), course.get_ylabel()) == ("clock (s)", "T1 (µs)")


@pytest.mark.parametrize("level", [2, 1])
def test_the_chunks_of_a_device_follow_each_other_on_the_clock(level):
    service = StandInService(seed=1)
    client, backend = service.client, service.backend("ibm_manila")
    moves = Disturbances(**FLICKER)
    client.chunks, client.surroundings = 2, Surroundings({0: moves})
    options = {"meas_level": level, "meas_return": "single"}

    (outcome,) = analyze(ParaQNNT1(qubit=0).run(backend, analysis=None, **options))

    stated, moments = backend.target.qubit_properties[0].t1, START.timestamp() + outcome.scan.along
    truth = 1 / client.clock.relaxation_rate(0, stated, moves, moments)
    assert "moved" in findings(outcome)
    assert (moments.size, np.ptp(truth)) == (64, pytest.approx(stated - 45e-6))
    assert np.median(np.abs(outcome.scan.estimates["T1"].value / truth - 1)) < 0.08


def test_a_change_that_no_scan_can_follow_is_still_reported():
    experiment = ParaQNNRabi(qubit=0, gate_counts=np.arange(0, 6000, 149))
    rng = np.random.default_rng(0)
    run = load_run(experiment.run(backend_from_profile(seed=1), analysis=None))
    for record in run.records:
        # The second half of the job reads at random.
        ones = record["blocks"][0][:16] + rng.binomial(32, 0.5, 16).tolist()
        record.update(blocks=[ones], counts={"0": 1024 - sum(ones), "1": sum(ones)})

    (outcome,) = analyze(run)

    assert "unsteady" in findings(outcome)
    assert outcome.scan is None
    assert outcome.notes[0].startswith("No history:")
