"""A trained network: its weights, the tables that a fit reads from them, and its file.

Version 1 of the file is safetensors with the tensors of `channels.first_weights`, and the metadata
`format`, `version`, `label` and `training` (JSON). A network that was adapted to a laboratory also
has `kept_shapes` and `kept_scores`: the shapes that it started from, and their odds.
"""

from __future__ import annotations

import hashlib
import json
import math
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ...errors import InputError, OptionError
from ...files import write_atomically
from .. import priors
from .channels import (
    DRIFT_COLOURS,
    IS_RATE_WALK,
    LAYERS,
    LOG_TIMES,
    SHARES,
    Channels,
    Weights,
    channels,
    first_weights,
    log_shares,
)
from .layers import Array, library, softplus

FORMAT = "qiskit-paraqnn-network"
VERSION = "1"
SHIPPED = Path(__file__).with_name("default.safetensors")
MOST_BYTES = 1_000_000


@dataclass(frozen=True)
class Training:
    """How a network was trained, and whether that helped.

    Attributes:
        traces: How many it was trained on.
        held_out: How many more were kept back to test it.
        gain: How much better it predicts a held-out trace than the network that it started from,
            as the mean gain in log evidence, in nats.
        gain_error: The standard error of `gain`.
    """

    traces: int
    held_out: int
    gain: float
    gain_error: float

    @property
    def helped(self) -> bool:
        """Whether the gain is more than two standard errors."""
        return self.gain > 2 * self.gain_error

    def __str__(self) -> str:
        verdict = "It helped" if self.helped else "It did not clearly help"
        return (
            f"Trained on {self.traces:,} traces. {verdict}: the log evidence of {self.held_out:,} "
            f"held-out traces changed by {self.gain:+.2f} ± {self.gain_error:.2f} each."
        )


@dataclass(frozen=True, eq=False)
class Network:
    """What ParaQNN has learned from many traces. `train` makes one, and `network=` takes it.

    Attributes:
        weights: Of the layers, their latent points and the prior odds.
        label: "default" for the one in the package.
        training: The held-out figure of its training.

    Examples:
        >>> from qiskit_paraqnn import Network
        >>> Network.default().save("copy.safetensors")
        >>> Network.load("copy.safetensors").name == Network.default().name
        True
    """

    weights: dict[str, np.ndarray] = field(repr=False)
    label: str = "trained"
    training: Training | None = None

    @staticmethod
    @cache
    def default() -> Network:
        """Return the network that comes with the package."""
        return Network.load(SHIPPED)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Network:
        """Read a file that `save` wrote.

        Raises:
            InputError: The file is missing, damaged, of another kind, or from a newer release.
        """
        try:
            if Path(path).stat().st_size > MOST_BYTES:
                raise OptionError(f"{path} is too large for a network: over {MOST_BYTES:,} bytes.")
            with safe_open(path, framework="numpy") as file:
                metadata = file.metadata() or {}
                weights = {name: file.get_tensor(name) for name in file.offset_keys()}
        except (OSError, SafetensorError, TypeError) as error:
            raise OptionError(f"Cannot read the `network` {path}: {error}") from None
        if metadata.get("format") != FORMAT:
            raise OptionError(f"{path} is a safetensors file, but not one that `train` made.")
        if metadata.get("version") != VERSION:
            raise OptionError(
                f"{path} has version {metadata.get('version')}, and this release reads version "
                f"{VERSION}: upgrade qiskit-paraqnn."
            )
        try:
            report = json.loads(metadata["training"])
            network = cls(weights, metadata["label"], report and Training(**report))
            network._check()
        except (KeyError, TypeError, ValueError, IndexError) as error:
            raise OptionError(f"{path} is damaged: {error}") from None
        return network

    def save(self, path: str | PathLike[str], *, replace: bool = False) -> None:
        """Write a safetensors file. With `replace`, it may take the place of another network."""
        if replace and Path(path).exists():
            try:
                Network.load(path)
            except InputError:
                raise InputError(f"{path} is not a network, so it is not replaced.") from None
        metadata = {"format": FORMAT, "version": VERSION, "label": self.label}
        metadata["training"] = json.dumps(self.training and asdict(self.training))
        tensors = {name: np.ascontiguousarray(each) for name, each in self.weights.items()}
        write_atomically(Path(path), save(tensors, metadata), replace=replace)

    def to_dict(self) -> dict[str, Any]:
        """Return plain values, for a configuration that is stored as JSON."""
        return {
            "label": self.label,
            "weights": {k: each.tolist() for k, each in self.weights.items()},
        }

    @classmethod
    def from_dict(cls, plain: dict[str, Any]) -> Network:
        return cls(
            {name: np.array(each) for name, each in plain["weights"].items()}, plain["label"]
        )

    @cached_property
    def name(self) -> str:
        """The label and a fingerprint of the weights, as results record it."""
        digest = hashlib.sha256(b"".join(self.weights[k].tobytes() for k in sorted(self.weights)))
        return f"{self.label}-{digest.hexdigest()[:8]}"

    @cached_property
    def alphas(self) -> np.ndarray:
        """Each layer's alpha."""
        return softplus(np.ravel([self.weights[f"layer{k}.raw_alpha"] for k in range(LAYERS)]))

    @cached_property
    def channels(self) -> Channels:
        return channels(self.weights)

    @cached_property
    def shapes(self) -> np.ndarray:
        return self.channels.shapes

    @cached_property
    def is_adapted(self) -> np.ndarray:
        """Which shapes were learned from a laboratory's archive."""
        count = len(self.weights["shape_latents"]) * ("kept_shapes" in self.weights)
        return np.isin(np.arange(self.shapes.shape[1]), range(1, 1 + count))

    @cached_property
    def slows_down(self) -> np.ndarray:
        """Which shapes have more left than the exponential, four decay times on."""
        late = self.shapes[0, :, np.searchsorted(LOG_TIMES, math.log(4))]
        return late < late[0] - 0.1

    @cached_property
    def has_long_tail(self) -> np.ndarray:
        """Which of those leave the exponential more at their end than at their start."""
        early, late = (self.shapes[0] - LOG_TIMES)[:, LOG_TIMES.searchsorted(np.log([0.2, 4]))].T
        return self.slows_down & (-late > early)

    @cached_property
    def shape_table(self) -> np.ndarray:
        """`shapes`, and then free modes for the shapes that no corpus held."""
        share = 1 / (1 + np.exp(-LOG_TIMES))
        orders = np.arange(1, priors.FREE_MODES + 1)[:, None]
        free = (np.cos(np.pi * orders * share) - np.cos(np.pi * orders / 2)) / orders**0.5
        return np.concatenate([self.shapes, free[:, None].repeat(self.shapes.shape[1], 1)])

    @cached_property
    def phase_table(self) -> np.ndarray:
        """The learned phase modes, and then free ones."""
        orders = np.arange(1, priors.FREE_MODES + 1)[:, None]
        return np.concatenate([self.channels.phases, np.sin(np.pi * orders * SHARES) / orders])

    @cached_property
    def drift_log_odds(self) -> np.ndarray:
        return log_shares(self.weights["drift_scores"])

    def drifts(self, points: int) -> np.ndarray:
        """Return the rms of each mode of each drift, for a trace of so many points.

        A slope that was learned over a few octaves is too rough to carry over many. So on a long
        trace the flattest spectrum is exactly 1/f.
        """
        learned = self.channels.drifts
        if points < priors.AVERAGED_POINTS:
            return learned
        falls = learned[1:, -1] / learned[1:, 0] * (1 - IS_RATE_WALK[1:])
        is_flattest = DRIFT_COLOURS[1 + falls.argmax()] == DRIFT_COLOURS
        pink = learned[:, :1] / np.sqrt(np.arange(1, learned.shape[1] + 1))
        return np.where(is_flattest[:, None], pink, learned)

    def shape_log_odds(self, kind: str | None) -> np.ndarray:
        """Return the log prior probability of each shape in this kind of experiment."""
        if kind in priors.SHAPE_CLASS:
            return self._shape_log_odds[priors.SHAPE_CLASS[kind]]
        return np.log(np.exp(self._shape_log_odds).mean(0))

    def log_odds(self, feature: priors.Feature) -> float:
        """Return the log odds that a trace has a feature, against that it has not."""
        return math.log(self.weights["feature_odds"][feature.value])

    @cached_property
    def _shape_log_odds(self) -> np.ndarray:
        return shape_log_odds(self.weights)

    def _check(self) -> None:
        for name, example in first_weights(len(self.weights["shape_latents"]), 0).items():
            if self.weights[name].shape != example.shape:
                raise ValueError(f"{name} has the shape {self.weights[name].shape}.")
        with np.errstate(all="ignore"):
            tables = [self.shape_table, self.phase_table, self.channels.drifts, self.drift_log_odds]
            tables += [self._shape_log_odds, np.log(self.weights["feature_odds"])]
        if not all(np.isfinite(each).all() for each in tables):
            raise ValueError("some weights are NaN, infinite or out of range.")
        if self._shape_log_odds.shape != (priors.SHAPE_CLASSES, self.shapes.shape[1]):
            raise ValueError("the shapes and their odds differ in number.")


def shape_log_odds(weights: Weights) -> Array:
    """Return the log prior probability of each shape, learned or kept, in each class."""
    learned = log_shares(weights["shape_scores"])
    if "kept_scores" not in weights:
        return learned
    xp, learned = library(learned), learned + math.log1p(-priors.KEPT_SHARE)
    kept = log_shares(weights["kept_scores"]) + math.log(priors.KEPT_SHARE)
    # Both sets begin with the exponential.
    plain = xp.logaddexp(learned[:, :1], kept[:, :1])
    return xp.concatenate([plain, learned[:, 1:], kept[:, 1:]], axis=1)
