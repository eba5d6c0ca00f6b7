"""Find, for each capture, the strangers that the engine itself aligns best with it."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from ml.arrays import Array
from ml.engine.align import Pattern
from ml.engine.sketch import Sketcher, sketch_of

_MOST_TRIED = 128


class Rivals:
    """Knows some references, whose hand each shows, and which of them are framed alike."""

    def __init__(
        self, references: Iterator[Pattern], hands: Sequence[int], kinds: Sequence[Hashable]
    ) -> None:
        self._sketches = np.stack([sketch_of(reference) for reference in references])
        self._hands = np.array(hands)
        numbers = {kind: number for number, kind in enumerate(dict.fromkeys(kinds))}
        self._kinds = np.array([numbers[kind] for kind in kinds])

    def of(self, probe: Pattern, mate: int, rng: np.random.Generator) -> Array:
        """The places of other hands' references like the one at `mate`, the hardest first."""
        alike = (self._kinds == self._kinds[mate]) & (self._hands != self._hands[mate])
        tried = rng.permutation(np.flatnonzero(alike))[:_MOST_TRIED]
        return np.asarray(tried[np.argsort(-Sketcher(probe).agreement(self._sketches[tried]))])
