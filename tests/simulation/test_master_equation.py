import math

import numpy as np
import pytest
import qutip
from hypothesis import given, settings
from hypothesis import strategies as st

from qiskit_paraqnn import InputError
from qiskit_paraqnn.simulation import solve_master_equation

TIMES = np.linspace(0, 10e-6, 101)


def population(times=TIMES, **options):
    return solve_master_equation(times, **options)[:, 1, 1].real


def test_undriven_qubit_relaxes_towards_zero():
    assert population(t1=4e-6, initial_state=(0, 1)) == pytest.approx(np.exp(-TIMES / 4e-6))


def test_coherence_precesses_at_the_detuning_and_decays_at_one_over_t2():
    states = solve_master_equation(
        TIMES, t1=8e-6, dephasing_rate=1e5, detuning=3e5, initial_state=(1, 1)
    )
    expected = 0.5 * np.exp(-TIMES * (1 / 16e-6 + 1e5 + 1j * math.tau * 3e5))
    assert states[:, 0, 1] == pytest.approx(expected)


def test_detuned_drive_follows_the_rabi_formula():
    expected = (3 / 5) ** 2 * np.sin(math.pi * 5e5 * TIMES) ** 2
    assert population(drive=3e5, detuning=4e5) == pytest.approx(expected, abs=1e-8)


def test_damped_drive_follows_torreys_solution():
    omega, relaxation, dephasing = math.tau * 4e5, 1 / 6e-6, 2e5
    transverse = relaxation / 2 + dephasing
    damping = (relaxation + transverse) / 2
    turning = math.sqrt(omega**2 - (relaxation - transverse) ** 2 / 4)
    steady = omega**2 / (2 * (omega**2 + relaxation * transverse))
    fringes = np.cos(turning * TIMES) + damping / turning * np.sin(turning * TIMES)
    expected = steady * (1 - np.exp(-damping * TIMES) * fringes)
    assert population(t1=6e-6, dephasing_rate=dephasing, drive=4e5) == pytest.approx(expected)


def test_ramped_drive_rotates_by_its_area():
    expected = np.sin(math.pi * 1e11 * TIMES**2 / 2) ** 2
    assert population(drive=lambda time: 1e11 * time) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(("length", "announced"), [(1e-9, True), (1e-7, False)])
def test_short_pi_pulse_after_a_long_rest_is_not_missed(length, announced):
    start, stop = 6.03e-6, 6.03e-6 + length
    flipped = population(
        [10e-6, 5e-6, 10e-6],
        drive=lambda time: 0.5 / length * (start <= time < stop),
        switch_times=(start, stop) if announced else (),
    )
    assert flipped == pytest.approx([1, 0, 1], abs=1e-6)


def test_time_dependent_drive_and_dephasing_agree_with_qutip():
    def drive(time):
        return 1.5e6 * math.exp(-(((time - 4e-6) / 2e-6) ** 2))

    def dephasing(time):
        return 2e5 * (1 + 0.5 * math.sin(2e6 * time))

    states = solve_master_equation(
        TIMES, t1=7e-6, dephasing_rate=dephasing, drive=drive, detuning=2e5, initial_state=(2, 1j)
    )
    x, z = qutip.sigmax(), qutip.sigmaz()
    reference = qutip.mesolve(
        [math.pi * 0.2 * z, [math.pi * x, lambda t: 1e-6 * drive(1e-6 * t)]],
        qutip.Qobj([[2], [1j]]).unit(),
        TIMES * 1e6,
        c_ops=[
            qutip.destroy(2) / math.sqrt(7),
            qutip.QobjEvo([z, lambda t: math.sqrt(1e-6 * dephasing(1e-6 * t) / 2)]),
        ],
        options={"rtol": 1e-10, "atol": 1e-12},
    )
    assert states == pytest.approx(np.array([each.full() for each in reference.states]), abs=1e-7)


@settings(max_examples=15)
@given(st.floats(1e-6, 1e-3), st.floats(0, 1e6), st.floats(-2e6, 2e6), st.floats(-2e6, 2e6))
def test_state_stays_a_density_matrix(t1, dephasing, drive, detuning):
    states = solve_master_equation(
        TIMES, t1=t1, dephasing_rate=dephasing, drive=drive, detuning=detuning
    )
    assert np.linalg.eigvalsh(states).min() > -1e-8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"times": [-1e-6, 0]}, "times"),
        ({"times": []}, "times"),
        ({"t1": 0}, "t1"),
        ({"dephasing_rate": -1}, "dephasing_rate"),
        ({"drive": lambda time: math.nan}, "finite"),
        ({"initial_state": (0, 0)}, "initial_state"),
        ({"times": [0, 8], "drive": 1e6}, "seconds"),
    ],
)
def test_unphysical_input_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        population(**options)
