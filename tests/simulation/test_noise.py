from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import welch

from qiskit_paraqnn import InputError
from qiskit_paraqnn.simulation import apply_spam, gaussian_noise, pink_noise, telegraph_noise

GAUSSIAN = partial(gaussian_noise, sigma=0.08)
TELEGRAPH = partial(telegraph_noise, amplitude=0.1, flip_chance=0.02)
PINK = partial(pink_noise, rms=0.06)


@pytest.mark.parametrize(("noise", "rms", "slope"), [(GAUSSIAN, 0.08, 0), (PINK, 0.06, -1)])
def test_noise_has_its_size_and_its_spectrum(noise, rms, slope):
    values = noise(100_000, seed=0)
    frequency, power = (each[2:-1] for each in welch(values, nperseg=1024))
    assert values.std() == pytest.approx(rms, rel=0.01)
    assert np.polyfit(np.log(frequency), np.log(power), 1)[0] == pytest.approx(slope, abs=0.03)


def test_telegraph_has_two_levels_and_flips_at_its_rate_from_either():
    values = TELEGRAPH(200_000, seed=0)
    assert set(values) == {-0.1, 0.1}
    assert np.mean(np.diff(values) != 0) == pytest.approx(0.02, rel=0.05)
    assert {TELEGRAPH(1, seed=seed)[0] for seed in range(10)} == {-0.1, 0.1}


def test_spam_shrinks_the_contrast_about_one_half():
    assert apply_spam([0, 0.5, 1], error=0.02) == pytest.approx([0.02, 0.5, 0.98])


@given(st.sampled_from([GAUSSIAN, TELEGRAPH, PINK]), st.integers(1, 50), st.integers(0, 2**32))
def test_seed_or_generator_fixes_the_noise_at_any_length(noise, count, seed):
    values = noise(count, seed=seed)
    assert values.shape == (count,)
    assert np.array_equal(values, noise(count, seed=np.random.default_rng(seed)))


@pytest.mark.parametrize(
    ("noise", "options"),
    [
        (GAUSSIAN, {"sigma": -1}),
        (PINK, {"rms": np.nan}),
        (PINK, {"n_points": 0}),
        (TELEGRAPH, {"flip_chance": 2}),
    ],
)
def test_bad_option_is_refused_by_name(noise, options):
    with pytest.raises(InputError, match=next(iter(options))):
        noise(**{"n_points": 10, **options})
