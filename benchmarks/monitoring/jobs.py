"""Default jobs on a qubit that changes between shots. The shots come from closed formulas."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from qiskit_ibm_runtime.fake_provider import FakeFez

from qiskit_paraqnn import Outcome, ParaQNNDevice, Run, analyze, backend_from_profile
from qiskit_paraqnn.experiments import EXPERIMENTS
from qiskit_paraqnn.storage.jobs.results import essential_records

from ..scans.hardships import exponential

SHOTS = 1024
RUNS_PER_CHIP = 25
PROGRESS = (np.arange(SHOTS) + 0.5) / SHOTS
STATED = {"t1": 120e-6, "hahn": 90e-6, "ramsey": 90e-6}
THERMAL, P1_GIVEN_0, P0_GIVEN_1 = 0.01, 0.008, 0.02

Course = Callable[[np.random.Generator], np.ndarray]


def still(rng: np.random.Generator) -> np.ndarray:
    return np.zeros(SHOTS)


def step(size: float) -> Course:
    return lambda rng: size * (PROGRESS > 0.5)


def spell(size: float, length: float) -> Course:
    return lambda rng: size * (np.abs(PROGRESS - rng.uniform(0.1, 0.9)) < length / 2)


def switching(size: float, flips: int) -> Course:
    return lambda rng: size * (np.searchsorted(np.sort(rng.random(flips)), PROGRESS) % 2)


def ramp(size: float) -> Course:
    return lambda rng: size * PROGRESS


def rippling(u: np.ndarray) -> np.ndarray:
    """A coherent exchange with a defect, on top of the decay."""
    return np.exp(-u) * (0.85 + 0.15 * np.cos(math.tau * 1.6 * u))


class Case(NamedTuple):
    """A qubit's course through a job.

    Attributes:
        decay: The relative change of the decay time.
        detuning: Hertz.
        misreading: What is added to the chance of a wrong reading.
        envelope: What is left of the signal, against the delay over the decay time.
        ruined: The chance that a circuit reads a random level throughout the job.
        share: How many jobs to run, in units of `--runs`. False alarms need many, and the scans
            of fringes are slow.
    """

    kind: str
    decay: Course = still
    detuning: Course = still
    misreading: Course = still
    share: float = 0.5
    envelope: Callable[[np.ndarray], np.ndarray] = exponential
    ruined: float = 0.0


CASES = {
    "T1 is steady": Case("t1", share=5),
    "T1 is steady, misreadings grow by 3%": Case("t1", misreading=ramp(0.03), share=2),
    "T1 rises by 10% midway": Case("t1", step(0.1), share=2),
    "T1 falls by 10% midway": Case("t1", step(-0.1), share=2),
    "T1 halves midway": Case("t1", step(-0.5)),
    "T1 drifts by 25%": Case("t1", ramp(0.25)),
    "T1 drops to a third for 5% of the job": Case("t1", spell(-2 / 3, 0.05)),
    "T1 switches 6 times, by a factor 2.7": Case("t1", switching(-0.625, 6)),
    "T1 switches 40 times, by a factor 2.7": Case("t1", switching(-0.625, 40)),
    "T1 switches 200 times, by a factor 2.7": Case("t1", switching(-0.625, 200)),
    "T1 halves midway, with a ripple": Case("t1", step(-0.5), envelope=rippling),
    "T1 halves midway, with 5% of circuits ruined": Case("t1", step(-0.5), ruined=0.05),
    "T2 is steady": Case("hahn", share=2),
    "T2 falls by 25% midway": Case("hahn", step(-0.25)),
    "The frequency is steady": Case("ramsey", share=2),
    "The frequency jumps by 300 Hz": Case("ramsey", detuning=step(300), share=0.15),
    "The frequency jumps by 6 kHz": Case("ramsey", detuning=step(6e3), share=0.15),
    "The frequency switches 3 times, by 5 kHz": Case(
        "ramsey", detuning=switching(5e3, 3), share=0.15
    ),
}


@cache
def _metadata(kind: str) -> list[dict]:
    experiment = EXPERIMENTS[kind](qubit=0, backend=backend_from_profile())
    return [circuit.metadata for circuit in experiment.circuits()]


def job(case: Case, rng: np.random.Generator) -> tuple[list[dict], dict[str, np.ndarray]]:
    """Return records as a sampler's ExperimentData has them, and the truth at each shot."""
    metadata = _metadata(case.kind)
    delays = np.array([[each["xval"]] for each in metadata])
    polarity, phase, osc_freq = (
        np.array([[each["paraqnn"].get(name, 0.0)] for each in metadata])
        for name in ("polarity", "phase", "osc_freq")
    )
    decay_time = STATED[case.kind] * rng.uniform(0.8, 1.2) * (1 + case.decay(rng))
    kept = case.envelope(delays / decay_time)
    if case.kind == "t1":
        truth, excited = {"T1": decay_time}, THERMAL + (polarity - THERMAL) * kept
    elif case.kind == "hahn":
        truth, excited = {"T2": decay_time}, (1 - polarity * kept) / 2
    else:
        frequency = osc_freq[0] + rng.normal(0, 2e3) + case.detuning(rng)
        truth = {"Frequency": frequency, "T2star": decay_time}
        excited = (1 + kept * np.cos(math.tau * frequency * delays - phase)) / 2
    up, down = P1_GIVEN_0 + case.misreading(rng) / 2, P0_GIVEN_1 + case.misreading(rng)
    if case.ruined:
        is_ruined = rng.random(delays.shape) < case.ruined
        excited = np.where(is_ruined, rng.random(delays.shape), excited)
    bits = rng.random(excited.shape) < up + (1 - up - down) * excited
    records = [
        {
            "counts": {"0": SHOTS - int(row.sum()), "1": int(row.sum())},
            "memory": np.where(row, "1", "0").tolist(),
            "metadata": each,
        }
        for row, each in zip(bits, metadata, strict=True)
    ]
    return records, truth


def without_order(records: list[dict]) -> list[dict]:
    order = ("memory", "blocks", "span")
    return [{name: each[name] for name in each.keys() - order} for each in records]


def has_moved(outcome: Outcome) -> bool:
    return any(each.name in ("moved", "unsteady") for each in outcome.result.findings)


def detection_table(runs: int, rng: np.random.Generator) -> pd.DataFrame:
    """How often a change is reported, and how well the estimate holds the average over the job."""
    rows = {}
    for title, case in CASES.items():
        count, scores = math.ceil(runs * case.share), []
        for _ in range(count):
            records, truth = job(case, rng)
            ours, pooled = analyze([records, without_order(records)])
            name, course = next(iter(truth.items()))
            misses = [
                (e.value - course.mean()) / e.stderr if e.quality == "good" else math.nan
                for e in (ours.estimates[name], pooled.estimates[name])
            ]
            scores.append([has_moved(ours), *misses])
        found, *sigmas = np.transpose(scores)
        held = [f"{np.mean(np.abs(each) < 2):.0%}" for each in sigmas]
        rows[title] = [count, f"{found.mean():.1%}", *held]
    columns = ["Jobs", "Change reported", "Good, and within 2σ", "The same from counts alone"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


def cost_table(runs: int, rng: np.random.Generator) -> pd.DataFrame:
    """The mean CPU time to analyze a steady chip, from its bit strings or from its counts."""
    rows = {}
    for title, kinds in (("T1", ["t1"]), ("T1, Ramsey and echo", ["t1", "ramsey", "hahn"])):
        experiment = ParaQNNDevice(backend=FakeFez(), kinds=kinds)
        seed = int(rng.integers(2**31))
        data = experiment.run(analysis=None, memory=True, seed_simulator=seed).block_for_results()
        records = [{k: v for k, v in each.items() if k != "blocks"} for each in data.data()]
        seconds, alarms = np.zeros((max(runs // RUNS_PER_CHIP, 1), 2)), []
        for row in seconds:
            # The shots of a steady qubit are as likely in any other order.
            for each in records:
                rng.shuffle(each["memory"])
            for column, source in enumerate((without_order(records), records)):
                start = time.process_time()
                outcomes = analyze(Run(essential_records(source)))
                row[column] = time.process_time() - start
            alarms += [has_moved(each) for each in outcomes if each.result]
        plain, ordered = seconds.mean(axis=0)
        counted = f"{sum(alarms)} of {len(alarms):,}"
        rows[title] = [plain, ordered, f"{ordered / plain - 1:.0%}", counted]
    columns = ["From counts (s)", "With the order (s)", "Added", "False alarms"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)
