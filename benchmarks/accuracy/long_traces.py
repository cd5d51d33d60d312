"""The ParaQNN authors' three sets, from their measured values alone."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from qiskit_paraqnn import reconstruct


def tables(folder: Path) -> dict[str, pd.DataFrame]:
    rows = {}
    for name in ("rabi", "lindblad", "mixed"):
        data = np.load(folder / f"{name}.npz")
        times, row = data["time_us"] * 1e-6, {}
        last = np.arange(times.size) >= 0.8 * times.size
        for split, held_out in (("random split", data["is_test"]), ("last 20%", last)):
            result = reconstruct(times[~held_out], data["measured"][~held_out])
            ideal, (lower, upper) = data["ideal"][held_out], result.band(times[held_out])
            row[f"MSE, {split}"] = f"{np.mean((result.predict(times[held_out]) - ideal) ** 2):.1e}"
            row[f"in 2σ band, {split}"] = f"{np.mean((lower <= ideal) & (ideal <= upper)):.0%}"
            if held_out is not last:
                switches = ", ".join(f"{time * 1e6:.3f}" for time in result.switch_times)
        rows[name] = row | {"switches (µs)": switches or "none"}
    table = pd.DataFrame(rows).T.rename_axis("set")
    errors = table.filter(like="MSE")
    return {"long traces, errors": errors, "long traces": table.drop(columns=errors.columns)}
