"""The options that travel from a caller to the method."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, TypeVar

from ..errors import OptionError
from ..method.reconstruction import checked_network
from ..seeds import checked_seed

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class ReconstructionOptions:
    """The keywords of `reconstruct_many`, checked before anything is measured or read.

    Every field is passed on by its name, and is an option of `ParaQNNAnalysis` unless it is the
    executor. A `seed` of None is a saved run's own, or else 0.
    """

    seed: int | None = None
    network: Any = None
    device: str = "cpu"
    executor: Executor | None = None

    def __post_init__(self) -> None:
        if self.seed is not None:
            object.__setattr__(self, "seed", checked_seed(self.seed))
        object.__setattr__(self, "network", checked_network(self.network))
        if not isinstance(self.executor, Executor | None):
            raise OptionError(
                f"`executor` must be a concurrent.futures.Executor, such as a Dask client's "
                f"`get_executor()`: got {type(self.executor).__name__}."
            )

    def spread(self, work: Callable[..., _Result], *arguments: Sequence[Any]) -> Iterator[_Result]:
        """Like `map`, on the executor if there is one. Dask takes no iterators."""
        return self.executor.map(work, *arguments) if self.executor else map(work, *arguments)
