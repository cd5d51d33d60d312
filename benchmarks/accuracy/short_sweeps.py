"""Every method on the families written from physics, and the tables that sum them up."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.stats import gmean

from qiskit_paraqnn import reconstruct_many

from . import expert, physics
from .ablations import ABLATIONS
from .scores import by_family, judged, percent, ratio, rms

GROUPS = {"**clean**": physics.CLEAN, "**bent**": physics.BENT, "**all**": physics.FAMILIES}
_LEARNED = ("untrained weights", "Legendre polynomials")


def score(family: str, seeds: Sequence[int]) -> pd.DataFrame:
    cases = [physics.draw(family, seed) for seed in seeds]
    traces = [case.trace.replace(magnitude=case.is_magnitude) for case in cases]
    methods = {"ours": reconstruct_many}
    if family in (*physics.CLEAN, *physics.BENT):
        methods |= {name: ABLATIONS[name] for name in _LEARNED}
    rows = [judged("expert", expert.fit(case.trace).estimate, case.decay_time) for case in cases]
    for name, method in methods.items():
        for row, case, result in zip(rows, cases, method(traces), strict=True):
            row |= judged(name, result.estimates[case.name], case.decay_time)
            row[f"mse {name}"] = np.mean((result.coherent - case.truth) ** 2)
            if name == "ours" and np.isfinite(case.frequency):
                frequency = next(each for each in result.estimates.values() if each.unit == "Hz")
                row |= judged("frequency", frequency, case.frequency)
    return pd.DataFrame(rows).assign(family=family)


def tables(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    is_hopeless = rows.family.isin(physics.MUST_BE_BAD)
    learned = {name: GROUPS[name] for name in ("**clean**", "**bent**")}
    return {
        "physics": by_family(
            rows[~is_hopeless],
            GROUPS,
            lambda part: {
                "our error": f"{gmean(part['error ours']):.1%}",
                "expert / ours": ratio(part, "error", "expert"),
                "the same, rms": rms(part["error expert"]) / rms(part["error ours"]),
                "2σ coverage (expert)": _beside_expert(part, "covered"),
                "good (expert)": _beside_expert(part, "good"),
                "good but wrong (expert)": _beside_expert(part, "wrong"),
            },
        ),
        "frequencies": _frequencies(rows.dropna(subset="good frequency")),
        "must be bad": by_family(
            rows[is_hopeless], {}, lambda part: {"good (expert)": _beside_expert(part, "good")}
        ),
        "learned": by_family(
            rows[rows.family.isin((*physics.CLEAN, *physics.BENT))],
            learned,
            lambda part: {
                name: f"{ratio(part, 'mse', name):.2f} ({ratio(part, 'error', name):.2f})"
                for name in _LEARNED
            },
        ),
    }


def _frequencies(rows: pd.DataFrame) -> pd.DataFrame:
    is_clean = rows.family.isin(physics.CLEAN)
    table = {
        name: {
            "traces": len(part),
            "our error": f"{gmean(part['error frequency']):.2%}",
            "2σ coverage": percent(part, "covered frequency"),
            "good": percent(part, "good frequency"),
            "good but wrong": percent(part, "wrong frequency"),
        }
        for name, part in (("clean", rows[is_clean]), ("all others", rows[~is_clean]))
    }
    return pd.DataFrame(table).T.rename_axis("fringes")


def _beside_expert(part: pd.DataFrame, measure: str) -> str:
    return f"{percent(part, f'{measure} ours')} ({percent(part, f'{measure} expert')})"
