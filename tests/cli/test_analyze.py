import gzip
import json
import subprocess
import sys

import numpy as np
import pytest

from qiskit_paraqnn import InputError, Run, analyze, save_run
from qiskit_paraqnn.cli.options import parse_qubits, parse_times
from qiskit_paraqnn.simulation import simulate


def test_a_table_is_shown_beside_the_standard_fit_and_drawn(paraqnn, t1_table, tmp_path):
    t1_table("[red]q0.csv", 80)
    (tmp_path / "paraqnn-red-q0.png").write_text("an earlier figure")

    result = paraqnn("analyze [red]q0.csv --kind T1 --shots 2000")

    assert "[red]q0.csv: t1, 31 points" in result.stdout
    (row,) = [line.split() for line in result.stdout.splitlines() if line.startswith("T1 ")]
    assert [float(row[1]), float(row[6])] == pytest.approx([80, 80], rel=0.05)
    assert (tmp_path / "paraqnn-red-q0.png").read_text() == "an earlier figure"
    assert (tmp_path / "paraqnn-red-q0-2.png").read_bytes().startswith(b"\x89PNG")


def test_json_for_one_trace_is_one_object_and_writes_no_file(paraqnn, t1_table, tmp_path):
    t1_table("q0.csv", 80)
    document = json.loads(paraqnn("analyze q0.csv --kind t1 --shots 2000 --json").stdout)
    assert document["quality"] == "good"
    for estimate in (document["estimates"]["T1"], document["curve_fit"]["T1"]):
        assert abs(estimate["value"] - 80e-6) < 3 * estimate["stderr"] < 8e-6
    assert [each.name for each in tmp_path.iterdir()] == ["q0.csv"]


def test_a_folder_goes_on_past_a_bad_file_and_ignores_its_own_exports(paraqnn, t1_table, tmp_path):
    t1_table("data/a.csv", 50)
    (tmp_path / "data" / "b.json").write_text('{"__type__": "Primi')
    t1_table("data/c.csv", 200)

    for _ in range(2):
        result = paraqnn("analyze data --kind t1 --shots 2000 --json --csv -o data", status=1)
        first, broken, last = json.loads(result.stdout)

    values = [each["estimates"]["T1"]["value"] for each in (first, last)]
    assert values == pytest.approx([50e-6, 200e-6], rel=0.05)
    assert "not valid JSON" in broken["error"]
    assert "1 of 3 failed" in result.stderr
    assert len((tmp_path / "data" / "paraqnn-estimates.csv").read_text().splitlines()) == 4


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("analyze", 2, "Give a file"),
        ("analyze missing.csv", 1, "missing.csv: The file cannot be read"),
        ("analyze . --kind t3", 2, "drive-decay-probe"),
        ("analyze .", 1, "no data file"),
        ("run t1 --backend fake_fezz", 1, "fake_fez"),
        ("run t1 --qubit 7", 1, "7"),
        ("run t1 --qubits 3-1", 1, "0,3,10-20"),
        ("run t1 --calibration missing.json", 1, "missing.json"),
        ("simulate rabi --points 2", 1, "6"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_no_file(paraqnn, tmp_path, arguments, status, cause):
    result = paraqnn(arguments, status)
    assert result.stderr.count("Error") == 1
    assert cause in result.stderr
    assert not result.stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["trace.csv", "trace.npz"])
def test_a_simulated_trace_reads_back_without_its_clean_signal(paraqnn, name):
    paraqnn(f"simulate rabi --points 400 --seed 3 -o {name}")
    paraqnn(f"simulate rabi -o {name}", status=1)

    result = paraqnn(f"analyze {name} --kind rabi --no-curve-fit --json --csv")

    estimate = json.loads(result.stdout)["estimates"]["rabi_frequency"]
    assert estimate["value"] == pytest.approx(1.25e6, rel=0.01)
    read = np.genfromtxt("paraqnn-trace-trajectory.csv", delimiter=",", names=True)
    np.testing.assert_array_equal(read["value"], simulate("rabi", n_points=400, seed=3).measured)


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("0,10,20us", None),
        ("0 10 20", "us"),
        ("0, 10 µs, 20000ns", None),
        ("[0, 1e-5, 2e-5]", None),
        ("0:20us:3", None),
    ],
)
def test_times_can_be_written_in_several_ways(text, unit):
    np.testing.assert_allclose(parse_times(text, "--times", unit), [0, 10e-6, 20e-6])


@pytest.mark.parametrize("text", ["0,10,20", "0,5,10us,20ns", "0:1us:many", "nan", ""])
def test_unclear_times_are_refused(text):
    with pytest.raises(InputError, match="--times"):
        parse_times(text, "--times")


def test_qubit_lists_take_ranges():
    assert parse_qubits("5,0-2,1") == [5, 0, 1, 2]


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", {"torch", "qiskit", "matplotlib", "scipy"}),
        (
            "analyze q0.csv --json --no-curve-fit",
            {"torch", "qiskit", "matplotlib", "xarray", "dask", "h5py", "pydantic"}
            | {"scipy.optimize", "scipy.signal", "scipy.spatial", "scipy.stats"},
        ),
    ],
)
def test_a_command_loads_only_what_it_needs(t1_table, tmp_path, arguments, unwanted):
    t1_table("q0.csv", 80)
    command = [sys.executable, "-X", "importtime", "-m", "qiskit_paraqnn.cli", *arguments.split()]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    modules = [line.rpartition("|")[2].strip().split(".") for line in log.splitlines()]
    loaded = {".".join(each[:depth]) for each in modules for depth in (1, 2)}
    assert "click" in loaded
    assert not loaded & unwanted


@pytest.mark.parametrize(("qubit", "published"), [(2, 223.5e-6), (45, 225.7e-6)])
def test_real_beating_gives_the_published_t2star(paraqnn, shared_data, qubit, published):
    path = shared_data / "real" / f"ibm_cusco__q{qubit}_ramsey_X.csv"
    document = json.loads(paraqnn(f"analyze '{path}' --kind ramsey --json").stdout)
    found = document["estimates"]["T2star"]
    assert abs(found["value"] - published) < 2 * found["stderr"] < 0.6 * published
    assert "beating" in [finding["name"] for finding in document["findings"]]


def test_an_echo_longer_than_twice_t1_is_flagged_and_a_failed_trace_is_named(paraqnn, tmp_path):
    rng = np.random.default_rng(5)

    def sweep(kind, qubit, decay, points=31):
        times = np.linspace(0, 4 * decay, points)
        ones = rng.binomial(2000, 0.5 + 0.45 * np.exp(-times / decay))
        own = {"kind": kind, "qubit": qubit}
        return [
            {"counts": {"0": 2000 - n, "1": n}, "metadata": {"xval": time, "paraqnn": own}}
            for time, n in zip(times, ones, strict=True)
        ]

    records = [*sweep("t1", 0, 5e-5), *sweep("hahn", 0, 2e-4), *sweep("t1", 1, 5e-5, points=3)]
    save_run(Run(records), tmp_path / "run.json")

    result = paraqnn("analyze run.json --no-curve-fit --no-figures", status=1)

    assert "T2 > 2 T1" in result.stdout
    assert "(qubit 1, t1): Too few distinct times" in result.stderr
    documents = json.loads(paraqnn("analyze run.json --no-curve-fit --json", status=1).stdout)
    assert [len(each["flags"]) for each in documents] == [1, 1, 0]


def test_options_for_jobs_are_not_dropped_unseen_on_a_table(paraqnn, t1_table):
    t1_table("q0.csv", 50)

    result = paraqnn("analyze q0.csv --times 0:300us:31 --bit 1 --no-figures --no-curve-fit")

    assert "Ignored --times" in result.stdout
    assert "Ignored --bit" in result.stdout


def test_a_compressed_table_is_named_as_that(paraqnn, tmp_path):
    (tmp_path / "t1.csv.gz").write_bytes(gzip.compress(b"delay_us,p1\n0,1\n"))

    assert "unpack it" in paraqnn("analyze t1.csv.gz", status=1).stderr


def test_advice_names_flags_here_and_keywords_in_python(paraqnn, tmp_path):
    (tmp_path / "bare.csv").write_text("delay,p1\n" + "".join(f"{n},0.5\n" for n in range(9)))
    save_run(Run(job_ids=["abc", "def"]), tmp_path / "pending.json")

    result = paraqnn("analyze bare.csv pending.json --json", status=1)

    assert "give it with --time-unit" in result.stderr
    assert "--time-unit" in json.loads(result.stdout)[0]["error"]
    assert "with: paraqnn analyze --job abc,def" in result.stderr
    assert "give it with `time_unit=`" in analyze([tmp_path / "bare.csv"])[0].error


def test_require_good_has_an_exit_status_of_its_own(paraqnn, t1_table, tmp_path):
    t1_table("good.csv", 80)
    noise = np.random.default_rng(0).binomial(2000, 0.5, 31)
    (tmp_path / "dead.csv").write_text(
        "delay_us,counts\n" + "".join(f"{10 * n},{each}\n" for n, each in enumerate(noise))
    )
    options = "--kind t1 --shots 2000 --no-curve-fit --json --require good"

    paraqnn(f"analyze good.csv {options}")
    assert len(json.loads(paraqnn(f"analyze good.csv dead.csv {options}", status=3).stdout)) == 2
    paraqnn(f"analyze dead.csv absent.csv {options}", status=1)


def test_a_folder_that_cannot_be_made_is_named_for_several_qubits(paraqnn, tmp_path):
    rows = [f"{q},{t},{np.exp(-t / 50):.3f}\n" for q in (0, 1) for t in range(0, 200, 10)]
    (tmp_path / "two.csv").write_text("qubit,delay_us,p1\n" + "".join(rows))

    result = paraqnn("analyze two.csv --kind t1 --no-curve-fit -o two.csv/out", status=1)

    assert "Cannot write" in result.stderr
