import numpy as np
import pytest

from qiskit_paraqnn import Estimate, Reconstruction, Trace


@pytest.fixture
def known_result():
    """Build the result that a perfect analysis of a damped oscillation would give."""

    def build(times, frequency, decay, *, polarity=1, shots=1000):
        def curve(t):
            return 0.5 + 0.45 * np.exp(-t / decay) * np.cos(2 * np.pi * frequency * t)

        coherent = 0.5 + np.multiply(polarity, curve(times) - 0.5)
        values = np.random.default_rng(3).binomial(shots, coherent) / shots
        return Reconstruction(
            trace=Trace(times, values, shots, polarity=polarity),
            coherent=coherent,
            noise=np.sqrt(coherent * (1 - coherent) / shots),
            estimates={
                "decay_time": Estimate(decay, 0.0312 * decay, "s"),
                "frequency": Estimate(frequency, 0.001 * frequency, "Hz"),
            },
            findings=(),
            switch_times=(),
            loss_history=np.zeros(1),
            alpha_history=np.zeros((1, 2)),
            trajectory=lambda t: (curve(t), np.full(t.shape, 0.005)),
        )

    return build
