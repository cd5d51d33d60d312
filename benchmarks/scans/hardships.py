"""Scans unlike the plain nights: other shapes, spacings, noise and courses."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from qiskit_paraqnn import Trace

from .histories import telegraph, wander

T1, T2STAR, FREQUENCY = 80e-6, 50e-6, 60e3

Envelope = Callable[[np.ndarray], np.ndarray]


class Case(NamedTuple):
    """A scan, what it runs along, and the T1 or the frequency at each position."""

    traces: list[Trace]
    along: np.ndarray
    truth: np.ndarray
    axis: tuple[str, str] = ("clock", "s")


def exponential(u: np.ndarray) -> np.ndarray:
    return np.exp(-u)


def two_rates(u: np.ndarray) -> np.ndarray:
    """Rates that differ by five, scaled so that the sum is 1/e at `u` = 1."""
    return 0.6 * np.exp(-0.55822 * u) + 0.4 * np.exp(-5 * 0.55822 * u)


def decays(
    rng: np.random.Generator,
    t1: np.ndarray,
    shots: int = 100,
    envelope: Envelope = exponential,
    times: np.ndarray | None = None,
    contrast: np.ndarray | float = 0.9,
) -> Case:
    times = np.linspace(0, 4 * T1, 21) if times is None else times
    return _counted(rng, times, 0.04 + contrast * envelope(times / t1[:, None]), shots, "t1", t1)


def fringes(
    rng: np.random.Generator,
    frequency: np.ndarray,
    shots: int = 100,
    envelope: Envelope = exponential,
    times: np.ndarray | None = None,
    phase: np.ndarray | float = 0.0,
    t2star: np.ndarray | float = T2STAR,
) -> Case:
    times = np.linspace(0, 1.5 * T2STAR, 31) if times is None else times
    wave = envelope(times / t2star) * np.cos(math.tau * frequency[:, None] * times - phase)
    return _counted(rng, times, 0.49 + 0.45 * wave, shots, "ramsey", frequency, phase)


def _counted(
    rng: np.random.Generator,
    times: np.ndarray,
    chances: np.ndarray,
    shots: int,
    kind: str,
    truth: np.ndarray,
    phase: np.ndarray | float = 0.0,
) -> Case:
    rows = zip(np.broadcast_to(times, chances.shape), rng.binomial(shots, chances), strict=True)
    traces = [Trace(own, ones / shots, shots, kind, phase) for own, ones in rows]
    return Case(traces, 60.0 * np.arange(truth.size), truth)


def steady(count: int = 200) -> np.ndarray:
    return np.full(count, T1)


def switching(rng: np.random.Generator, count: int = 200, factor: float = 0.4) -> np.ndarray:
    return T1 * factor ** telegraph(rng, count)


def hopping(rng: np.random.Generator, count: int = 200, size: float = 4e3) -> np.ndarray:
    return FREQUENCY + size * telegraph(rng, count)


def _with_gaps(rng: np.random.Generator) -> Case:
    kept = np.flatnonzero((rng.random(900) < 0.3) & (np.arange(900) // 150 % 3 != 1))
    t1 = switching(rng, 900) * np.exp(0.15 * wander(rng, 900))
    return decays(rng, t1[kept])._replace(along=1.7e9 + 20.0 * kept)


def _raw(rng: np.random.Generator, t1: np.ndarray) -> Case:
    """Volts that rise, under a gain and an offset that wander and jump."""
    times, count = np.linspace(0, 4 * T1, 21), t1.size
    gain = 1 + 0.1 * wander(rng, count) - 0.3 * telegraph(rng, count)
    offset = 3 + 0.2 * wander(rng, count) + 0.8 * telegraph(rng, count)
    values = offset[:, None] - gain[:, None] * np.exp(-times / t1[:, None])
    traces = [Trace(times, 1e-3 * each, kind="t1") for each in rng.normal(values, 0.04)]
    return Case(traces, 60.0 * np.arange(count), t1)


def _amplified(rng: np.random.Generator) -> Case:
    """A gain that moves the end level too, and noise that grows halfway."""
    times, gain = np.linspace(0, 4 * T1, 21), 1 + 0.2 * wander(rng, 200)[:, None]
    noise = np.repeat([0.02, 0.06], 100)[:, None]
    values = rng.normal(gain * (0.1 + np.exp(-times / T1)), noise)
    return Case([Trace(times, each, kind="t1") for each in values], np.arange(200.0), steady())


def _with_outliers(rng: np.random.Generator) -> Case:
    case = decays(rng, steady())
    traces = [
        each.replace(values=np.where(rng.random(21) < 0.03, rng.random(21).round(2), each.values))
        for each in case.traces
    ]
    return case._replace(traces=traces)


def _with_excess(rng: np.random.Generator) -> Case:
    case = decays(rng, steady(), shots=100)
    return case._replace(traces=[each.replace(shots=500) for each in case.traces])


def _drifting_within(rng: np.random.Generator) -> Case:
    """An offset that moves from point to point, and so within each sweep."""
    times = np.linspace(0, 4 * T1, 21)
    drift = lfilter([0.44], [1, -0.9], rng.normal(0, 0.03, 200 * 21)).reshape(200, 21)
    values = rng.normal(np.exp(-times / T1) + drift, 0.02)
    return Case([Trace(times, each, kind="t1") for each in values], np.arange(200.0), steady())


def _pink_gain(rng: np.random.Generator) -> Case:
    """A gain with a 1/f spectrum, which moves within sweeps as much as between them."""
    times, count = np.linspace(0, 4 * T1, 21), 150
    sizes = np.arange(1, count * 21 // 2 + 1) ** -0.5
    drift = np.fft.irfft(np.append(0, sizes * np.exp(1j * math.tau * rng.random(sizes.size))))
    gain = 1 + 0.04 * (drift / drift.std()).reshape(count, 21)
    values = rng.normal(gain * (0.3 + np.exp(-times / T1)), 0.01)
    return Case([Trace(times, e, kind="t1") for e in values], np.arange(150.0), steady(count))


def _ruined_circuit(rng: np.random.Generator) -> Case:
    """One early delay that reads too low in every sweep."""
    contrast = np.where(np.arange(21) == rng.integers(1, 6), 0.7, 0.9)
    return decays(rng, switching(rng), contrast=contrast)


def _caught_switching(rng: np.random.Generator) -> Case:
    """Shots that are interleaved, so that a sweep with a jump in it mixes both decays."""
    times, moments = np.linspace(0, 4 * T1, 21), np.arange(0, 32, 1 / 32)
    t1 = T1 * 0.4 ** (np.searchsorted(np.sort(rng.uniform(0, 32, 8)), moments) % 2).reshape(32, 32)
    chances = 0.04 + 0.9 * np.exp(-times / t1[..., None]).mean(1)
    return _counted(rng, times, chances, 200, "t1", np.exp(np.log(t1).mean(1)))


def _changing_shape(rng: np.random.Generator) -> Case:
    stretch = 1 - 0.35 * telegraph(rng, 200)[:, None]
    return decays(rng, steady(), 400, lambda u: np.exp(-(u**stretch)))


def _dip(rng: np.random.Generator) -> Case:
    flux = np.linspace(-0.1, 0.1, 101)
    peak = 1 + 5 / (1 + ((flux - rng.uniform(-0.06, 0.06)) / 0.004) ** 2)
    t1 = T1 * (1 + 1.5 * flux) / peak
    return decays(rng, t1)._replace(along=flux, axis=("flux", ""))


def _flux_arc(rng: np.random.Generator) -> Case:
    flux = np.linspace(-1, 1, 81)
    case = fringes(rng, 120e3 * np.sqrt(np.cos(flux + rng.uniform(-0.2, 0.2))), 30)
    return case._replace(along=flux, axis=("flux", ""))


def _rough_flux(rng: np.random.Generator) -> Case:
    """Many defects, most of them narrower than a step."""
    flux, widths = np.linspace(0, 1, 151), np.exp(rng.uniform(-7, -3.5, 12))
    peaks = rng.exponential(1, 12) / (1 + ((flux[:, None] - rng.random(12)) / widths) ** 2)
    return decays(rng, T1 / (1 + peaks.sum(1)))._replace(along=flux, axis=("flux", ""))


def _chevron(rng: np.random.Generator) -> Case:
    detuning, times = np.linspace(-10e6, 10e6, 61), np.linspace(0, 600e-9, 41)
    rabi = np.hypot(5e6, detuning)[:, None]
    excited = (5e6 / rabi) ** 2 * (1 - np.exp(-times / 1e-6) * np.cos(math.tau * rabi * times)) / 2
    case = _counted(rng, times, 0.03 + 0.92 * excited, 200, "rabi", rabi[:, 0])
    return case._replace(along=detuning, axis=("detuning", "Hz"))


def _detuning(rng: np.random.Generator, *, is_signed: bool) -> Case:
    applied, offset = np.linspace(-70e3, 70e3, 41), rng.uniform(-20e3, 20e3)
    phase = math.pi / 2 * (np.arange(31) % 2) * is_signed
    case = fringes(rng, applied + offset, phase=phase)
    truth = case.truth if is_signed else np.abs(case.truth)
    return case._replace(along=applied, truth=truth, axis=("detuning", "Hz"))


def _own_delays(rng: np.random.Generator, span: float) -> np.ndarray:
    return np.sort(rng.uniform(0, span, (200, 21)), axis=1)


HARDSHIPS: dict[str, Callable[[np.random.Generator], Case]] = {
    "Stretched decay, steady": lambda r: decays(r, steady(), 100, lambda u: np.exp(-(u**0.7))),
    "Two rates, switching": lambda r: decays(r, switching(r), 100, two_rates),
    "Gaussian decay, switching": lambda r: decays(r, switching(r), 100, lambda u: np.exp(-u * u)),
    "Gaussian fringes, switching": lambda r: fringes(r, hopping(r), 100, lambda u: np.exp(-u * u)),
    "The shape alone switches": _changing_shape,
    "T2* alone switches": lambda r: fringes(
        r, np.full(200, FREQUENCY), t2star=T2STAR * 0.3 ** telegraph(r, 200)[:, None]
    ),
    "Uneven clock with gaps": _with_gaps,
    "Random delays, T1": lambda r: decays(r, switching(r), times=_own_delays(r, 4 * T1)),
    "Random delays, Ramsey": lambda r: fringes(r, hopping(r), times=_own_delays(r, 1.5 * T2STAR)),
    "2 shots, steady": lambda r: decays(r, steady(500), 2),
    "2 shots, T1 switching": lambda r: decays(r, switching(r, 500), 2),
    "2 shots, frequency switching": lambda r: fringes(r, hopping(r, 500, 7e3), 2),
    "2 shots, T1 wandering": lambda r: decays(r, T1 * np.exp(0.3 * wander(r, 500)), 2),
    "100,000 shots, wandering": lambda r: decays(r, T1 * np.exp(0.2 * wander(r, 200)), 100_000),
    "Volts with a jumping readout, steady": lambda r: _raw(r, steady()),
    "Volts with a jumping readout, switching": lambda r: _raw(r, switching(r)),
    "Changing amplifier and noise, steady": _amplified,
    "Drift within each sweep, steady": _drifting_within,
    "A 1/f gain, steady": _pink_gain,
    "A ruined circuit, switching": _ruined_circuit,
    "Jumps within sweeps": _caught_switching,
    "3% outliers, steady": _with_outliers,
    "Excess noise, steady": _with_excess,
    "A fifth of the sweeps blank": lambda r: decays(
        r, switching(r), contrast=0.9 * (r.random((200, 1)) > 0.2)
    ),
    "A step of 10%": lambda r: decays(r, T1 * 1.1 ** (np.arange(200) > r.integers(50, 150))),
    "A new T1 in each sweep": lambda r: decays(r, T1 * np.exp(r.normal(0, 0.3, 200))),
    "Switching every third sweep": lambda r: decays(
        r, T1 * 0.4 ** ((r.random(200) < 0.3).cumsum() % 2)
    ),
    "Jumps to ever new values": lambda r: decays(
        r, T1 * np.exp(r.normal(0, 0.4, 201))[(r.random(200) < 0.05).cumsum()]
    ),
    "Three fluctuators": lambda r: fringes(
        r, FREQUENCY + sum(size * telegraph(r, 200) for size in (2e3, -4.5e3, 7e3))
    ),
    "Jumps of many fringes": lambda r: fringes(r, hopping(r, size=70e3)),
    "A slow swing": lambda r: decays(r, T1 * (1 + 0.3 * np.sin(np.arange(200) / 16 + r.normal()))),
    "Three traces": lambda r: decays(r, T1 * np.exp(r.normal(0, 0.2, 3)), 500),
    "A dip along flux": _dip,
    "A dozen dips along flux": _rough_flux,
    "A frequency along flux": _flux_arc,
    "A chevron": _chevron,
    "Detuning through zero": lambda r: _detuning(r, is_signed=False),
    "Detuning through zero, X and Y": lambda r: _detuning(r, is_signed=True),
}
