"""What the engine and every published method have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, Protocol, Self, TypeVar

import numpy as np

from ml.arrays import Array
from ml.progress import tracked


class Storable(Protocol):
    def to_bytes(self) -> bytes: ...


Features = TypeVar("Features", bound=Storable)


class Method(ABC, Generic[Features]):
    """A score is higher for more alike, and a match from `threshold` up.

    `fitting` says in a sentence what the method has learnt from.
    """

    name: str
    threshold: float
    fitting: str

    @abstractmethod
    def extract(self, frame: Array) -> Features:
        """From a grey uint8 array. Raises `PoorFrameError`, with advice, on a poor frame."""

    @abstractmethod
    def compare(self, probe: Features, enrolment: Sequence[Features]) -> float: ...

    @abstractmethod
    def stages(self, frame: Array) -> dict[str, Array]:
        """An 8-bit picture of each step of `extract`, by its caption."""

    def overlay(self, probe: Array, reference: Array) -> Array | None:
        """A picture of two frames laid over each other, if the method aligns them."""
        return None

    def fitted_to(self, enrolments: Sequence[Sequence[Features]]) -> Self:
        """A method that adapts to the people enrolled gives a copy that has done so."""
        return self

    def search_threshold(self, hands: int) -> float:
        return self.threshold

    def compare_all(
        self, probes: Sequence[Features], enrolments: Sequence[Sequence[Features]]
    ) -> Array:
        """Probes x enrolments."""
        return np.array(
            [
                [self.compare(probe, enrolment) for enrolment in enrolments]
                for probe in tracked(probes, "Comparing", len(probes))
            ]
        )


def best_of_each(scores: Array, enrolments: Sequence[Sequence[object]]) -> Array:
    """From probes x all the enrolments' samples in a row, to probes x enrolments."""
    starts = np.cumsum([0, *map(len, enrolments)])[:-1]
    return np.asarray(np.maximum.reduceat(scores, starts, axis=1))
