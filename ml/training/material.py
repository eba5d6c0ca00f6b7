"""The hands that training draws on, real and synthetic."""

from dataclasses import dataclass, field

import numpy as np

from ml.training.hands import Hand, synthetic_hand


@dataclass
class Material:
    real: list[Hand]
    synthetic_count: int
    _synthetic: dict[int, Hand] = field(default_factory=dict)

    def draw(self, rng: np.random.Generator, count: int, real_share: float) -> list[Hand]:
        """Hands that are all different."""
        real = min(len(self.real), rng.binomial(count, real_share))
        hands = [self.real[index] for index in rng.choice(len(self.real), real, replace=False)]
        for number in rng.choice(self.synthetic_count, count - real, replace=False).tolist():
            if number not in self._synthetic:
                self._synthetic[number] = synthetic_hand(number)
            hands.append(self._synthetic[number])
        return hands
