"""A scan for the terminal and for files, in place of its sweeps one by one."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from rich.console import Console

from ...analysis.outcome import Outcome
from ...method.scan.scan import Scan
from ...storage.export import trajectory_columns, write_csv
from ...units import format_quantity
from .display import print_line, results_table, with_verdict

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS, _MOST_JUMPS = 20, 10


@dataclass(frozen=True)
class ScanView:
    """A scan of a table, an array or a folder, and the outcomes that went into it."""

    scan: Scan
    outcomes: Sequence[Outcome]

    @property
    def source(self) -> str:
        """The file, or the folder that holds the files."""
        sources = {each.source for each in self.outcomes}
        if len(sources) == 1:
            return sources.pop()
        return os.path.commonpath([os.path.abspath(each) for each in sources])

    @property
    def subject(self) -> list[str]:
        """What tells this scan from the others of its source."""
        first = self.outcomes[0]
        return [
            *([] if first.qubit is None else [f"qubit {first.qubit}"]),
            *([str(first.kind)] if first.run else []),
            *(
                f"{name} {_written(value, first.measurement.units.get(name, ''))}"
                for name, value in first.coordinates.items()
                if all(each.coordinates.get(name) == value for each in self.outcomes)
            ),
        ]

    @property
    def is_notable(self) -> bool:
        """Of a run's many qubits, those that held still have only their line in the table."""
        run = self.outcomes[0].run
        is_alone = run is None or len(run.experiment.get("components", ())) <= 1
        return is_alone or {each.name for each in self.scan.findings} != {"steady"}

    def show(self, console: Console) -> None:
        """Print each sweep of a short scan or the range of a long one, and then what was seen."""
        scan, first = self.scan, self.outcomes[0]
        if scan is first.history and not (scan.reasons or self._has_moved):
            return  # The outcome has shown the one value that there is.
        about = [*self.subject, first.kind, f"{len(scan.traces):,} sweeps along {scan.name}"]
        print_line(
            console, f"{self.source}: {', '.join(dict.fromkeys(filter(None, about)))}", "bold"
        )
        is_shown = any(each.is_from_scan for each in self.outcomes)
        is_short = is_shown and len(scan.traces) <= _MOST_ROWS
        (self._show_sweeps if is_short else self._show_ranges)(console)
        # A monitor's outcome has shown them already.
        for finding in scan.findings if scan is not first.history else ():
            print_line(console, f"Seen: {finding}")
        self._show_jumps(console)
        reasons = Counter(
            (name, reason)
            for name, series in scan.estimates.items()
            for own in series.reasons
            for reason in own
        )
        for (name, reason), count in reasons.items():
            print_line(console, f"Bad: {name} in {count:,} of the sweeps: {reason}", "red")
        if is_shown:
            for assumption in scan.reconstructions[0].assumptions:
                print_line(console, assumption, "dim")
            for note in dict.fromkeys(note for each in self.outcomes for note in each.notes):
                print_line(console, f"Note: {note}", "yellow")
        console.print()

    def figure(self) -> Figure:
        """Draw it, under the name of its file or folder."""
        heading = f"{self.scan.tracked} along {self.scan.name}"
        return self.scan.figure(title=", ".join([heading, Path(self.source).name, *self.subject]))

    def export(self, path: Path) -> None:
        """Write a row of CSV for each sweep: its position, and what the scan found there."""
        table, first = self.scan.to_dataframe(), self.outcomes[0]
        history = first.measurement.history if self.scan is first.history else None
        if first.run and not first.run.is_simulated and history:
            dates = (
                datetime.fromtimestamp((history.start or 0) + each, UTC) for each in self.scan.along
            )
            table["date"] = [each.isoformat(timespec="seconds") for each in dates]
        cells = table.astype(object).where(table.notna(), None).itertuples()
        write_csv(path, [[self._axis_header, *table.columns], *cells], "utf-8-sig")

    def export_trajectories(self, path: Path) -> None:
        """Write the points of all sweeps as one table, which can be analyzed again."""
        tables = [trajectory_columns(each) for each in self.scan.reconstructions]
        names = list(dict.fromkeys(name for each in tables for name in each))
        # A column that only some sweeps have would get the rows of the others skipped.
        usual = {"polarity": 1, "phase_rad": 0.0}
        rows: list[Sequence] = [[self._axis_header, *names]]
        for position, table in zip(self.scan.along.tolist(), tables, strict=True):
            size = table["time_s"].size
            columns = (table[n].tolist() if n in table else [usual.get(n)] * size for n in names)
            rows += zip([position] * size, *columns, strict=True)
        write_csv(path, rows)

    @property
    def _has_moved(self) -> bool:
        return any(e.name != "steady" and "estimate" in e.details for e in self.scan.findings)

    @property
    def _axis_header(self) -> str:
        return f"{self.scan.name} ({self.scan.unit})" if self.scan.unit else self.scan.name

    def _position(self, position: float) -> str:
        axis = self.scan.axis
        if axis.is_clock:
            return axis.length(position - self.scan.along.min())
        return _written(position, axis.unit)

    def _show_sweeps(self, console: Console) -> None:
        scan = self.scan
        fits = {o.scan_index: o.standard_fit.estimates for o in self.outcomes if o.standard_fit}
        headings = [cell for name in scan.estimates for cell in (name, "")]
        compared = [f"{scan.tracked} by standard fit", ""] if fits else []
        table = results_table("", *headings, *compared)
        for index in np.argsort(scan.along, kind="stable").tolist():
            estimates = [series[index] for series in scan.estimates.values()]
            cells = [cell for each in estimates for cell in with_verdict(each)]
            cells += with_verdict(fits.get(index, {}).get(scan.tracked)) if fits else ()
            table.add_row(self._position(scan.along[index]), *cells)
        console.print(table)

    def _show_ranges(self, console: Console) -> None:
        table = results_table("", "Lowest", "Median", "Highest", "Good")
        for name, series in self.scan.estimates.items():
            good = np.flatnonzero(series.quality == "good")
            ranked = good[np.argsort(series.value[good])]
            picks = ranked[[0, good.size // 2, -1]] if good.size else ranked
            cells = [str(series[index]) for index in picks] or ["–"] * 3
            table.add_row(name, *cells, f"{good.size:,} of {len(series):,}")
        console.print(table)

    def _show_jumps(self, console: Console) -> None:
        jumps, unit = self.scan.jumps, self.scan.estimates[self.scan.tracked].unit
        clearest = sorted(jumps, key=lambda jump: -jump.sigmas)[:_MOST_JUMPS]
        for jump in sorted(clearest):
            before, after = (format_quantity(each, unit) for each in (jump.before, jump.after))
            change = f"from {before} to {after} ({jump.sigmas:.0f}σ)"
            print_line(console, f"Jump at {self._position(jump)}: {change}")
        if rest := len(jumps) - len(clearest):
            print_line(console, f"And {rest:,} less clear; --json lists them all.", "dim")


def scan_views(outcomes: Sequence[Outcome]) -> list[ScanView]:
    """Return each scan of a table, an array, a folder, several runs or a monitor once."""
    members = defaultdict(list)
    for each in outcomes:
        if each.scan and (each.scan is not each.history or (each.run and each.run.is_monitored)):
            members[each.scan].append(each)
    return [ScanView(scan, own) for scan, own in members.items()]


def _written(value: float | str, unit: str) -> str:
    return value if isinstance(value, str) else format_quantity(value, unit, digits=6)
