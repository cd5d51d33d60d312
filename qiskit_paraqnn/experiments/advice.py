"""Warnings about a run, shown at the user's own line."""

import inspect
import warnings

_LIBRARIES = ("qiskit_paraqnn.", "qiskit_experiments.")


class SimulatorWarning(UserWarning):
    """The backend lacks something that the experiment needs for a meaningful result."""


def advise(message: str, category: type[Warning] = SimulatorWarning) -> None:
    """Warn, from the first frame outside this package and qiskit-experiments."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith(_LIBRARIES):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
