"""What came of one trace of a source."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import ParaQNNError
from ..result import Estimate, Reconstruction
from ..storage.export import estimate_rows, trajectory_rows, write_csv
from ..storage.measurement import Measurement
from ..storage.runs.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from xarray import Dataset

    from ..method.scan.scan import Scan
    from ..method.spectrum.spectrum import Spectrum
    from ..method.zz.coupling import Coupling
    from .standard_fit import StandardFit


@dataclass(frozen=True, eq=False)
class Outcome:
    """What came of one trace.

    Attributes:
        source: The file or job that it came from.
        measurement: The trace, its qubit and kind, and the reader's notes.
        result: The reconstruction; None when there is an `error`.
        standard_fit: qiskit-experiments' fit of the same points, if it was asked for.
        error: Why the trace could not be read or analyzed.
        run: The raw outcomes of the whole source, unless that is a table.
        settings: The seed and options that reproduce the result from `run`.
        derived: Estimates that need more than this trace, such as `detuning`, `zz`, or a `T2` from
            the fit of all pulse counts. In `estimates` they replace any of the same name.
        spectrum: The noise spectrum, on every outcome that went into it.
        coupling: The ZZ shift with its fit, on both outcomes that went into it.
        crash: The exception behind `error`, unless the input was at fault.
        scan_index: Which trace of `scan` this is; None where the scan lies within this trace.
        is_from_scan: Whether `result` is what the whole scan sees, and not the trace by itself.
        scan: What the qubit did along a clock or a parameter, on every outcome that went into it.
            Where there is none across sweeps or runs, it is the `history`.
        history: The scan within its job, or of its monitor's rounds. That of a steady job is fitted
            when it is first read.
    """

    source: str
    measurement: Measurement = field(repr=False)
    result: Reconstruction | None = None
    standard_fit: StandardFit | None = field(default=None, repr=False)
    error: str | None = None
    run: Run | None = field(default=None, repr=False)
    settings: dict[str, Any] = field(default_factory=dict, repr=False)
    derived: dict[str, Estimate] = field(default_factory=dict, repr=False)
    spectrum: Spectrum | None = field(default=None, repr=False)
    coupling: Coupling | None = field(default=None, repr=False)
    crash: Exception | None = field(default=None, repr=False)
    scan: Scan | None = field(default=None, repr=False)
    scan_index: int | None = field(default=None, repr=False)
    is_from_scan: bool = field(default=False, repr=False)
    history: Scan | None = field(default=None, repr=False)

    @property
    def qubit(self) -> int | None:
        """The physical qubit, where the source names it."""
        return self.measurement.qubit

    @property
    def backend(self) -> str | None:
        """The name of the backend, where the source gives it."""
        return self.run.backend if self.run else None

    @property
    def kind(self) -> str | None:
        """What was measured, where that is known."""
        return self.measurement.kind

    @property
    def coordinates(self) -> dict[str, float | str]:
        """Where this sweep lies among those of its source: numbers in SI units, or labels."""
        return dict(self.measurement.coordinates)

    @property
    def notes(self) -> tuple[str, ...]:
        """What the reader skipped or assumed."""
        return self.measurement.notes

    @property
    def estimates(self) -> dict[str, Estimate]:
        """The result's estimates and the derived ones; none when there is an `error`."""
        # A trace that is of no kind, and only half of a ZZ measurement, says nothing alone.
        is_half = self.coupling and self.kind is None
        return (self.result.estimates if self.result and not is_half else {}) | self.derived

    @property
    def quality(self) -> str:
        """The result's verdict, "good" or "bad"; "failed" when there is an `error`."""
        if self.result is None:
            return "failed"
        return "bad" if self.reasons else "good"

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why the result cannot be used, or the joint fit that it went into."""
        if self.coupling:
            return self.coupling.zz.reasons
        if self.spectrum:
            own = (reason for each in self.estimates.values() for reason in each.reasons)
            return tuple(dict.fromkeys([*self.spectrum.reasons, *own]))
        return self.result.reasons if self.result else ()

    @property
    def is_joint(self) -> bool:
        """Whether it went into a fit of several traces, which says more than its own."""
        return bool(self.spectrum or self.coupling or self.is_from_scan)

    @property
    def notable_history(self) -> Scan | None:
        """The `history` of a monitored qubit, or of one that moved during its job."""
        history, findings = self.measurement.history, self.result.findings if self.result else ()
        is_notable = history and (history.is_monitored or "moved" in (e.name for e in findings))
        return self.history if is_notable else None

    @property
    def label(self) -> str:
        """What tells this trace from the others of its source, such as "qubit 3, t1"."""
        qubit = None if self.qubit is None else f"qubit {self.qubit}"
        return ", ".join(filter(None, (qubit, self.measurement.part, self.kind)))

    def figure(self, *, compact: bool = False) -> Figure:
        """Draw the data, the coherent trajectory, the standard fit and the noise channel."""
        from ..plotting import plot_reconstruction

        curve = self.standard_fit.curve if self.standard_fit else None
        title = ": ".join(filter(None, (self.backend or Path(self.source).name, self.label)))
        return plot_reconstruction(
            self._required_result(),
            standard_fit=curve,
            history=self.notable_history,
            title=title,
            compact=compact,
        )

    def to_dict(self) -> dict[str, Any]:
        """Return strict-JSON values: the result's, with the source and the standard fit."""
        document: dict[str, Any] = {"source": self.source, "qubit": self.qubit, "kind": self.kind}
        if self.measurement.part:
            document["part"] = self.measurement.part
        if self.coordinates:
            document["coordinates"] = self.coordinates
        if self.scan and self.scan is not self.history:
            # Each of 10,000 sweeps cannot hold the whole scan, so only the first does.
            whole = self.scan.summary() if self.scan_index else self.scan.to_dict()
            document["scan"] = whole | {"index": self.scan_index}
        if self.spectrum:
            document["spectrum"] = self.spectrum.to_dict()
        if (scan := self.notable_history) and (history := self.measurement.history):
            key = "history" if "scan" in document else "scan"
            document[key] = scan.to_dict() | {"start": history.start}
        fit = self.standard_fit.estimates if self.standard_fit else {}
        return {
            **document,
            **(self.result.to_dict() if self.result else {}),
            "quality": self.quality,
            "reasons": list(map(str, self.reasons)),
            "estimates": {name: each.to_dict() for name, each in self.estimates.items()},
            "curve_fit": {name: each.to_dict() for name, each in fit.items()},
            "notes": list(self.notes),
            "error": self.error,
        }

    def export_trajectory(self, path: str | os.PathLike[str]) -> None:
        """Write each point with the coherent trajectory, its band and the noise, as CSV."""
        write_csv(Path(path), trajectory_rows(self._required_result()))

    def to_xarray(self) -> Dataset:
        """Return the estimates and the trajectory as a dataset along `point`."""
        return to_xarray([self]).isel(sweep=0)

    def __str__(self) -> str:
        heading = ": ".join(filter(None, (self.source, self.label)))
        derived = [f"{name} = {each} ({each.quality})" for name, each in self.derived.items()]
        return "\n".join([heading, str(self.result or self.error), *derived, *self.notes])

    def _required_result(self) -> Reconstruction:
        if self.result is None:
            raise ParaQNNError(f"{self.source} has no result. {self.error}")
        return self.result


def export_estimates(outcomes: Sequence[Outcome], path: str | os.PathLike[str]) -> None:
    """Write one row of CSV for each estimate, and one for each failure.

    Examples:
        >>> import pandas as pd
        >>> from qiskit_paraqnn import ParaQNNT1, analyze, backend_from_profile, export_estimates
        >>> data = ParaQNNT1(qubit=0).run(backend_from_profile(seed=1), analysis=None)
        >>> export_estimates(analyze(data), "estimates.csv")
        >>> pd.read_csv("estimates.csv")[["name", "unit", "quality"]].values.tolist()
        [['T1', 's', 'good']]
    """
    # Excel needs the byte-order mark to read "µs".
    write_csv(Path(path), estimate_rows([each.to_dict() for each in outcomes]), "utf-8-sig")


def to_xarray(outcomes: Sequence[Outcome]) -> Dataset:
    """Return outcomes as one dataset, in seconds and hertz, that `to_netcdf` can save.

    Along `sweep` it has each estimate with its `_stderr` and `_quality`, under coordinates for the
    source, qubit, kind and each of `Outcome.coordinates`. Along `sweep` and `point` it has the
    columns of `export_trajectory`. What a sweep lacks is NaN, or empty text.

    Examples:
        >>> from qiskit_paraqnn import ParaQNNT1, analyze, backend_from_profile, to_xarray
        >>> data = ParaQNNT1(qubit=0).run(backend_from_profile(seed=1), analysis=None)
        >>> dataset = to_xarray(analyze(data))
        >>> dataset.sizes["point"], dataset["T1_quality"].item()
        (51, 'good')
    """
    from ..storage.labelled_export import results_dataset

    return results_dataset([(each.to_dict(), each.result) for each in outcomes])
