"""Work that is spread over a Dask cluster gives the very answers of one process."""

import json
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from qiskit_ibm_runtime.fake_provider import FakeManilaV2

from qiskit_paraqnn import (
    InputError,
    ParaQNNCPMG,
    ParaQNNT1,
    ParaQNNZZ,
    Trace,
    analyze,
    backend_from_profile,
    characterize,
    reconstruct_scan,
)

distributed = pytest.importorskip("dask.distributed")

CALIBRATIONS = Path(__file__).parents[2] / "calibrations"
DELAYS, CLOCK = np.linspace(0, 400e-6, 21), 60.0 * np.arange(12)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 2}
    with (
        distributed.LocalCluster(n_workers=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@contextmanager
def running(client, *functions):
    """Yield an executor, and check afterwards that the workers ran these functions."""
    with distributed.get_task_stream(client) as stream:
        yield client.get_executor()
    assert {each["key"].partition("-")[0].strip("_") for each in stream.data} >= set(functions)


def night(qubits):
    t1 = np.repeat([120e-6, 45e-6], 6)[:, None]
    chances = np.tile(0.03 + 0.92 * np.exp(-DELAYS / t1), (qubits, 1, 1))
    values = np.random.default_rng(0).binomial(400, chances) / 400
    return xr.DataArray(values, {"qubit": range(qubits), "elapsed_s": CLOCK, "delay_s": DELAYS})


def measured(experiment, profile):
    backend = backend_from_profile(CALIBRATIONS / f"{profile}.json", seed=1)
    return experiment.run(backend, analysis=None).block_for_results()


def documents(results):
    return json.dumps([each.to_dict() for each in results])


def test_the_scans_of_a_table(client):
    with running(client, "fitted") as executor:
        spread = analyze(night(3), "t1", shots=400, executor=executor)

    assert documents(spread) == documents(analyze(night(3), "t1", shots=400))
    assert [each.scan.jumps for each in spread[::12]] == [(330.0,)] * 3


def test_scans_that_are_mapped_by_the_user(client):
    nights = [[Trace(DELAYS, each, 400, "t1") for each in qubit] for qubit in night(2).values]

    spread = client.get_executor().map(reconstruct_scan, nights, [CLOCK] * 2)

    assert documents(spread) == documents(reconstruct_scan(each, CLOCK) for each in nights)


def test_a_history_a_spectrum_and_a_zz_shift(client):
    jobs = [
        measured(ParaQNNT1(qubit=0), "flickering"),
        measured(ParaQNNCPMG(qubit=0, pulses=[1, 4, 16]), "coloured_noise"),
        measured(ParaQNNZZ((0, 1)), "coupled_pair"),
    ]

    with running(client, "scan_or_cause", "result_or_cause") as executor:
        spread = analyze(jobs, executor=executor)

    assert documents(spread) == documents(analyze(jobs))
    assert spread[0].notable_history
    assert spread[1].spectrum
    assert any(each.coupling for each in spread)


@pytest.mark.parametrize("goal", [{}, {"relative_error": 0.1}], ids=["at once", "in rounds"])
def test_a_whole_device(client, goal):
    with running(client, "reconstruct_group", *([] if goal else ["standard_fit"])) as executor:
        spread, alone = (
            characterize(FakeManilaV2(), [0, 1], seed_simulator=1, executor=each, **goal)
            for each in (executor, None)
        )

    assert spread.to_dataframe().equals(alone.to_dataframe())
    assert sorted(spread.ranking) == [0, 1]


def test_a_client_is_told_from_its_executor(client):
    with pytest.raises(InputError, match=r"get_executor\(\)`: got Client"):
        analyze(night(1), "t1", executor=client)
