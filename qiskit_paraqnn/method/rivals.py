"""Rivals: explanations of a trace, each with its own prior. Those of one form are kept together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .truth import Form, Part, Points, evaluate

if TYPE_CHECKING:
    from .network.network import Network


class Parameter(NamedTuple):
    """A Gaussian prior, and where the fit starts if not at its mean. A width of 0 fixes it."""

    mean: ArrayLike
    width: ArrayLike
    start: ArrayLike | None = None


@dataclass(frozen=True, eq=False)
class Rivals:
    """Rivals of one form, a row each.

    Attributes:
        numbers: Shape `(3, rivals, p)`: the parameters' values, prior means and prior widths.
        log_odds: The log prior probability of each rival.
        shapes: Which of the network's shapes each has.
    """

    form: Form
    numbers: np.ndarray
    log_odds: np.ndarray
    shapes: np.ndarray

    @classmethod
    def of(cls, level: Parameter) -> Rivals:
        """Return one rival that is a level and nothing else."""
        return cls(Form(), np.empty((3, 1, 0)), np.zeros(1), np.zeros(1, int)).extended(level)

    def __len__(self) -> int:
        return len(self.log_odds)

    @property
    def values(self) -> np.ndarray:
        return self.numbers[0]

    @property
    def widths(self) -> np.ndarray:
        return self.numbers[2]

    @property
    def size(self) -> int:
        """The number of parameters, which is also the place of the next one."""
        return self.numbers.shape[2]

    @property
    def offsets(self) -> np.ndarray:
        """How many prior widths each value is from its prior mean."""
        widths = self.numbers[2]
        return (self.numbers[0] - self.numbers[1]) / (widths + (widths == 0))

    @property
    def starts_at_extremum(self) -> np.ndarray:
        """Whether the prior of each holds the phase of its main fringes."""
        main = self.form.parts[0]
        return self.widths[:, main.sine] < self.widths[:, main.cosine]

    def evaluate(self, network: Network, points: Points) -> np.ndarray:
        return evaluate(self.form, self.values, self.shapes, network, points)

    def shapes_of(self, values: np.ndarray) -> np.ndarray:
        """Return the shape of each row of `values`, in which every rival has equally many."""
        return self.shapes.repeat(len(values) // len(self))

    def take(self, rows: Sequence[int] | np.ndarray) -> Rivals:
        numbers = self.numbers.take(rows, axis=1)
        return Rivals(self.form, numbers, self.log_odds[rows], self.shapes[rows])

    def crossed(self, count: int) -> tuple[Rivals, np.ndarray]:
        """Repeat each rival, and return which repeat each row is."""
        rows, repeats = np.divmod(np.arange(count * len(self)), count)
        return self.take(rows), repeats

    def joined(self, other: Rivals) -> Rivals:
        return Rivals(
            self.form,
            np.concatenate([self.numbers, other.numbers], axis=1),
            np.concatenate([self.log_odds, other.log_odds]),
            np.concatenate([self.shapes, other.shapes]),
        )

    def extended(self, *parameters: Parameter) -> Rivals:
        """Append parameters, which the form must then be told of."""
        numbers = np.empty((3, len(self), self.size + len(parameters)))
        numbers[..., : self.size] = self.numbers
        for index, parameter in enumerate(parameters, self.size):
            _write(numbers, index, parameter)
        return Rivals(self.form, numbers, self.log_odds, self.shapes)

    def with_prior(self, index: int, parameter: Parameter) -> Rivals:
        numbers = self.numbers.copy()
        _write(numbers, index, parameter)
        return Rivals(self.form, numbers, self.log_odds, self.shapes)

    def started_at(self, index: int | slice | range, start: ArrayLike) -> Rivals:
        numbers = self.numbers.copy()
        numbers[0][:, index] = start
        return Rivals(self.form, numbers, self.log_odds, self.shapes)

    def moved(self, steps: ArrayLike) -> Rivals:
        numbers = self.numbers.copy()
        numbers[0] += steps
        return Rivals(self.form, numbers, self.log_odds, self.shapes)

    def times(self, log_odds: ArrayLike) -> Rivals:
        """Multiply the prior probabilities."""
        return Rivals(self.form, self.numbers, self.log_odds + log_odds, self.shapes)

    def with_form(self, **changes: Any) -> Rivals:
        return Rivals(replace(self.form, **changes), self.numbers, self.log_odds, self.shapes)

    def with_part(self, part: Part, **changes: Any) -> Rivals:
        parts = (replace(each, **changes) if each is part else each for each in self.form.parts)
        return self.with_form(parts=tuple(parts))


def _write(numbers: np.ndarray, index: int, parameter: Parameter) -> None:
    mean, width, start = parameter
    numbers[0, :, index] = mean if start is None else start
    numbers[1, :, index], numbers[2, :, index] = mean, width
