"""The options that ask for a measurement in rounds."""

from __future__ import annotations

import re

import click

from .options import stacked

_NUMBER = r"\s*(\d+\.?\d*|\.\d+)\s*"
_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}


def _share(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    found = re.fullmatch(rf"{_NUMBER}(%?)", text)
    if not found or not (found[2] or float(found[1]) < 1):
        raise click.BadParameter(f"write 3% or 0.03: got {text!r}.")
    return float(found[1]) / (100 if found[2] else 1)


def _seconds(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    found = re.fullmatch(rf"{_NUMBER}({'|'.join(_SECONDS)})", text)
    if not found or not float(found[1]):
        raise click.BadParameter(f"write a time such as 30s or 2min: got {text!r}.")
    return float(found[1]) * _SECONDS[found[2]]


goal_options = stacked(
    click.option(
        "--relative-error",
        metavar="SHARE",
        callback=_share,
        help="Measure in rounds, until each decay time is known to this, such as 3%.",
    ),
    click.option(
        "--budget",
        metavar="TIME",
        callback=_seconds,
        help="Measure in rounds, and spend at most this much QPU time, such as 30s.",
    ),
)
