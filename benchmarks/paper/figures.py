"""The paper's six figures: for each regime, four panels on the training and a chart of errors."""

import numpy as np
from matplotlib.figure import Figure

from .data import DataSet
from .models import Arrays
from .protocol import COLUMNS, MODELS, PAPER_ERRORS, PAPER_MODELS, REGIMES, Effort
from .scores import Cells, describe_data, describe_training

_COLOURS = {"published": "tab:orange", "default": "tab:blue"}


def draw_training(data: DataSet, source: str, trained: Arrays, seed: int) -> Figure:
    """Draw the data, and the published network's loss, alphas and reconstruction."""
    figure = Figure(figsize=(11, 6.5), layout="constrained")
    (raw, loss, alpha, fit) = figure.subplots(2, 2).ravel()
    epochs = 1 + np.arange(trained["loss"].size)
    figure.suptitle(
        f"{REGIMES[data.regime]}: the published ParaQNN, trained on the clean signal at a random "
        f"80% of the times\n{source}, {data.time_us.size:,} points; seed {seed}, "
        f"{epochs.size:,} epochs"
    )
    raw.plot(data.time_us, data.measured, ".", color="0.7", markersize=1, label="Measured")
    for axes, title in ((raw, "Data"), (fit, "Reconstruction")):
        axes.plot(data.time_us, data.ideal, color="black", linewidth=1, label="Clean signal")
        axes.set(title=title, xlabel="Time (µs)", ylabel="P(1)", ylim=(-0.08, 1.25))
    fit.plot(data.time_us, trained["prediction"], "--", color="tab:orange", label="Truth")
    fit.plot(data.time_us, trained["falsity"], color="tab:purple", label="Falsity")
    loss.semilogy(epochs, trained["validation_loss"], color="0.7", linewidth=1, label="Validation")
    loss.semilogy(epochs, trained["loss"], color="tab:orange", linewidth=1, label="Training")
    loss.set(title="Loss history", xlabel="Epoch", ylabel="Supervised loss")
    for layer, history in enumerate(trained["alpha"].T, start=1):
        alpha.plot(epochs, history, label=f"Layer {layer}")
    alpha.set(title="Alpha history", xlabel="Epoch", ylabel="α")
    for axes in (loss, alpha):
        axes.legend(frameon=False)
    for axes in (raw, fit):
        axes.legend(loc="upper right", ncols=3, frameon=False, markerscale=8)
    return figure


def draw_errors(data: DataSet, source: str, cells: Cells, effort: Effort) -> Figure:
    """Draw each model's error in each column, with the published errors marked in column a."""
    figure = Figure(figsize=(12, 4.6), layout="constrained")
    figure.suptitle(f"{REGIMES[data.regime]}: {describe_data(data, source, effort)}")
    figure.supxlabel("Mean squared error to the clean signal (shorter is better)", size="medium")
    panels = figure.subplots(1, len(COLUMNS), sharex=True, sharey=True)
    paper = PAPER_ERRORS[data.regime]
    known = [cell.error for cell in cells.values() if 0 < cell.error < np.inf] + [*paper.values()]
    # A fit of the right formula to clean values is exact, and would squeeze every other bar.
    left, right = max(min(known) / 10, 1e-9), 100 * max(known)
    for axes, (column, rules) in zip(panels, COLUMNS.items(), strict=True):
        for row, model in enumerate(MODELS):
            if cell := cells.get((model, column)):
                axes.barh(row, cell.error, color=_COLOURS.get(model, "0.7"))
            label = cell.label if cell else "not run"
            axes.text(right / 1.3, row, label, ha="right", va="center", size="small")
        training = describe_training(data.regime, column, effort)
        axes.set_title(f"{column}. {rules.title}\n{training}", size="medium")
    rows = [list(MODELS).index(model) for model in PAPER_MODELS]
    panels[0].plot(list(paper.values()), rows, "kd", markersize=5, label="In the paper")
    panels[0].set(xscale="log", xlim=(left, right), ylim=(len(MODELS) - 0.4, -0.6))
    panels[0].set_yticks(range(len(MODELS)), MODELS.values())
    figure.legend(loc="lower left", frameon=False)
    return figure
