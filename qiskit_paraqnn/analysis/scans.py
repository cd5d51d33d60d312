"""Sweeps and runs that lie along a clock or a parameter, fitted as scans."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from os.path import splitext
from typing import Any, Literal, NamedTuple

import numpy as np

from ..errors import InputError
from ..kinds import COHERENCE_KINDS
from ..method.network.network import Network
from ..method.scan.scan import Scan, reconstruct_scan
from ..result import Reconstruction
from ..storage.measurement import Measurement
from ..storage.sweeps.places import Coordinate, Place, joined, numbered
from .axes import CLOCK, Family, families, is_called, is_identity, is_known
from .options import ReconstructionOptions
from .outcome import Outcome
from .run_series import in_one_frame, timed_sweeps

# A trace that a scan turns down for one of these may yet be explained by itself.
_OWN_FIT_MAY_HELP = {"misfit", "no_oscillation"}
# Repeats whose estimate ranges over this share of its usual value have no one curve.
_MOST_POOLED_RANGE = 0.4
_UNPOOLED = "The qubit changes between the passes through the delays, so none is pooled."
_AVERAGED = "The repeats are pooled, so the estimates describe their mean signal."


class _Task(NamedTuple):
    """One scan to fit. Either it has an outcome for each sweep, or one that pools them."""

    family: Family
    sweeps: list[Measurement]
    outcomes: list[Outcome]
    is_across_files: bool = False


def with_scans(
    outcomes: list[Outcome],
    along: str | Literal[False] | None,
    options: ReconstructionOptions,
    report: Callable[[str, int, int], None],
) -> list[Outcome]:
    """Give each sweep on an axis its scan and, where the scan speaks for it, its result.

    Raises:
        InputError: No sweeps lie along the coordinate that `along` names.
    """
    if along is False or not isinstance(options.network, Network | None):
        return outcomes
    readable = [each for each in outcomes if not each.error and each.run is None]
    tasks = list(_within_sources(readable, along))
    taken = {outcome for task in tasks for outcome in task.outcomes}
    tasks += _across_files([each for each in readable if each not in taken], along)
    taken.update(outcome for task in tasks for outcome in task.outcomes)
    tasks += (task for each in readable if each not in taken for task in _of_repeats(each, along))
    if along and readable and not tasks:
        raise InputError(_no_axis(readable, along))
    return _carried_out(tasks, outcomes, along, options, report)


def with_scans_of_runs(
    outcomes: list[Outcome],
    along: str | Literal[False] | None,
    options: ReconstructionOptions,
    report: Callable[[str, int, int], None],
) -> list[Outcome]:
    """Join the runs of one backend, qubit and kind into a scan. Each keeps its own result.

    Raises:
        InputError: Nothing lies along the coordinate that `along` names.
    """
    if along is False or not isinstance(options.network, Network | None):
        return outcomes
    groups = defaultdict(list)
    for each in outcomes:
        is_one_sweep = each.run and not each.run.is_monitored and not each.is_joint
        if is_one_sweep and each.result and each.backend and each.kind in COHERENCE_KINDS:
            groups[each.backend, each.qubit, each.kind, each.measurement.part].append(each)
    tasks = []
    for group in groups.values():
        stems = numbered([splitext(each.source)[0] for each in group], "file", is_known)
        timed = zip(stems, _places(timed_sweeps(group)), strict=True)
        for task in _tasks(group, [named | own for (_, named), own in timed], along):
            tasks.append(task._replace(sweeps=in_one_frame(task.sweeps), is_across_files=True))
    if along and groups and not tasks and not any(e.scan is not e.history for e in outcomes):
        raise InputError(_no_axis([each for group in groups.values() for each in group], along))
    return _carried_out(tasks, outcomes, None, options, report)


def _carried_out(
    tasks: Sequence[_Task],
    outcomes: list[Outcome],
    along: str | None,
    options: ReconstructionOptions,
    report: Callable[[str, int, int], None],
) -> list[Outcome]:
    work = partial(_fitted, network=options.network)
    scans = options.spread(work, [each.family for each in tasks], [each.sweeps for each in tasks])
    changed: dict[Outcome, list[Outcome]] = {}
    for done, task in enumerate(tasks):
        report("Scans", done, len(tasks))
        changed |= _attached(task, next(scans), along)
    return [new for old in _files_in_order(outcomes, tasks) for new in changed.get(old, [old])]


def with_scan_findings(outcome: Outcome) -> Outcome:
    """Add to the result of pooled repeats what their scan saw change."""
    result, scan = outcome.result, outcome.scan
    if not (result and scan and outcome.measurement.repeats and outcome.scan_index is None):
        return outcome
    moves = [e for e in scan.findings if "estimate" in e.details and e.name != "steady"]
    if not moves:
        return outcome
    findings, assumptions = (*moves, *result.findings), (*result.assumptions, _AVERAGED)
    return replace(outcome, result=replace(result, findings=findings, assumptions=assumptions))


def _files_in_order(outcomes: list[Outcome], tasks: Sequence[_Task]) -> list[Outcome]:
    """Sort the files of each scan among themselves, as "run 2" goes before "run 10"."""
    sweeps = Counter(each.source for each in outcomes)
    moved: dict[Outcome, Outcome] = {}
    for task in tasks:
        # The sweeps of one file stay together.
        if task.is_across_files and all(sweeps[each.source] == 1 for each in task.outcomes):
            slots = set(task.outcomes)
            moved.update(zip(filter(slots.__contains__, outcomes), task.outcomes, strict=True))
    return [moved.get(each, each) for each in outcomes]


def _within_sources(outcomes: Sequence[Outcome], along: str | None) -> Iterator[_Task]:
    groups = defaultdict(list)
    for each in outcomes:
        groups[id(each.settings), each.qubit, each.kind].append(each)
    for group in groups.values():
        yield from _tasks(group, _places([each.measurement for each in group]), along)


def _across_files(outcomes: Sequence[Outcome], along: str | None) -> Iterator[_Task]:
    """Files belong together if their names differ only in numbers, or if the user says so."""
    groups = defaultdict(list)
    stems = numbered([splitext(each.source)[0] for each in outcomes], "file", is_known)
    for each, (pattern, place) in zip(outcomes, stems, strict=True):
        groups["" if along else pattern, each.qubit, each.kind].append((each, place))
    for group in groups.values():
        members = [each for each, _ in group]
        if len({each.source for each in members}) > 1:
            own = _places([each.measurement for each in members])
            # A clock in the file is better than one in its name.
            places = [named | inner for (_, named), inner in zip(group, own, strict=True)]
            for task in _tasks(members, places, along):
                yield task._replace(is_across_files=True)


def _tasks(outcomes: list[Outcome], places: list[Place], along: str | None) -> Iterator[_Task]:
    for family in families(places, along):
        members = [outcomes[index] for index in family.members]
        sweeps = [_placed(outcomes[index].measurement, places[index]) for index in family.members]
        yield _Task(family, sweeps, members)


def _of_repeats(outcome: Outcome, along: str | None) -> Iterator[_Task]:
    repeats = outcome.measurement.repeats
    places = _places(repeats)
    for family in families(places, along)[:1]:
        yield _Task(family, [_placed(repeats[k], places[k]) for k in family.members], [outcome])


def _places(sweeps: Sequence[Measurement]) -> list[Place]:
    """Return the coordinates with the clock, and with the numbers in labels such as "run 2"."""
    places = [
        {
            name: Coordinate(value, each.units.get(name, ""))
            for name, value in each.coordinates.items()
        }
        for each in sweeps
    ]
    for name in dict.fromkeys(name for each in places for name in each):
        labels = [each[name].value if name in each else None for each in places]
        if all(isinstance(each, str) for each in labels) and not is_identity(name):
            read = numbered(list(map(str, labels)), name, is_known)
            if len({pattern for pattern, _ in read}) == 1 and read[0][1]:
                places = [
                    joined({key: each for key, each in place.items() if key != name}, numbers)
                    for place, (_, numbers) in zip(places, read, strict=True)
                ]
    if all(each.clock is not None for each in sweeps):
        for place, sweep in zip(places, sweeps, strict=True):
            place[CLOCK] = Coordinate(sweep.clock or 0.0, "s")
    return places


def _placed(sweep: Measurement, place: Place) -> Measurement:
    coordinates = dict(sweep.coordinates) | {name: each.value for name, each in place.items()}
    units = dict(sweep.units) | {name: each.unit for name, each in place.items() if each.unit}
    return replace(sweep, coordinates=coordinates, units=units)


def _fitted(family: Family, sweeps: Sequence[Measurement], network: Network | None) -> Scan | str:
    """Return the scan, or why there is none. Each sweep can still be fitted by itself."""
    traces = [each.trace for each in sweeps if each.trace]
    try:
        return reconstruct_scan(traces, family.positions, *family.axis, network=network)
    except InputError as error:
        return str(error)
    except (ArithmeticError, ValueError) as error:
        return f"The fit failed: {error!r}"


def _attached(task: _Task, scan: Scan | str, along: str | None) -> dict[Outcome, list[Outcome]]:
    """Return what takes the place of a task's outcomes."""
    first = task.outcomes[0]
    if isinstance(scan, str):
        notes = (*first.notes, f"No scan along {task.family.axis.name}: {scan}")
        return {first: [replace(first, measurement=replace(first.measurement, notes=notes))]}
    # Nothing says that numbered files or columns are of one qubit, so each keeps its own result.
    speaks_for_all = bool(along) or (task.family.is_named and not task.is_across_files)

    def member(outcome: Outcome, index: int, *notes: str) -> Outcome:
        sweep = replace(task.sweeps[index], notes=(*outcome.notes, *notes))
        if outcome.run:
            sweep = replace(sweep, trace=outcome.measurement.trace)
        result = _result(scan, index) if speaks_for_all else None
        marks: dict[str, Any] = {"scan_index": index, "is_from_scan": result is not None}
        return replace(
            outcome, measurement=sweep, result=result or outcome.result, scan=scan, **marks
        )

    if len(task.outcomes) > 1:
        return {each: [member(each, index)] for index, each in enumerate(task.outcomes)}
    if _defies_pooling(scan) and len(task.sweeps) == len(first.measurement.repeats):
        return {first: [member(first, index, _UNPOOLED) for index in range(len(task.sweeps))]}
    return {first: [replace(first, scan=scan)]}


def _defies_pooling(scan: Scan) -> bool:
    series = scan.estimates[scan.tracked]
    good = series.value[series.quality == "good"]
    is_wide = good.size and np.ptp(good) > _MOST_POOLED_RANGE * np.abs(good).mean()
    return bool(scan.jumps or is_wide) and "steady" not in (each.name for each in scan.findings)


def _result(scan: Scan, index: int) -> Reconstruction | None:
    codes = {code for each in scan.estimates.values() for code in each[index].codes}
    return None if codes & _OWN_FIT_MAY_HELP else scan.reconstructions[index]


def _no_axis(outcomes: Sequence[Outcome], along: str) -> str:
    sweeps = [each for o in outcomes for each in (o.measurement, *o.measurement.repeats)]
    known = dict.fromkeys(name for each in sweeps for name in _places([each])[0])
    if any(is_called(name, along) for name in known):
        return f"A scan needs three sweeps of one qubit at different numbers along {along!r}."
    listed = ", ".join(map(repr, known)) or "none"
    return f"`along=` names {along!r}, which is no coordinate of the sweeps: they have {listed}."
