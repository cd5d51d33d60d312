"""Backends by name."""

from __future__ import annotations

from difflib import get_close_matches

from qiskit.exceptions import QiskitError
from qiskit.providers import BackendV2

from ..errors import InputError


def backend_by_name(name: str, *, fractional: bool = False) -> BackendV2:
    """Return a fake backend ("fake_fez", "FakeFez"), or a device of the saved account ("ibm_fez").

    Args:
        name: The backend's name, or the class name of a fake.
        fractional: Ask an IBM device for its fractional gates.
    """
    # The runtime takes most of a second to load, and profiles have no need of it.
    import qiskit_ibm_runtime as runtime
    from qiskit_ibm_runtime import fake_provider

    if name.lower().startswith("ibm_"):
        try:
            service = runtime.QiskitRuntimeService()
            return service.backend(name.lower(), use_fractional_gates=fractional)
        except runtime.accounts.AccountNotFoundError:
            raise InputError(
                f"{name} needs a saved IBM Quantum account: call "
                f"QiskitRuntimeService.save_account(token=..., instance=...) once in Python."
            ) from None
        except QiskitError as error:
            raise InputError(f"Cannot open {name}: {error.message}") from None

    fakes = {
        each.backend_name: each
        for each in vars(fake_provider).values()
        if isinstance(getattr(each, "backend_name", None), str)
    }
    for known, fake in fakes.items():
        if name.lower() in (known, fake.__name__.lower(), fake.__name__.lower().removesuffix("v2")):
            return fake()
    close = get_close_matches(
        "fake_" + name.lower().removeprefix("fake").lstrip("_"), fakes, 1, 0.8
    )
    raise InputError(
        f"Unknown backend {name!r}: use ibm_NAME for a device, or a fake such as "
        f"{close[0] if close else 'fake_fez'}."
    )
