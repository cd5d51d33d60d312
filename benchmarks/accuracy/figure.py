"""One trace from each of six families, with ParaQNN beside the textbook fit."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from qiskit_paraqnn import reconstruct_many

from .. import stock
from . import peers
from .families import draw

_PANELS = {
    "clean decay": 0,
    "two rates": 0,
    "outliers": 0,
    "telegraph": 0,
    "beating": 1,
    "Gaussian": 1,
}


def save_figure(path: Path, seed: int) -> None:
    cases = [draw(family, seed + odd) for family, odd in _PANELS.items()]
    results = reconstruct_many(case.trace for case in cases)
    figure = Figure(figsize=(12, 6.2), layout="constrained")
    for axes, family, case, result in zip(
        figure.subplots(2, 3).flat, _PANELS, cases, results, strict=True
    ):
        times, values = case.trace.times, case.trace.values
        dense = np.linspace(0, times[-1], 600)
        textbook = peers.textbook(times, values, fringes=case.trace.kind == "ramsey")
        axes.plot(times * 1e6, values, ".", color="0.55", markersize=4, label="measured")
        axes.plot(dense * 1e6, textbook(dense), "--", color="#d95f02", label="textbook fit")
        axes.plot(dense * 1e6, result.predict(dense), color="#1f5fa8", label="ParaQNN, ±2σ")
        axes.fill_between(
            dense * 1e6, *result.band(dense), color="#1f5fa8", alpha=0.25, linewidth=0
        )
        readings = {"ParaQNN": result.estimates[case.name], "stock": stock.decay_time(case.trace)}
        errors = [
            f"{name} {each.value / case.decay_time - 1:+z.0%} ± {each.stderr / case.decay_time:.0%}"
            for name, each in readings.items()
        ]
        axes.set(xlabel="delay (µs)", ylabel="P(1)")
        axes.set_title(
            f"{family}\n{case.name.replace('star', '*')} error: {', '.join(errors)}", fontsize=10
        )
    figure.axes[0].legend(frameon=False)
    figure.savefig(path, dpi=100)
