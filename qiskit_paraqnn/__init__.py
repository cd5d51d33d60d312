"""Qubit coherence from measured data alone, with error bars and a verdict."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import InputError as InputError
    from .errors import ParaQNNError as ParaQNNError
    from .reconstruction import reconstruct as reconstruct
    from .reconstruction import reconstruct_many as reconstruct_many
    from .result import Estimate as Estimate
    from .result import Finding as Finding
    from .result import Reconstruction as Reconstruction
    from .trace import Stage as Stage
    from .trace import Trace as Trace

# Names load on first use: torch and Qiskit take seconds, and many callers need only one of them.
_MODULES = {
    "errors": ["InputError", "ParaQNNError"],
    "trace": ["Stage", "Trace"],
    "result": ["Estimate", "Finding", "Reconstruction"],
    "reconstruction": ["reconstruct", "reconstruct_many"],
    "experiments": [
        "ParaQNNAnalysis",
        "ParaQNNDriveDecayProbe",
        "ParaQNNRabi",
        "ParaQNNT1",
        "ParaQNNT2Hahn",
        "ParaQNNT2Ramsey",
        "ParaQNNDevice",
        "DeviceResult",
        "characterize",
    ],
    "devices": ["backend_from_profile", "load_profile", "profile_from_backend", "save_profile"],
    "offline": ["Outcome", "analyze", "export_estimates"],
    "storage.runs": ["Run"],
    "storage.sources": ["load_run", "save_run"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
