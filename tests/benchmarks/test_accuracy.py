import numpy as np
import pandas as pd
import pytest

from benchmarks.accuracy import peers, synthetic
from benchmarks.accuracy.families import draw
from benchmarks.report import publish


@pytest.mark.parametrize("family", ["clean decay", "clean fringes"])
def test_on_clean_traces_the_textbook_peer_is_as_good_as_the_oracle(family):
    for case in (draw(family, seed) for seed in range(4)):
        times = case.trace.times
        curve = peers.textbook(times, case.trace.values, fringes="fringes" in family)(times)
        assert np.sqrt(np.mean((curve - peers.oracle(case)) ** 2)) < 0.003


def test_every_method_and_ablation_is_scored():
    row = synthetic.score("outliers", [2000], 51, 1000, in_full=True).iloc[0]
    assert (
        row["mse ours"]
        < min(row[f"mse {name}"] for name in ("textbook", "process", "no noise parts")) / 3
    )
    assert row["error ours"] < 0.1


def test_a_table_replaces_the_one_in_the_page(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("Before\n\n<!-- speed -->\n\n| old |\n|---|\n\nAfter\n")
    publish({"speed": pd.DataFrame({"ratio": [2.345]}, index=["T1"])}, page)
    before, _, table, after = page.read_text().split("\n\n")
    assert (before, after) == ("Before", "After\n")
    assert "2.35" in table
    assert "old" not in table
