"""Time ParaQNN beside its peers: `python -m benchmarks.speed`. Run it on an idle machine."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..report import publish
from . import analysis_class, cold_start, families, features, interfaces, peers, scaling


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, help="a folder with paper/; else the sets are simulated"
    )
    parser.add_argument("--docs", type=Path, help="write the tables into this manual")
    parts = {
        "stock": peers.against_stock,
        "families": families.table,
        "analysis": analysis_class.table,
        "cold": cold_start.table,
        "published": lambda: peers.against_published_training(
            arguments.data and arguments.data / "paper"
        ),
        "scaling": scaling.table,
        "features": features.table,
        "interfaces": interfaces.table,
    }
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    for name in arguments.only:
        publish({name: parts[name]()}, arguments.docs and arguments.docs / "speed.md")


if __name__ == "__main__":
    main()
