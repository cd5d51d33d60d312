"""Backends by name."""

from __future__ import annotations

from difflib import get_close_matches
from typing import Any

from qiskit.exceptions import QiskitError
from qiskit.providers import BackendV2

from ..errors import InputError, ParaQNNError


def saved_account() -> Any:
    """Return the QiskitRuntimeService of the account that the user has saved."""
    from qiskit_ibm_runtime import QiskitRuntimeService

    try:
        return QiskitRuntimeService()
    except (QiskitError, OSError, ValueError) as error:
        # The error's own text is left out, since it can quote the account.
        raise ParaQNNError(
            f"Cannot open your IBM Quantum account ({type(error).__name__}). Check the network, "
            f"and that an account is saved: QiskitRuntimeService.save_account(token=...)."
        ) from None


def backend_by_name(name: str, *, fractional: bool = False) -> BackendV2:
    """Return a fake backend ("fake_fez", "FakeFez"), or a device of the saved account ("ibm_fez").

    Args:
        name: The backend's name, or the class name of a fake.
        fractional: Ask an IBM device for its fractional gates.
    """
    # The runtime takes most of a second to load, and profiles have no need of it.
    from qiskit_ibm_runtime import fake_provider

    if name.lower().startswith("ibm_"):
        service = saved_account()
        try:
            return service.backend(name.lower(), use_fractional_gates=fractional)
        except QiskitError as error:
            raise InputError(f"Cannot open {name}: {error.message}") from None
        except OSError as error:
            raise ParaQNNError(
                f"Cannot open {name} ({type(error).__name__}): check the network."
            ) from None

    fakes = {
        each.backend_name: each
        for each in vars(fake_provider).values()
        if isinstance(getattr(each, "backend_name", None), str)
    }
    for known, fake in fakes.items():
        if name.lower() in (known, fake.__name__.lower(), fake.__name__.lower().removesuffix("v2")):
            return fake()
    cities = [known.removeprefix("fake_") for known in fakes]
    close = get_close_matches(name.lower().removeprefix("fake").lstrip("_"), cities, 1, 0.7)
    raise InputError(
        f"Unknown backend {name!r}: use ibm_NAME for a device, or a fake such as "
        f"fake_{close[0] if close else 'fez'}."
    )
