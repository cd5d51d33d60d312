"""T1, Ramsey and Hahn echo. Positional arguments are those of the stock experiments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from qiskit.circuit import QuantumCircuit
from qiskit.providers import BackendV2
from qiskit_experiments.framework import Options

from ..errors import InputError
from .circuits import hahn_circuit, placement, ramsey_circuit, t1_circuit
from .options import check_size
from .sweep import Setting, SweepExperiment

# Periods of the default virtual detuning: across the user's delays, and across the default ones.
_RAMSEY_PERIODS, _SIGNED_PERIODS = 16, 5
_POINTS_PER_PERIOD = 5


class ParaQNNT1(SweepExperiment):
    """Energy relaxation. Reports `T1`.

    The default sweep spends a tenth of its circuits at zero delay and a fifth on |0> left to
    idle, because most of the variance of T1 comes from not knowing the two end levels.

    Args:
        physical_qubits: A list of one qubit.
        delays: Seconds. By default they are placed around the expected time.
        backend: Where to run, unless `run` is given one.
        qubit: The qubit, in place of `physical_qubits`.
        num_points: Circuits in the default sweep; 51.
        expected_time: A guess of T1 in seconds, in place of the target's.
        references: Whether to measure the end level. By default only without `delays`.

    Examples:
        >>> from qiskit_paraqnn import ParaQNNT1, backend_from_profile
        >>> backend = backend_from_profile(seed=1)
        >>> data = ParaQNNT1(qubit=0).run(backend).block_for_results()
        >>> found = data.analysis_results("T1", dataframe=True).value.item()
        >>> abs(found.nominal_value - 120e-6) < 3 * found.std_dev
        True
    """

    kind = "t1"
    _default_points = 51

    def __init__(
        self,
        physical_qubits: Sequence[int] | None = None,
        delays: ArrayLike | None = None,
        backend: BackendV2 | None = None,
        *,
        qubit: int | None = None,
        num_points: int | None = None,
        expected_time: float | None = None,
        references: bool | None = None,
    ) -> None:
        super().__init__(
            physical_qubits,
            qubit,
            backend,
            delays=delays,
            num_points=num_points,
            expected_time=expected_time,
            references=references,
        )

    @classmethod
    def _default_experiment_options(cls) -> Options:
        options = super()._default_experiment_options()
        options.update_options(delays=None, references=None)
        return options

    def _sweep(self, setting: Setting) -> list[QuantumCircuit]:
        options = self.experiment_options
        expected = options.expected_time or setting.expected.t1
        delays = _delays(options, placement.t1_delays, self._num_points, expected)
        count = self._num_points if options.delays is None else delays.size
        references = placement.t1_reference_count(count) * _wants_references(options)
        return relaxation_sweep(setting, delays, references, expected)


class ParaQNNT2Ramsey(SweepExperiment):
    """Free dephasing. Reports `T2star`, `detuning`, and `Frequency`, which is `osc_freq` plus that.

    The default sweep measures X and Y, so that both frequencies have a sign.

    Args:
        physical_qubits: A list of one qubit.
        delays: Seconds. By default they are uneven and start dense, which suits detunings of up to
            1 MHz, and a T2* from a fiftieth of the expected time to three times it.
        backend: Where to run, unless `run` is given one.
        osc_freq: The virtual detuning in hertz. By default it draws a few periods across the sweep.
        qubit: The qubit, in place of `physical_qubits`.
        num_points: Circuits in the default sweep; 101.
        expected_time: A guess of T2* in seconds, in place of the target's T2.
        signed: Whether to measure Y as well as X. By default only without `delays`, each of which
            it plays twice.

    Examples:
        >>> from qiskit_paraqnn import ParaQNNT2Ramsey, backend_from_profile
        >>> backend = backend_from_profile(seed=1)
        >>> data = ParaQNNT2Ramsey(qubit=0).run(backend).block_for_results()
        >>> found = data.analysis_results("detuning", dataframe=True).value.item()
        >>> abs(found.nominal_value - 2e3) < 3 * found.std_dev
        True
    """

    kind = "ramsey"
    _default_points = 101

    def __init__(
        self,
        physical_qubits: Sequence[int] | None = None,
        delays: ArrayLike | None = None,
        backend: BackendV2 | None = None,
        osc_freq: float | None = None,
        *,
        qubit: int | None = None,
        num_points: int | None = None,
        expected_time: float | None = None,
        signed: bool | None = None,
    ) -> None:
        super().__init__(
            physical_qubits,
            qubit,
            backend,
            delays=delays,
            osc_freq=osc_freq,
            signed=signed,
            num_points=num_points,
            expected_time=expected_time,
        )

    @classmethod
    def _default_experiment_options(cls) -> Options:
        options = super()._default_experiment_options()
        options.update_options(delays=None, osc_freq=None, signed=None)
        return options

    def _sweep(self, setting: Setting) -> list[QuantumCircuit]:
        delays, phases, osc_freq = self._fringes(setting)
        return [
            ramsey_circuit(delay, setting.grid, osc_freq=osc_freq, phase=phase)
            for delay, phase in zip(delays.tolist(), phases.tolist(), strict=True)
        ]

    def _fringes(self, setting: Setting) -> tuple[np.ndarray, np.ndarray, float]:
        """Return the delays, their phases and the virtual detuning."""
        options = self.experiment_options
        expected = options.expected_time or setting.expected.t2
        if options.delays is None:
            if options.signed is False:
                raise InputError("The default sweep needs X and Y: for X alone, pass `delays`.")
            delays, phases = placement.signed_sweep(
                self._num_points, expected, options.osc_freq or 0
            )
            suited = _SIGNED_PERIODS / delays.max()
        else:
            delays = np.array(options.delays)
            phases, suited = np.zeros(delays.size), _resolved_frequency(delays)
            if options.signed:
                delays, phases = placement.in_both_quadratures(delays)
        osc_freq = float(f"{suited:.2g}") if options.osc_freq is None else options.osc_freq
        return delays, phases, osc_freq

    def _metadata(self) -> dict[str, Any]:
        return super()._metadata() | {"osc_freq": self._fringes(self._setting())[2]}


class ParaQNNT2Hahn(SweepExperiment):
    """Dephasing with slow noise refocused. Reports `T2`.

    In the default sweep the last pulse is reversed in about every other circuit. The two
    mirrored decays meet at the end level, which then need not be waited for.

    Args:
        physical_qubits: A list of one qubit.
        delays: Total delays in seconds. By default they are placed around the expected time.
        num_echoes: How many π pulses. With several, times and `T2` include their length.
        backend: Where to run, unless `run` is given one.
        qubit: The qubit, in place of `physical_qubits`.
        num_points: Circuits in the default sweep; 51.
        expected_time: A guess of T2 in seconds, in place of the target's.
        references: Whether to mirror points. By default only without `delays`.
        sequence: How several pulses are played: "cpmg", or "xy8" for a multiple of 8.

    Examples:
        >>> from qiskit_paraqnn import ParaQNNT2Hahn, backend_from_profile
        >>> backend = backend_from_profile(seed=1)
        >>> data = ParaQNNT2Hahn(qubit=0).run(backend).block_for_results()
        >>> found = data.analysis_results("T2", dataframe=True).value.item()
        >>> abs(found.nominal_value - 90e-6) < 3 * found.std_dev
        True
    """

    kind = "hahn"
    _default_points = 51

    def __init__(
        self,
        physical_qubits: Sequence[int] | None = None,
        delays: ArrayLike | None = None,
        num_echoes: int = 1,
        backend: BackendV2 | None = None,
        *,
        qubit: int | None = None,
        num_points: int | None = None,
        expected_time: float | None = None,
        references: bool | None = None,
        sequence: str | None = None,
    ) -> None:
        super().__init__(
            physical_qubits,
            qubit,
            backend,
            delays=delays,
            num_echoes=num_echoes,
            sequence=sequence,
            num_points=num_points,
            expected_time=expected_time,
            references=references,
        )

    @classmethod
    def _default_experiment_options(cls) -> Options:
        options = super()._default_experiment_options()
        options.update_options(delays=None, num_echoes=1, references=None, sequence="cpmg")
        return options

    def _sweep(self, setting: Setting) -> list[QuantumCircuit]:
        options = self.experiment_options
        expected = options.expected_time or setting.expected.t2
        delays = _delays(options, placement.echo_delays, self._num_points, expected)
        mirrored = _wants_references(options)
        polarities = placement.echo_polarities(delays) if mirrored else np.ones(delays.size, int)
        return echo_sweep(setting, delays, polarities, options.num_echoes, options.sequence)


def relaxation_sweep(
    setting: Setting, delays: np.ndarray, references: int, expected: float
) -> list[QuantumCircuit]:
    """Return the circuits of a T1 sweep, and then a number that measure its end level."""
    idle = max(placement.REFERENCE_IDLE * expected, delays.max())
    circuits = [t1_circuit(delay, setting.grid) for delay in delays]
    return circuits + [t1_circuit(idle, setting.grid, polarity=0) for _ in range(references)]


def echo_sweep(
    setting: Setting, delays: np.ndarray, polarities: np.ndarray, pulses: int, sequence: str
) -> list[QuantumCircuit]:
    """Return the circuits of one decay under a number of π pulses."""
    check_size(pulses * delays.size)
    return [
        hahn_circuit(
            delay,
            setting.grid,
            num_echoes=pulses,
            polarity=polarity,
            sequence=sequence,
            pulse_duration=setting.expected.durations.get("x", 0.0),
        )
        for delay, polarity in zip(delays, polarities.tolist(), strict=True)
    ]


def _resolved_frequency(delays: np.ndarray) -> float:
    """Return a virtual detuning that the user's own delays show well."""
    steps = np.diff(np.unique(delays))
    if not steps.size:
        return 0.0
    return min(_RAMSEY_PERIODS / steps.sum(), 1 / (_POINTS_PER_PERIOD * np.median(steps)))


def _wants_references(options: Options) -> bool:
    return options.delays is None if options.references is None else options.references


def _delays(
    options: Options, place: Callable[[int], np.ndarray], count: int, expected: float
) -> np.ndarray:
    if options.delays is not None:
        return np.array(options.delays)
    if _wants_references(options):
        return expected * place(count)
    return expected * np.linspace(0, placement.EVEN_SPAN, count)
