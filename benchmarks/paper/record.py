"""The scores behind docs/paper.md, one line a cell, so that a model can be renewed by itself.

The trainings are too large to commit, and all of them together take more than an hour.
"""

import csv
from pathlib import Path

from .data import DataSet
from .scores import Cell, Cells

_FIELDS = ("regime", "data", "model", "column", "errors", "cpu_seconds")


def read_record(path: Path, sets: list[DataSet]) -> dict[str, Cells]:
    """Return each regime's recorded cells. Raise `ValueError` if they are of other data."""
    fingerprints = {data.regime: data.fingerprint for data in sets}
    scores: dict[str, Cells] = {regime: {} for regime in fingerprints}
    for row in csv.DictReader(path.read_text(encoding="utf-8").splitlines()):
        if row["data"] != fingerprints[row["regime"]]:
            raise ValueError(f"{row['regime']}.npz is not the data that {path.name} was scored on.")
        scores[row["regime"]][row["model"], row["column"]] = Cell(
            tuple(float(error) for error in row["errors"].split()),
            float(row["cpu_seconds"] or "nan"),
        )
    return scores


def write_record(path: Path, sets: list[DataSet], scores: dict[str, Cells]) -> None:
    """Replace the record by these cells."""
    rows = [
        (
            data.regime,
            data.fingerprint,
            model,
            column,
            " ".join(f"{error:.4g}" for error in cell.errors),
            f"{cell.cpu_seconds:.1f}" if column == "a" else "",
        )
        for data in sets
        for (model, column), cell in scores[data.regime].items()
    ]
    path.write_text("".join(",".join(row) + "\n" for row in [_FIELDS, *rows]), encoding="utf-8")
