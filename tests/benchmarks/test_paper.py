import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from benchmarks.paper import __main__ as command
from benchmarks.paper import epoch_speed
from benchmarks.paper.__main__ import DOCS, RECORD, main
from benchmarks.paper.data import load_data
from benchmarks.paper.models import train_and_predict
from benchmarks.paper.protocol import EFFORTS, MODELS, PAPER_ERRORS, REGIMES
from benchmarks.paper.record import read_record, write_record
from benchmarks.paper.scores import Cell, error_table, lead_table
from benchmarks.paper.store import Store
from qiskit_paraqnn.published import PublishedNetwork, PublishedSettings

SMOKE = EFFORTS["smoke"]


def test_smoke_run_fills_every_cell_draws_its_figures_and_resumes(tmp_path):
    arguments = ["--smoke", "--regime", "lindblad", "--out", str(tmp_path)]
    first = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert all(f"| {name} |" in first.stdout for name in MODELS.values())
    assert "not run" not in first.stdout
    assert len(list(tmp_path.glob("figures/*.png"))) == 2

    next(tmp_path.glob("*/gan_measured_tail*")).unlink()
    second = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert second.stderr.count("CPU s") == 1
    assert second.stdout == first.stdout


@pytest.mark.parametrize("model", MODELS)
def test_no_model_sees_the_clean_signal_or_the_scored_points_in_column_d(model):
    data = load_data("rabi", None).thinned(SMOKE.stride)
    hidden = np.where(data.held_out("tail"), np.nan, data.measured)
    blinded = replace(data, measured=hidden, ideal=np.nan * data.ideal)
    (run,) = SMOKE.runs("rabi", "d", model)
    assert np.isfinite(train_and_predict(run, blinded)["prediction"]).all()


@pytest.mark.parametrize("model", ["forest", "xgboost"])
def test_trees_give_the_published_error_on_the_authors_data(model, shared_data):
    data = load_data("rabi", shared_data / "paper")
    prediction = train_and_predict(SMOKE.runs("rabi", "a", model)[0], data)["prediction"]
    error = np.mean((prediction - data.ideal)[data.held_out("tail")] ** 2)
    assert error == pytest.approx(PAPER_ERRORS["rabi"][model], rel=0.05)


@pytest.mark.parametrize("column", "bc")
def test_published_network_validates_on_no_scored_point_outside_column_a(column):
    data = load_data("rabi", None).thinned(SMOKE.stride)
    (run,) = SMOKE.runs("rabi", column, "published")
    assert train_and_predict(run, data)["validation_loss"].size == 0


def test_page_shows_the_recorded_scores(shared_data):
    scores = read_record(RECORD, [load_data(regime, shared_data / "paper") for regime in REGIMES])
    page = (DOCS / "paper.md").read_text(encoding="utf-8")
    assert lead_table(scores) in page
    for regime, cells in scores.items():
        assert error_table(regime, cells, EFFORTS["full"]) in page


def test_docs_renews_the_chosen_cells_and_no_others(tmp_path, monkeypatch):
    for regime in REGIMES:
        data = load_data("rabi", None).thinned(SMOKE.stride)
        np.savez(tmp_path / f"{regime}.npz", **vars(data))
    sets = [load_data(regime, tmp_path) for regime in REGIMES]
    old = Cell((0.5,), 1.0)
    record = tmp_path / "record.csv"
    cells = {("xgboost", "a"): old, ("forest", "a"): old}
    write_record(record, sets, dict.fromkeys(REGIMES, cells))
    shutil.copy(DOCS / "paper.md", tmp_path)
    monkeypatch.setattr(command, "DOCS", tmp_path)
    monkeypatch.setattr(command, "RECORD", record)
    Store(tmp_path).train(EFFORTS["full"].runs("mixed", "a", "forest")[0], sets[2])

    arguments = ["--data", str(tmp_path), "--out", str(tmp_path), "--redo", "--docs"]
    arguments += ["--model", "xgboost", "--regime", "mixed", "--column", "a"]
    CliRunner().invoke(main, arguments, catch_exceptions=False)
    scores = read_record(record, sets)
    renewed = scores["mixed"]["xgboost", "a"]
    assert renewed.error < old.error
    assert scores["mixed"]["forest", "a"] == old
    assert scores["rabi"] == cells
    page = (tmp_path / "paper.md").read_text(encoding="utf-8")
    assert f"| XGBoost | 4.4e-3 | {renewed.label} |" in page
    assert "| Random forest | 4.4e-3 | 5.0e-1 |" in page

    np.savez(tmp_path / "rabi.npz", **vars(sets[0].thinned(2)))
    assert "rabi.npz is not the data" in CliRunner().invoke(main, arguments).stderr


def test_folder_without_the_authors_files_is_refused(tmp_path):
    result = CliRunner().invoke(main, ["--data", str(tmp_path)])
    assert result.exit_code == 2
    assert "rabi.npz" in result.stderr


def test_plain_layer_of_the_speed_comparison_is_the_same_function():
    network = PublishedNetwork(PublishedSettings(depth=1))
    plain, layer = epoch_speed.PlainLayer(1, 1, alpha=6), network.layers[0]
    time = torch.linspace(0, 8, 5)
    with torch.no_grad():
        layer.weight.copy_(torch.tensor([[plain.tt.weight, plain.ft.weight], [0, 0]]))
        layer.bias.copy_(torch.tensor([[plain.tt.bias, plain.ff.bias]]))
    expected = torch.hstack(plain((time[:, None], torch.zeros(5, 1))))
    torch.testing.assert_close(torch.stack(network(time), dim=1), expected)
