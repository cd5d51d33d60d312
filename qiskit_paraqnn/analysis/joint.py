"""What needs more than one trace's own fit: the detuning, the noise spectrum and the ZZ shift."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..method.spectrum.spectrum import Spectrum, checked_t1, noise_spectrum
from ..method.zz.coupling import Coupling, zz_coupling
from ..result import Estimate
from ..trace import Trace
from .dephasing import detuning, unaliased
from .options import ReconstructionOptions
from .outcome import Outcome

# What a coordinate that gives the neighbour's state may be called.
_NEIGHBOURS = ("neighbour", "neighbor", "spectator")


class _Task(NamedTuple):
    """A joint fit, which a worker can run, and how its result joins the outcomes that it is for."""

    name: str
    fit: Callable[[], Spectrum | Coupling]
    members: list[Outcome]
    attach: Callable[[Outcome, Any], Outcome]


def with_implied_kind(outcome: Outcome) -> Outcome:
    """A sweep that states its number of π pulses is an echo, or with none a Ramsey sweep."""
    place, trace = outcome.coordinates, outcome.measurement.trace
    if outcome.kind or trace is None or "pulses" not in place or place.keys() & set(_NEIGHBOURS):
        return outcome
    kind = "hahn" if place["pulses"] else "ramsey"
    measurement = replace(outcome.measurement, kind=kind, trace=trace.replace(kind=kind))
    return replace(outcome, measurement=measurement)


def with_joint_fits(
    outcomes: list[Outcome], t1: float | Estimate | None, options: ReconstructionOptions
) -> list[Outcome]:
    """Give the outcomes that belong together what they show as a whole.

    Args:
        t1: For spectra, in place of a good T1 of the same qubit in the same source.
    """
    t1, outcomes = checked_t1(t1), list(map(_with_detuning, outcomes))
    tasks = [*_spectra(outcomes, t1), *_couplings(outcomes)]
    fits = options.spread(_result_or_cause, [each.fit for each in tasks])
    changed: dict[Outcome, Outcome] = {}
    for (name, _, members, attach), fit in zip(tasks, fits, strict=True):
        if isinstance(fit, str):
            changed[members[0]] = _noted(members[0], f"No {name}: {fit}")
        else:
            changed |= {each: attach(each, fit) for each in members}
    return [changed.get(each, each) for each in outcomes]


def _with_detuning(outcome: Outcome) -> Outcome:
    osc_freq = outcome.measurement.osc_freq
    if outcome.result is None or outcome.kind != "ramsey" or osc_freq is None:
        return outcome
    result = unaliased(outcome.result, osc_freq)
    return replace(outcome, result=result, derived={"detuning": detuning(result, osc_freq)})


def _spectra(outcomes: list[Outcome], t1: Estimate | None) -> Iterator[_Task]:
    for family in _families(outcomes, "pulses"):
        relaxations = _relaxations(outcomes, family[0], family[0].qubit)
        counts = [each.coordinates["pulses"] for each in family]
        fit = partial(noise_spectrum, _traces(family), counts, t1 or _t1(relaxations))
        yield _Task("noise spectrum", fit, [*family, *relaxations], _with_spectrum)


def _couplings(outcomes: list[Outcome]) -> Iterator[_Task]:
    for name in _NEIGHBOURS:
        for pair in _families(outcomes, name):
            if [each.coordinates[name] for each in pair] == [0, 1]:
                neighbour = pair[0].measurement.neighbour
                known = [] if neighbour is None else _relaxations(outcomes, pair[0], neighbour)
                is_echo = pair[0].coordinates.get("pulses") == 1
                fit = partial(zz_coupling, *_traces(pair), echo=is_echo, neighbour_t1=_t1(known))
                yield _Task("ZZ shift", fit, pair, _with_coupling)


def _result_or_cause(fit: Callable[[], Spectrum | Coupling]) -> Spectrum | Coupling | str:
    try:
        return fit()
    except InputError as error:
        return str(error)


def _with_coupling(outcome: Outcome, coupling: Coupling) -> Outcome:
    return replace(outcome, coupling=coupling, derived={"zz": coupling.zz})


def _with_spectrum(outcome: Outcome, spectrum: Spectrum) -> Outcome:
    """T2 becomes the joint one, since a line puts dips in a decay that mislead its own fit."""
    t2 = spectrum.t2.get(int(outcome.coordinates.get("pulses", 0)))
    derived = {"T2": t2} if t2 and not t2.reasons else {}
    return replace(outcome, spectrum=spectrum, derived=derived)


def _families(outcomes: Sequence[Outcome], name: str) -> Iterator[list[Outcome]]:
    """Yield, in order, the traces of a qubit and source that differ in one number alone."""
    families = defaultdict(list)
    for each in outcomes:
        others = each.coordinates
        if isinstance(others.pop(name, None), int | float) and each.result:
            place = _source(each), each.qubit, each.measurement.neighbour
            families[*place, *others.items()].append(each)
    for family in families.values():
        if len({each.coordinates[name] for each in family}) > 1:
            yield sorted(family, key=lambda each: each.coordinates[name])


def _relaxations(outcomes: Sequence[Outcome], beside: Outcome, qubit: int | None) -> list[Outcome]:
    """Return the good T1 sweeps of a qubit, in the source of another outcome."""
    return [
        each
        for each in outcomes
        if (_source(each), each.qubit, each.kind) == (_source(beside), qubit, "t1")
        if each.quality == "good"
    ]


def _t1(relaxations: Sequence[Outcome]) -> Estimate | None:
    """Return the mean of the sweeps' T1, with an error that covers their differences."""
    if not relaxations:
        return None
    values, errors = np.transpose([_t1_of_the_mean_signal(each) for each in relaxations])
    return Estimate(float(values.mean()), math.hypot(errors.mean(), values.std()), "s")


def _t1_of_the_mean_signal(relaxation: Outcome) -> tuple[float, float]:
    """Under a T1 that moves, decays start at its mean rate, and end more slowly."""
    t1, history = relaxation.estimates["T1"], relaxation.notable_history
    if history is None:
        return t1.value, t1.stderr
    course = history.estimates["T1"].value
    shortfall = t1.value * (1 - 1 / (np.nanmean(course) * np.nanmean(1 / course)))
    return t1.value - shortfall / 2, math.hypot(t1.stderr, shortfall / 2)


def _traces(outcomes: Sequence[Outcome]) -> list[Trace]:
    return [each.result.trace for each in outcomes if each.result]


def _source(outcome: Outcome) -> int:
    # Every outcome of one source has the very same settings, and two sources can share a name.
    return id(outcome.settings)


def _noted(outcome: Outcome, note: str) -> Outcome:
    return replace(outcome, measurement=replace(outcome.measurement, notes=(*outcome.notes, note)))
