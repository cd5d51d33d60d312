"""The command against a script that does the stock analysis, each in a new interpreter."""

from __future__ import annotations

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from .timing import PARAQNN, in_new_python, seconds

ROUNDS = 5
SHOTS = 1000
STOCK_SCRIPT = str(Path(__file__).with_name("stock_script.py"))
ROUTES = {
    "analyze t1.csv --kind t1 --json --no-curve-fit": ["t1.csv"],
    "analyze t1.csv --kind t1": ["t1.csv", "stock.png"],
}


def table() -> pd.DataFrame:
    delays, rows = np.linspace(0, 400, 101), {}
    ones = np.random.default_rng(0).binomial(SHOTS, 0.02 + 0.95 * np.exp(-delays / 100))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        points = pd.DataFrame({"delay_us": delays, "counts": ones, "shots": SHOTS})
        points.to_csv(folder / "t1.csv", index=False)
        for line, arguments in ROUTES.items():
            theirs, ours = seconds(
                in_new_python(folder, STOCK_SCRIPT, *arguments),
                in_new_python(folder, *PARAQNN, *line.split()),
                rounds=ROUNDS,
            )
            rows[f"`paraqnn {line}`"] = {
                "stock script (s)": theirs,
                "ours (s)": ours,
                "stock / ours": theirs / ours,
            }
    return pd.DataFrame(rows).T.rename_axis("command")
