"""Errors of the finished trainings, and the tables made of them."""

from dataclasses import dataclass

import numpy as np

from .data import DataSet
from .protocol import COLUMNS, MODELS, PAPER_ERRORS, PAPER_MODELS, REGIMES, Effort
from .store import Store


@dataclass(frozen=True)
class Cell:
    """One model in one column: the mean squared error to the clean signal for each seed."""

    errors: tuple[float, ...]
    cpu_seconds: float

    @property
    def error(self) -> float:
        return float(np.mean(self.errors))

    @property
    def label(self) -> str:
        return scientific(self.error)


Cells = dict[tuple[str, str], Cell]
"""The finished cells of one regime, by model and column."""


def score(data: DataSet, effort: Effort, store: Store) -> Cells:
    """Score every cell whose trainings are all done."""
    cells = {}
    for model in MODELS:
        for column, rules in COLUMNS.items():
            done = [store.load(run, data) for run in effort.runs(data.regime, column, model)]
            if all(done):
                scored = data.held_out(rules.scored)
                cells[model, column] = Cell(
                    tuple(np.mean((each["prediction"] - data.ideal)[scored] ** 2) for each in done),
                    np.mean([each["cpu_seconds"] for each in done]),
                )
    return cells


def describe_training(regime: str, column: str, effort: Effort) -> str:
    """State a column's seeds and epochs."""
    seeds = effort.seeds(regime, column)
    span = f"seeds {seeds[0]} to {seeds[-1]}" if len(seeds) > 1 else f"seed {seeds[0]}"
    return f"{span}, {effort.epochs(regime, column):,} epochs"


def describe_data(data: DataSet, source: str, effort: Effort) -> str:
    """State the data, and what the PINNs and the GAN saw in each step."""
    batch = f"{effort.sample:,} points" if effort.sample else "all points"
    return f"{source}, {data.time_us.size:,} points; PINNs and GAN step on {batch} an epoch"


def error_table(regime: str, cells: Cells, effort: Effort) -> str:
    """Return one regime's errors beside the published ones, as Markdown."""
    rows = [
        [
            name,
            scientific(PAPER_ERRORS[regime][model]) if model in PAPER_MODELS else "",
            *(_format(cells.get((model, column))) for column in COLUMNS),
            f"{cells[model, 'a'].cpu_seconds:.1f}" if (model, "a") in cells else "",
        ]
        for model, name in MODELS.items()
    ]
    training = ["Training", "", *(describe_training(regime, each, effort) for each in COLUMNS), ""]
    return markdown([REGIMES[regime], "Paper", *COLUMNS, "CPU s a run in a"], [*rows, training])


def lead_table(scores: dict[str, Cells]) -> str:
    """Return how far the default is ahead of the best of the paper's models, as Markdown."""
    rows = [
        [REGIMES[regime], *(_lead(cells, column) for column in "cd")]
        for regime, cells in scores.items()
    ]
    return markdown(["Best of the paper's six models ÷ default", "c", "d"], rows)


def scientific(value: float) -> str:
    """Write 0.00019 as 1.9e-4."""
    return f"{value:.1e}".replace("e-0", "e-") if np.isfinite(value) else "failed"


def markdown(header: list[str], rows: list[list[str]]) -> str:
    """Lay out a table."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _format(cell: Cell | None) -> str:
    if cell is None:
        return "not run"
    by_seed = [scientific(error) for error in cell.errors]
    return cell.label + (f" ({', '.join(by_seed)})" if len(set(by_seed)) > 1 else "")


def _lead(cells: Cells, column: str) -> str:
    if any((model, column) not in cells for model in (*PAPER_MODELS, "default")):
        return "not run"
    best = min(PAPER_MODELS, key=lambda model: cells[model, column].error)
    ratio = cells[best, column].error / cells["default", column].error
    # Some recorded errors have two digits, so their ratios have no more.
    rounded = f"{float(f'{ratio:.2g}'):,.0f}" if ratio >= 9.95 else f"{ratio:#.2g}"
    return f"{rounded} ({MODELS[best]})"
