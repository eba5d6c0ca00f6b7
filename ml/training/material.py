"""The hands that training draws on, real and synthetic."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from ml.errors import DataSetError, PoorFrameError
from ml.training.hands import Hand, synthetic_hand

_Example = TypeVar("_Example")

_HANDS_A_DRAW = 34
_MOST_REFUSED_IN_A_ROW = 300


@dataclass
class Material:
    real: list[Hand]
    synthetic_count: int
    _synthetic: dict[int, Hand] = field(default_factory=dict)

    def examples(
        self,
        make: Callable[[Hand], _Example],
        rng: np.random.Generator,
        real_share: float,
        also: Sequence[Hand] = (),
    ) -> Iterator[_Example]:
        """Without end, passing over frames that the engine refuses. Each draw has `also` in it."""
        refused = 0
        while refused < _MOST_REFUSED_IN_A_ROW:
            for hand in [*self._draw(rng, _HANDS_A_DRAW, real_share), *also]:
                refused += 1
                with suppress(PoorFrameError):
                    yield make(hand)
                    refused = 0
        raise DataSetError(
            "The networks trained so far refuse every frame. Give more --steps, and another --out."
        )

    def _draw(self, rng: np.random.Generator, count: int, real_share: float) -> list[Hand]:
        """Hands that are all different."""
        real = min(len(self.real), rng.binomial(count, real_share))
        hands = [self.real[index] for index in rng.choice(len(self.real), real, replace=False)]
        for number in rng.choice(self.synthetic_count, count - real, replace=False).tolist():
            if number not in self._synthetic:
                self._synthetic[number] = synthetic_hand(number)
            hands.append(self._synthetic[number])
        return hands
