import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from qiskit_ibm_runtime.fake_provider import FakeFez, FakeSherbrooke

from qiskit_paraqnn import Estimate, reconstruct
from qiskit_paraqnn.plotting import plot_device_map, plot_reconstruction
from qiskit_paraqnn.plotting.device_map import lay_out


def lines(axes):
    return {line.get_label(): line.get_xydata().T for line in axes.lines}


def png(figure):
    image = io.BytesIO()
    figure.savefig(image, format="png")
    return image.getvalue()


def test_the_figure_shows_each_channel_in_the_unit_of_its_axis(known_result):
    times = np.r_[np.linspace(0, 3e-4, 14), 3e-4, 1e-4]
    result = known_result(times, 0, 1e-4, polarity=[1] * 14 + [0, -1])
    grid = np.linspace(0, 3e-4, 100)

    figure = plot_reconstruction(result, standard_fit=(grid, np.full(100, 0.6)), title="$x^$")

    main, lower = figure.axes
    drawn = lines(main)
    assert lower.get_xlabel() == "Time (µs)"
    np.testing.assert_allclose(drawn["data"], [times[:14] * 1e6, result.trace.values[:14]])
    microseconds, level = drawn["coherent trajectory"]
    np.testing.assert_allclose(level, 0.5 + 0.45 * np.exp(-microseconds / 100))
    np.testing.assert_allclose(
        lines(lower)["data"][1], (result.trace.values - result.coherent)[:14]
    )
    assert {text.get_text() for text in main.get_legend().texts} == {
        "data", "end-level reference", "mirrored reference", "coherent trajectory", "2σ band",
        "standard fit", "noise channel, 1σ",
    }  # fmt: skip
    assert "100.0 ± 3.1 µs" in figure.texts[1].get_text().replace("\xa0", " ")
    assert png(figure)


@pytest.mark.parametrize("periods", [1000, 20_000])
def test_a_fast_oscillation_is_drawn_as_its_envelope_and_a_close_up(known_result, periods):
    result = known_result(np.linspace(0, 1e-4, 61), periods / 1e-4, 5e-5)

    main, _, close_up = plot_reconstruction(result).axes

    microseconds, top = lines(main)["coherent envelope"]
    np.testing.assert_allclose(top, 0.5 + 0.45 * np.exp(-microseconds / 50), atol=0.01)
    level = lines(close_up)["coherent trajectory"][1]
    assert np.count_nonzero(np.diff(level > 0.5)) == pytest.approx(12, abs=1)


def test_fifty_thousand_points_make_a_small_vector_file(known_result):
    svg = io.BytesIO()
    plot_reconstruction(known_result(np.linspace(0, 1e-5, 50_000), 1e6, 4e-6)).savefig(
        svg, format="svg"
    )
    assert svg.tell() < 1e6


def test_a_dead_qubit_is_drawn_with_its_reason():
    figure = plot_reconstruction(reconstruct(np.arange(14) * 1e-5, np.zeros(14), 100, "t1"))
    assert any(text.get_text().startswith("Bad:") for text in figure.texts)
    assert png(figure)


def test_a_wild_standard_fit_does_not_flatten_the_data(known_result):
    result, grid = known_result(np.linspace(0, 1e-4, 14), 0, 3e-5), np.linspace(0, 1e-4, 100)
    main = plot_reconstruction(result, standard_fit=(grid, 1e6 * grid)).axes[0]
    assert main.get_ylim()[1] < 1.2


def test_threads_draw_the_same_figure(known_result):
    result = known_result(np.linspace(0, 1e-4, 51), 5e4, 3e-5)
    with ThreadPoolExecutor(3) as pool:
        images = set(pool.map(lambda each: png(plot_reconstruction(each)), [result] * 3))
    assert len(images) == 1


def test_a_notebook_can_show_the_figures_without_pyplot(known_result):
    result = known_result(np.linspace(0, 1e-4, 51), 5e4, 3e-5)
    for figure in plot_reconstruction(result), plot_device_map({"T1": {0: None}}):
        assert figure._repr_png_() == png(figure)


@pytest.mark.parametrize("fake", [FakeFez, FakeSherbrooke])
def test_a_heavy_hex_chip_has_each_neighbour_one_step_away(fake):
    pairs = [tuple(pair) for pair in fake().configuration().coupling_map]
    positions = lay_out({qubit for pair in pairs for qubit in pair}, pairs)
    assert len(set(positions.values())) == len(positions)
    assert {np.abs(np.subtract(positions[a], positions[b])).sum() for a, b in pairs} == {1}


def test_a_bad_estimate_takes_no_part_in_the_colour_scale():
    good = Estimate(1e-4, 1e-6, "s")
    t1 = {
        0: good,
        1: replace(good, value=2e-4),
        2: replace(good, value=1, reasons=("dead",)),
        3: None,
    }
    _, bar = plot_device_map({"T1": t1}).axes
    assert bar.get_xlim() == pytest.approx((100, 200))
    assert bar.get_xlabel() == "T1 (µs)"


def test_limits_and_qubits_to_avoid_have_marks_of_their_own():
    bounded = Estimate(np.nan, np.nan, "s", ("bounded",))
    t1 = {
        0: Estimate(1e-4, 1e-6, "s"),
        1: replace(bounded, lower_limit=9e-4),
        2: replace(bounded, upper_limit=5e-6),
    }

    figure = plot_device_map({"T1": t1}, avoid=[2])

    marks, rings = figure.axes[0].collections[1:]
    tips = [path.vertices[0, 1] - path.vertices[1, 1] for path in marks.get_paths()[1:]]
    labels = [each.get_text() for each in figure.legends[0].get_texts()]
    assert labels == ["lower limit", "upper limit", "avoid"]
    assert tips[0] < 0 < tips[1], "The y axis points down."
    assert len(rings.get_paths()) == 1
    assert figure.axes[1].get_xlim() == pytest.approx((95, 105))
