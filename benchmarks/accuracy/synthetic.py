"""Every method on the synthetic families, and the tables that sum them up."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy.stats import gmean

from qiskit_paraqnn import Estimate, Reconstruction, reconstruct_many

from .. import stock
from . import peers
from .ablations import ABLATIONS
from .families import CLEAN, DISTURBED, FAMILIES, Case, draw, drive_decay_probe

GROUPS = {
    "**clean**": CLEAN,
    "**disturbed**": DISTURBED,
    "**disturbed and drift**": (*DISTURBED, "drift"),
    "**all ten**": FAMILIES,
}


def score(
    family: str, seeds: Sequence[int], points: int, shots: int, in_full: bool
) -> pd.DataFrame:
    """Return one row for each seed. `in_full` adds the slower peers and the ablations."""
    cases = [draw(family, seed, points, shots) for seed in seeds]
    traces = [case.trace for case in cases]
    rows = [_row(*pair, in_full) for pair in zip(cases, reconstruct_many(traces), strict=True)]
    for name, ablated in ABLATIONS.items() if in_full else ():
        for row, case, result in zip(rows, cases, ablated(traces), strict=True):
            row[f"mse {name}"] = np.mean((result.coherent - case.truth) ** 2)
            row |= _judged(name, result.estimates[case.name], case)
    return pd.DataFrame(rows).assign(family=family, points=points, shots=shots)


def _row(case: Case, result: Reconstruction, in_full: bool) -> dict[str, float]:
    times, values = case.trace.times, case.trace.values
    curves = {
        "ours": result.coherent,
        "textbook": peers.textbook(times, values, fringes=case.trace.kind == "ramsey")(times),
    }
    estimates = {"ours": result.estimates[case.name], "stock": stock.decay_time(case.trace)}
    if in_full:
        curves |= {"oracle": peers.oracle(case), "process": peers.gaussian_process(times, values)}
        estimates["robust"] = stock.decay_time(case.trace, lmfit_options={"loss": "soft_l1"})
    row = {f"mse {name}": np.mean((curve - case.truth) ** 2) for name, curve in curves.items()}
    for name, estimate in estimates.items():
        row |= _judged(name, estimate, case)
    lower, upper = result.band(times)
    is_inside = (lower <= case.truth) & (case.truth <= upper)
    return row | {
        "good ours": result.quality == "good",
        "finding": bool(result.findings),
        "band": is_inside.mean(),
    }


def _judged(name: str, estimate: Estimate, case: Case) -> dict[str, float]:
    miss = abs(estimate.value - case.decay_time)
    is_good = estimate.quality == "good"
    return {
        # Capped, so that the odd fit that diverges does not rule a mean.
        f"error {name}": np.fmin(miss / case.decay_time, 1.0),
        f"covered {name}": miss <= 2 * estimate.stderr,
        f"good {name}": is_good,
        f"wrong {name}": is_good and miss > 3 * estimate.stderr and miss > 0.1 * case.decay_time,
    }


def main_tables(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    def ratio(part: pd.DataFrame, measure: str, name: str) -> float:
        return gmean(part[f"{measure} {name}"]) / gmean(part[f"{measure} ours"])

    def percent(part: pd.DataFrame, column: str) -> str:
        return f"{part[column].mean():.1%}"

    return {
        "trajectory": _by_family(
            rows,
            lambda part: {
                "our MSE": f"{gmean(part['mse ours']):.1e}",
                "textbook / ours": ratio(part, "mse", "textbook"),
                "Gaussian process / ours": ratio(part, "mse", "process"),
                "oracle / ours": ratio(part, "mse", "oracle"),
                "truth in 2σ band": percent(part, "band"),
            },
        ),
        "decay time": _by_family(
            rows,
            lambda part: {
                "our error": f"{gmean(part['error ours']):.1%}",
                "stock / ours": ratio(part, "error", "stock"),
                "soft_l1 / ours": ratio(part, "error", "robust"),
                "2σ coverage": percent(part, "covered ours"),
                "stock coverage": percent(part, "covered stock"),
            },
        ),
        "verdicts": _by_family(
            rows,
            lambda part: {
                "good": percent(part, "good ours"),
                "good but wrong": percent(part, "wrong ours"),
                "with a finding": percent(part, "finding"),
                "stock good": percent(part, "good stock"),
                "stock good but wrong": percent(part, "wrong stock"),
            },
        ),
        "ablation": _by_family(
            rows,
            lambda part: {
                name: f"{ratio(part, 'mse', name):.2f} ({ratio(part, 'error', name):.2f})"
                for name in ABLATIONS
            },
        ),
    }


def settings_table(rows: pd.DataFrame) -> pd.DataFrame:
    table = {}
    for (points, shots), part in rows[rows.family.isin(FAMILIES)].groupby(["points", "shots"]):
        logs = np.log(part[["mse textbook", "mse ours", "error stock", "error ours"]])
        means = logs.groupby(part.family).mean()
        mse = np.exp(means["mse textbook"] - means["mse ours"])
        error = np.exp(means["error stock"] - means["error ours"])
        table[f"{points}, {shots:,}"] = {
            "MSE, clean": gmean(mse[list(CLEAN)]),
            "MSE, disturbed": gmean(mse[list(DISTURBED)]),
            "MSE, worst family": f"{mse.min():.2f} ({mse.idxmin()})",
            "error, clean": gmean(error[list(CLEAN)]),
            "error, disturbed and drift": gmean(error[[*DISTURBED, "drift"]]),
            "2σ coverage (stock)": _beside_stock(part, "covered"),
            "good but wrong (stock)": _beside_stock(part, "wrong"),
        }
    return pd.DataFrame(table).T.rename_axis("points, shots")


def _beside_stock(part: pd.DataFrame, measure: str) -> str:
    return f"{part[f'{measure} ours'].mean():.1%} ({part[f'{measure} stock'].mean():.1%})"


def switch_table(seeds: Sequence[int]) -> pd.DataFrame:
    cases = [drive_decay_probe(seed) for seed in seeds]
    found, ratios = [], []
    results = reconstruct_many(trace for trace, _, _ in cases)
    for (trace, truth, switches), result in zip(cases, results, strict=True):
        times = np.array(result.switch_times)
        found.append(times.size == 2 and np.abs(times - switches).max() <= 0.03 * trace.times[-1])
        process = peers.gaussian_process(trace.times, trace.values)
        ratios.append(np.mean((process - truth) ** 2) / np.mean((result.coherent - truth) ** 2))
    row = {
        "both switches within 3%, and no other": f"{np.mean(found):.0%}",
        "MSE, Gaussian process / ours": gmean(ratios),
    }
    return pd.DataFrame([row], index=pd.Index([len(cases)], name="traces"))


def _by_family(rows: pd.DataFrame, summary: Callable[[pd.DataFrame], dict]) -> pd.DataFrame:
    groups = {family: [family] for family in FAMILIES} | GROUPS
    groups |= {family: [family] for family in rows.family.unique() if family not in FAMILIES}
    table = {name: summary(rows[rows.family.isin(members)]) for name, members in groups.items()}
    return pd.DataFrame(table).T.rename_axis("family")
