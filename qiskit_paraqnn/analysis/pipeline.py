"""The one path from any source to its outcomes: read, reconstruct, and compare."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError, ParaQNNError
from ..method.reconstruction import reconstruct_each
from ..result import Reconstruction
from ..storage.measurement import Measurement, ReadOptions
from ..storage.runs.run import REUSED_OPTIONS, Run
from ..trace import Trace
from .history import with_histories
from .joint import with_implied_kind, with_joint_fits
from .options import ReconstructionOptions
from .outcome import Outcome
from .rounds import with_rounds_aligned
from .scans import with_scan_findings, with_scans, with_scans_of_runs
from .sources import JobIds, expand, read

Progress = Callable[[str, int, int], None]
"""Takes the name of a step, how many items are done, and how many there are."""

# Progress is reported after each batch of this many traces.
_BATCH = 200
# The standard fits of a longer scan would take a hundred times as long as the scan itself.
_MOST_COMPARED = 20


def analyze(
    source: Any,
    kind: str | None = None,
    *,
    shots: int | None = None,
    time_unit: str | None = None,
    time_column: str | int | None = None,
    value_column: str | int | None = None,
    decimal: str | None = None,
    bit: int | None = None,
    times: ArrayLike | None = None,
    dt: float | None = None,
    t1: float | None = None,
    group_by: str | int | Sequence[str | int] | None = None,
    cal_points: int | None = None,
    along: str | Literal[False] | None = None,
    curve_fit: bool = False,
    seed: int | None = None,
    network: Any = None,
    service: Any = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> list[Outcome]:
    """Read every trace in a source, and reconstruct them together.

    Args:
        source: An ExperimentData, a job, a PrimitiveResult, a Result, a job id, a `Run`, a `Trace`
            or the path of a table, a workbook, an npz, netCDF or HDF5 file, a job's JSON or a saved
            run. Or an xarray, pandas or NumPy object, a dictionary of arrays, a folder,
            or a list of any of these.
        kind: "rabi", "t1", "ramsey", "hahn" or "drive_decay_probe", where the source does not say.
            From a run with several kinds, it picks those of this one. "cpmg" leaves the kinds to
            the pulse counts.
        shots: Shots per point, for a table that does not give them.
        time_unit: "s", "ms", "us", "ns", "ps" or "dt". It wins over a unit in a header.
        time_column: Name of the column or array of times, or its position counted from 1.
        value_column: The same for the values.
        decimal: "." or ",", for a table whose numbers could be read either way.
        bit: The classical bit or IQ slot to read; 0 is the rightmost in a key of counts.
        times: Seconds, one per circuit, for a job that does not record its delays, or for an array.
        dt: The backend's time step in seconds, for delays that are given in steps.
        t1: Seconds, for the noise spectrum of decays at several pulse counts.
        group_by: Columns or dimensions whose values tell sweeps apart, besides those found.
        cal_points: How many points at the end of each sweep calibrate the readout: the first half
            of them |0>, the second half |1>.
        along: The coordinate along which sweeps are fitted as one scan, in place of the one that
            is found. With False, each sweep is fitted by itself.
        curve_fit: Also run qiskit-experiments' own analysis, which loads Qiskit. A scan of more
            than 20 sweeps is not compared.
        seed: As for `reconstruct`. By default a saved run's own, or else 0.
        network: As for `reconstruct`.
        service: The QiskitRuntimeService for job ids. By default, the saved account.
        executor: Spreads the traces, scans, joint fits and standard fits over processes or
            machines; see `reconstruct_many`.
        progress: Called with the name of a step, the items done and their total.

    Returns:
        One outcome for each qubit and experiment, in order. Among several, one that cannot be read
        or analyzed has an `error`, and costs no other.

    Raises:
        InputError: If a single source holds no usable trace; the message names the cause.

    Examples:
        >>> import numpy as np
        >>> from qiskit_paraqnn import analyze
        >>> delays = np.linspace(0, 400, 41)
        >>> ones = np.random.default_rng(1).binomial(1000, 0.02 + 0.95 * np.exp(-delays / 90))
        >>> np.savetxt("t1.csv", np.c_[delays, ones], delimiter=",", header="delay_us,counts")
        >>> (outcome,) = analyze("t1.csv", kind="t1", shots=1000)
        >>> outcome.quality, round(outcome.estimates["T1"].value, 5)
        ('good', 9e-05)
    """
    kind = None if kind == "cpmg" else kind
    reading = ReadOptions(
        kind, shots, time_unit, time_column, value_column, decimal, bit, times, dt
    )
    outcomes = analyze_source(
        source,
        replace(reading, group_by=group_by, cal_points=cal_points, along=along),
        ReconstructionOptions(seed=seed, network=network, executor=executor),
        curve_fit=curve_fit,
        t1=t1,
        service=service,
        progress=progress,
    )
    if _is_single(source) and all(each.error and not each.crash for each in outcomes):
        raise InputError(outcomes[0].error)
    return outcomes


def analyze_source(
    source: Any,
    reading: ReadOptions,
    options: ReconstructionOptions,
    *,
    curve_fit: bool,
    t1: float | None = None,
    service: Any = None,
    progress: Progress | None = None,
) -> list[Outcome]:
    """Return an outcome for each trace in a source, be it a result or a failure.

    Raises:
        OptionError: No trace can be reconstructed with `options`.
        ParaQNNError: The source is a single one, and cannot be read at all.
    """
    report = progress or (lambda step, done, total: None)
    outcomes = _read_all(source, reading, options.seed, service, report)
    outcomes = with_scans(list(map(with_implied_kind, outcomes)), reading.along, options, report)
    outcomes = with_rounds_aligned(outcomes, lambda each: _reconstruct_all(each, options, report))
    outcomes = with_histories(outcomes, options, report)
    outcomes = with_joint_fits(list(map(with_scan_findings, outcomes)), t1, options)
    outcomes = with_scans_of_runs(outcomes, reading.along, options, report)
    return _with_standard_fits(outcomes, options, report) if curve_fit else outcomes


def read_traces(
    sources: list[Any], reading: ReadOptions, report: Progress
) -> tuple[list[Trace], list[Outcome]]:
    """Return the traces in some sources without analyzing them, and what could not be read."""
    outcomes = _read_all(sources, reading, None, None, report)
    return [_trace(each) for each in outcomes if not each.error], [e for e in outcomes if e.error]


def _read_all(
    source: Any, reading: ReadOptions, seed: int | None, service: Any, report: Progress
) -> list[Outcome]:
    listed = source if _is_list(source) else [source]
    sources = [item for each in listed for item in expand(each, service)]
    outcomes: list[Outcome] = []
    for done, each in enumerate(sources):
        report("Reading", done, len(sources))
        try:
            outcomes += _read(each, reading, seed)
        except ParaQNNError as error:
            if _is_single(source):
                if isinstance(each, Path):
                    error.add_note(f"While reading {each}")
                raise
            unread = Measurement(None, kind=reading.kind)
            outcomes.append(Outcome(_name(each), unread, error=str(error)))
    return outcomes


def _reconstruct_all(
    outcomes: list[Outcome], options: ReconstructionOptions, report: Progress
) -> list[Outcome]:
    pending = [each for each in outcomes if not each.error and not each.result]
    finished: dict[Outcome, Outcome] = {}
    for seed, batch in _batches(pending, len(pending) if options.executor else _BATCH):
        report("Analyzing", len(finished), len(pending))
        results = reconstruct_each(list(map(_trace, batch)), **vars(replace(options, seed=seed)))
        finished.update(zip(batch, map(_with_result, batch, results), strict=True))
    return [finished.get(each, each) for each in outcomes]


def _with_standard_fits(
    outcomes: list[Outcome], options: ReconstructionOptions, report: Progress
) -> list[Outcome]:
    pending = [each for each in outcomes if each.result and not _is_of_long_scan(each)]
    # Rounds lean on references and phases that the stock analyses have no place for.
    pending = [each for each in pending if each.measurement.rounds is None]
    if not pending:
        return outcomes
    from .standard_fit import standard_fit  # Loads Qiskit.

    fits, compared = options.spread(standard_fit, list(map(_trace, pending))), {}
    for done, outcome in enumerate(pending):
        report("Standard fit", done, len(pending))
        compared[outcome] = replace(outcome, standard_fit=next(fits))
    return [compared.get(each, each) for each in outcomes]


def _is_of_long_scan(outcome: Outcome) -> bool:
    return bool(outcome.is_from_scan and outcome.scan and len(outcome.scan.traces) > _MOST_COMPARED)


def _is_list(source: Any) -> bool:
    """Whether this is several sources, and not the records of one."""
    return isinstance(source, list | tuple) and not any(map(_is_record, source))


def _is_single(source: Any) -> bool:
    is_folder = isinstance(source, str | os.PathLike) and os.path.isdir(source)
    return not is_folder and not _is_list(source)


def _is_record(item: Any) -> bool:
    return isinstance(item, dict) and (isinstance(item.get("counts"), dict) or "memory" in item)


def _name(source: Any, run: Run | None = None) -> str:
    if isinstance(source, Path | JobIds):
        return str(source)
    return (run.backend or ",".join(run.job_ids) if run else "") or type(source).__name__


def _read(source: Any, options: ReadOptions, seed: int | None) -> list[Outcome]:
    found = read(source, options)
    run = found if isinstance(found, Run) else None
    measurements = found.measurements(options) if isinstance(found, Run) else found
    given = {name: getattr(options, name) for name in REUSED_OPTIONS}
    settings = {name: np.asarray(each).tolist() for name, each in given.items() if each is not None}
    settings["seed"] = (run.seed if run else 0) if seed is None else seed
    name = _name(source, run)
    return [
        Outcome(name, each, error=each.error, run=run, settings=settings) for each in measurements
    ]


def _trace(outcome: Outcome) -> Trace:
    assert outcome.measurement.trace is not None
    return outcome.measurement.trace


def _batches(outcomes: list[Outcome], size: int) -> Iterator[tuple[int, list[Outcome]]]:
    """Group the traces that share a seed, with those of equal length together."""
    ordered = sorted(outcomes, key=lambda each: (each.settings["seed"], _trace(each).times.size))
    for seed, group in groupby(ordered, key=lambda each: each.settings["seed"]):
        members = list(group)
        yield from ((seed, members[start : start + size]) for start in range(0, len(members), size))


def _with_result(outcome: Outcome, result: Reconstruction | Exception) -> Outcome:
    if isinstance(result, InputError):
        return replace(outcome, error=str(result))
    if isinstance(result, Exception):
        return replace(outcome, error=f"The analysis failed: {result!r}", crash=result)
    return replace(outcome, result=result)
