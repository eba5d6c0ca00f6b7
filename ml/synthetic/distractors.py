"""Any number of strangers' templates, to fill a gallery with."""

from collections.abc import Sequence

import numpy as np

from ml.engine.engine import Engine
from ml.engine.surface import GRID
from ml.engine.template import Template
from ml.synthetic.splice import Splice


class Distractors:
    """Each is spliced from three of the `parents`, and is the same whenever it is asked for."""

    def __init__(self, engine: Engine, parents: Sequence[Template]) -> None:
        self._engine = engine
        self._parents = [parent.pattern for parent in parents]

    def __getitem__(self, number: int) -> Template:
        rng = np.random.default_rng(number)
        first, second, third = (self._parents[i] for i in rng.choice(len(self._parents), 3, False))
        spliced = Splice.draw(rng, GRID)(Splice.draw(rng, GRID)(first, second), third)
        return self._engine.template_from(spliced.descriptors, spliced.mask)
