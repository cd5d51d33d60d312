"""The same counts give the same estimates, whichever way they arrive."""

import json
import zipfile

import numpy as np
import pytest
from qiskit.primitives import PrimitiveResult
from qiskit.result import Result
from qiskit_experiments.framework import (
    BatchExperiment,
    ExperimentData,
    ExperimentEncoder,
    ParallelExperiment,
)
from qiskit_experiments.library import T1, T2Hahn, T2Ramsey
from qiskit_ibm_runtime import RuntimeEncoder

from qiskit_paraqnn import ParaQNNRabi, ParaQNNT1
from qiskit_paraqnn.analysis.pipeline import analyze
from qiskit_paraqnn.analysis.sources import load_run, save_run
from tests.ibm_stand_in import StandInService

DELAYS = np.linspace(0, 300e-6, 16)


def single(backend):
    return ParaQNNT1(qubit=2, backend=backend, num_points=21)


def gate_train(backend):
    return ParaQNNRabi(qubit=1, backend=backend, num_points=41)


def stock_composite(backend):
    pair = [T1([3], DELAYS, backend), T2Ramsey([0], DELAYS / 2, backend, osc_freq=2e4)]
    nested = [ParallelExperiment(pair, backend), T2Hahn([4], DELAYS, backend=backend)]
    return BatchExperiment(nested, backend)


def run_on_stand_in(build, **run_options):
    service = StandInService()
    experiment = build(service.backend("ibm_manila"))
    return service, experiment.run(analysis=None, **run_options).block_for_results()


def every_route(service, data, folder):
    """Return the job in each of its forms, written by Qiskit's own encoders."""
    (job_id,) = data.job_ids
    stored, job = service.client.jobs[job_id], service.job(job_id)
    plain = PrimitiveResult(list(job.result()))
    texts = {
        "executor": stored.result_json,
        "executor, keys sorted": json.dumps(json.loads(stored.result_json), sort_keys=True),
        "sampler": json.dumps(plain, cls=RuntimeEncoder),
        "experiment data": json.dumps(data, cls=ExperimentEncoder),
        "records": json.dumps(data.data(), cls=ExperimentEncoder),
        "to_dict": json.dumps(as_result(data).to_dict()),
    }
    routes = {name: folder / f"{name}.json" for name in [*texts, "saved run"]}
    for name, text in texts.items():
        routes[name].write_text(text)
    save_run(data, routes["saved run"])
    with zipfile.ZipFile(folder / "job.zip", "w") as archive:
        archive.writestr(f"job-{job_id}-result.json", stored.result_json)
    live = {
        "data": data,
        "job": job,
        "job id": job_id,
        "primitive": plain,
        "zip": folder / "job.zip",
    }
    return routes | live | {"result": as_result(data), "data()": data.data()}


def as_result(data):
    def circuit(record):
        if "counts" in record:
            outcome = {"counts": {hex(int(key, 2)): n for key, n in record["counts"].items()}}
            width = len(next(iter(record["counts"])))
        else:
            outcome, width = {"memory": record["memory"].tolist()}, record["memory"].shape[-2]
        header = {"memory_slots": width, "metadata": record["metadata"]}
        return {"shots": record["shots"], "success": True, "data": outcome, "header": header}

    about = dict.fromkeys(["backend_name", "backend_version", "job_id"], "x")
    return Result.from_dict({**about, "success": True, "results": list(map(circuit, data.data()))})


@pytest.mark.parametrize("build", [single, gate_train])
def test_our_experiments_give_the_same_estimates_through_every_route(build, tmp_path):
    service, data = run_on_stand_in(build)
    routes = every_route(service, data, tmp_path)
    analysis = data.experiment.analysis.run(data, plot=False, curve_fit=False).block_for_results()
    expected = analysis.analysis_results(dataframe=True).set_index("name").value

    outcomes = analyze(list(routes.values()), service=service)

    for route, outcome in zip(routes, outcomes, strict=True):
        assert outcome.qubit == data.experiment.physical_qubits[0], route
        assert outcome.estimates.keys() == set(expected.index), route
        for name, estimate in outcome.estimates.items():
            assert estimate.value == pytest.approx(expected[name].n, rel=1e-6), route
            assert estimate.stderr == pytest.approx(expected[name].s, rel=1e-4), route


def test_tables_and_arrays_give_the_same_estimates_as_the_job(tmp_path):
    _, data = run_on_stand_in(single)
    (original,) = analyze(data)
    trace = original.result.trace
    original.export_trajectory(tmp_path / "exported.csv")
    columns = {"counts": np.rint(trace.values * trace.shots), "polarity": trace.polarity}
    columns["acquired"] = trace.acquired
    np.savez(tmp_path / "arrays.npz", delay_us=trace.times * 1e6, shots=trace.shots, **columns)

    outcomes = analyze(tmp_path, kind="t1")

    t1 = original.estimates["T1"].value
    assert [each.estimates["T1"].value for each in outcomes] == pytest.approx([t1, t1], rel=1e-6)


def test_stock_composites_split_as_qiskit_splits_them(measurements, tmp_path):
    service, data = run_on_stand_in(stock_composite)
    analysis = data.experiment.analysis
    pair, echo = analysis._marginalized_component_data(data.data())
    expected = [*analysis._marginalized_component_data(pair), echo]

    for route, source in every_route(service, data, tmp_path).items():
        if route == "job id":
            continue
        found = measurements(source)
        for measurement, records in zip(found, expected, strict=True):
            ones = [record["counts"].get("1", 0) / record["shots"] for record in records]
            assert measurement.trace.values.tolist() == ones, route
            assert measurement.trace.times.tolist() == [r["metadata"]["xval"] for r in records]
        assert [each.qubit for each in found[:2]] == [3, 0], route
        if route in ("data", "experiment data", "saved run"):
            assert [each.kind for each in found] == ["t1", "ramsey", "hahn"]
            assert found[2].qubit == 4
    assert [each.qubit for each in measurements(data, kind="ramsey")] == [0]


@pytest.mark.parametrize("meas_return", ["single", "avg"])
def test_iq_data_gives_the_qubit_s_t1_through_every_route(meas_return, tmp_path):
    service, data = run_on_stand_in(single, meas_level=1, meas_return=meas_return, shots=400)
    routes = every_route(service, data, tmp_path)

    first, *others = (each.estimates["T1"] for each in analyze([*routes.values()], service=service))

    assert abs(first.value - data.backend.qubit_properties(2).t1) < 3 * first.stderr
    assert first.stderr < 0.2 * first.value
    assert [each.value for each in others] == pytest.approx([first.value] * len(others), rel=1e-6)


def test_jobs_that_return_out_of_order_keep_their_order_of_acquisition():
    experiment = ParaQNNT1(qubit=0, backend=StandInService().backend("ibm_manila"), num_points=30)
    experiment.set_experiment_options(max_circuits=10)
    data = experiment.run(analysis=None).block_for_results()
    in_order = analyze(data, curve_fit=False)[0].result.trace
    late_first = sorted(data.data(), key=lambda record: -data.job_ids.index(record["job_id"]))
    shuffled = ExperimentData(job_ids=data.job_ids)
    shuffled.add_data(late_first)

    assert analyze(shuffled, curve_fit=False)[0].result.trace.acquired == pytest.approx(
        in_order.acquired
    )


def test_jobs_in_parts_are_joined_and_a_failed_part_is_reported():
    service = StandInService()
    service.client.outcomes = ["Completed", "Failed", "Completed"]
    experiment = ParaQNNT1(qubit=0, backend=service.backend("ibm_manila"), num_points=30)
    experiment.set_experiment_options(max_circuits=10)
    data = experiment.run(analysis=None)

    by_id, by_data = analyze([",".join(data.job_ids), data], service=service)

    assert by_id.result.trace.times.size == 20
    assert by_id.estimates == by_data.estimates
    for outcome in (by_id, by_data):
        assert data.job_ids[1] in outcome.notes[0]
        assert "20 of 30" in outcome.notes[1]
    assert load_run(data).backend == "ibm_manila"
