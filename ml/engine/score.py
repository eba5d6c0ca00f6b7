"""Turn a merit into evidence: the estimated -log10 of the chance that a stranger does as well."""

import math
from dataclasses import dataclass

import numpy as np

from ml.arrays import Array
from ml.errors import DataSetError

# The tail is the top 0.5%. Where that is under 100 merits it is wider, up to the top 2%.
_TAIL, _FEWEST_IN_TAIL, _WIDEST_TAIL = 0.005, 100, 0.02
FEWEST_COMPARISONS = 500
DEFAULT_THRESHOLD = 5.0


def search_threshold(threshold: float, hands: int) -> float:
    """Holds the chance that a stranger matches any of so many hands to 1 in 1,000, or less."""
    return max(threshold, max(threshold, DEFAULT_THRESHOLD) - 2 + math.log10(max(hands, 1)))


@dataclass(frozen=True)
class Calibration:
    """A Gumbel law, since a merit is the best of many poses. It is fitted on its tail alone."""

    location: float
    spread: float
    comparisons: int

    @classmethod
    def fit(cls, stranger_merits: Array, ceiling: float = math.inf) -> "Calibration":
        """Fit the tail. Strangers from a merit of `ceiling` up were turned away, and are absent."""
        merits = np.sort(stranger_merits[stranger_merits < ceiling])
        if len(merits) < FEWEST_COMPARISONS:
            raise DataSetError(
                f"Calibration needs {FEWEST_COMPARISONS} comparisons between different "
                f"people, and there are {len(merits)}."
            )
        count = int(min(max(_TAIL * len(merits), _FEWEST_IN_TAIL), _WIDEST_TAIL * len(merits)))
        start = merits[-count - 1]
        spread = seen = float(np.mean(merits[-count:] - start)) + 1e-9
        # The likeliest spread of an exponential that is cut off there. No step lowers it.
        room = min(ceiling - start, 700 * seen)
        for _ in range(20):
            spread = seen + room / math.expm1(room / spread)
        return cls(float(start + spread * np.log(count / len(merits))), spread, len(merits))

    def evidence(self, merit: Array | float) -> Array:
        excess = (np.asarray(merit) - self.location) / self.spread
        # Far out, the law is a plain exponential, and the exact form would underflow.
        near = np.clip(excess, -3, 30)
        return np.asarray(
            (np.maximum(excess - 30, 0) - np.log(-np.expm1(-np.exp(-near)))) / np.log(10)
        )

    def merit_for(self, evidence: float) -> float:
        """The inverse of `evidence`, in the tail."""
        return float(self.location + self.spread * evidence * np.log(10))

    def no_looser_than(self, other: "Calibration", evidence: float) -> "Calibration":
        """Asks at least the merit that `other` asks, for this much evidence and for any more."""
        spread = max(self.spread, other.spread)
        merit = max(self.merit_for(evidence), other.merit_for(evidence))
        return Calibration(float(merit - spread * evidence * np.log(10)), spread, self.comparisons)
