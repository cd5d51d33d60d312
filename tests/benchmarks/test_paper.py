from dataclasses import replace

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from benchmarks.paper import epoch_speed
from benchmarks.paper.__main__ import main
from benchmarks.paper.data import load_data
from benchmarks.paper.models import train_and_predict
from benchmarks.paper.protocol import EFFORTS, MODELS, PAPER_ERRORS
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
