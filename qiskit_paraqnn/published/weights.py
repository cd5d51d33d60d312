"""The published network on disk: a safetensors file, which holds no code.

Version 1 has the tensors `layer<i>.weight`, `layer<i>.bias` and `layer<i>.raw_alpha`, and the
metadata `format`, `version` and `settings` (JSON).
"""

import json
from dataclasses import asdict
from os import PathLike
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from ..errors import InputError
from ..files import write_atomically
from .network import PublishedNetwork
from .settings import PublishedSettings

FORMAT = "qiskit-paraqnn-published-network"
VERSION = "1"


def save_network(network: PublishedNetwork, path: str | PathLike[str]) -> None:
    """Write a network's weights and settings to `path`. Only another such file is replaced.

    Examples:
        >>> from qiskit_paraqnn.published import PublishedNetwork, PublishedSettings, save_network
        >>> save_network(PublishedNetwork(PublishedSettings(width=8)), "paper.safetensors")
    """
    settings = json.dumps(asdict(network.settings))
    data = save(network.state_dict(), {"format": FORMAT, "version": VERSION, "settings": settings})
    write_atomically(Path(path), data, replace=_is_network(path), make_folder=False)


def _is_network(path: str | PathLike[str]) -> bool:
    try:
        load_network(path)
    except InputError:
        return False
    return True


def load_network(path: str | PathLike[str]) -> PublishedNetwork:
    """Read a network that `save_network` wrote, onto the CPU.

    Raises:
        InputError: The file is missing, damaged, of another kind, or from a newer release.

    Examples:
        >>> from qiskit_paraqnn.published import PublishedNetwork, PublishedSettings
        >>> from qiskit_paraqnn.published import load_network, save_network
        >>> save_network(PublishedNetwork(PublishedSettings(width=8)), "narrow.safetensors")
        >>> load_network("narrow.safetensors").settings.width
        8
    """
    try:
        with safe_open(path, framework="pt") as file:
            metadata = file.metadata() or {}
            weights = {name: file.get_tensor(name) for name in file.offset_keys()}
    except (OSError, SafetensorError) as error:
        raise InputError(f"Cannot read {path} as a safetensors file: {error}") from None
    if metadata.get("format") != FORMAT:
        raise InputError(f"{path} is a safetensors file, but not one that `save_network` wrote.")
    if metadata.get("version") != VERSION:
        raise InputError(
            f"{path} has version {metadata.get('version')}, and this release reads version "
            f"{VERSION}: upgrade qiskit-paraqnn."
        )
    try:
        network = PublishedNetwork(PublishedSettings(**json.loads(metadata["settings"])))
        network.load_state_dict(weights)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    if not all(weight.isfinite().all() for weight in network.parameters()):
        raise InputError(f"{path} is damaged: some weights are NaN or infinite.")
    return network
