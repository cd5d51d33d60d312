"""Textbook curves, and counts drawn from them."""

import numpy as np

from qiskit_paraqnn import reconstruct

T = 50e-6
TIMES = np.linspace(0, 4 * T, 101)


def decay(times=TIMES, amplitude=0.9, level=0.04):
    return level + amplitude * np.exp(-times / T)


def fringes(times=TIMES, frequency=2 / T, amplitude=0.45, envelope=None):
    envelope = np.exp(-times / T) if envelope is None else envelope
    return 0.5 + amplitude * envelope * np.cos(2 * np.pi * frequency * times)


def counted(population, seed=2000, shots=1000):
    return np.random.default_rng(seed).binomial(shots, np.clip(population, 0, 1)) / shots


def measure(population, kind, times=TIMES, seed=2000, **options):
    return reconstruct(times, counted(population, seed), 1000, kind, **options)


def assert_right(estimate, truth, rel):
    assert estimate.quality == "good", estimate.reasons
    assert abs(estimate.value / truth - 1) < rel
    assert abs(estimate.value - truth) < 3 * estimate.stderr < 3 * rel * truth


def names(result):
    return [finding.name for finding in result.findings]


def rms(error):
    return float(np.sqrt(np.mean(np.square(error))))
