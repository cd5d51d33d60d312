"""From points in the IQ plane to one real signal."""

import numpy as np

from ..errors import InputError


def project_iq(times: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Project averaged IQ points on the axis along which they move.

    A mixture of |0> and |1> lies on the line between the two readout clouds, so the principal
    axis holds all of the signal. It points towards the start of the sweep, which makes the result
    independent of the readout phase.

    Args:
        times: Shape `(n,)`.
        points: Complex, shape `(n,)`.
    """
    if points.shape != times.shape or not points.size:
        raise InputError(f"Got {points.size} IQ points for {times.size} times.")
    if not np.isfinite(points).all():
        raise InputError("IQ points must be finite, not NaN or infinite.")
    centred = points - points.mean()
    # Squaring doubles each angle, so that points at both ends of the axis add up.
    signal = (points * np.exp(-0.5j * np.angle(np.sum(centred**2)))).real
    return signal if signal[np.argmin(times)] >= signal.mean() else -signal
