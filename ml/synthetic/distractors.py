"""Any number of strangers' templates, to fill a gallery with."""

from collections.abc import Sequence

import numpy as np

from ml.arrays import smooth_noise
from ml.engine.engine import Engine
from ml.engine.surface import GRID, steer, unit_grid
from ml.engine.template import Template


class Distractors:
    """Each is one of the `parents`, bent at random, and is the same whenever it is asked for.

    Splicing two parents would give more variety, but the seam breaks long veins, and such
    distractors score well below real strangers.
    """

    def __init__(self, engine: Engine, parents: Sequence[Template]) -> None:
        self._engine = engine
        self._parents = parents

    def __getitem__(self, number: int) -> Template:
        rng = np.random.default_rng(number)
        parent = self._parents[int(rng.integers(len(self._parents)))]
        bend = np.dstack([smooth_noise(rng, (GRID, GRID), 40) for _ in "xy"])
        points = unit_grid(GRID) + 0.03 * bend
        descriptors, mask = parent.pattern.sample(points)
        along_y, along_x = np.gradient(points, axis=(0, 1))
        turn = np.arctan2(along_x[..., 1] - along_y[..., 0], along_x[..., 0] + along_y[..., 1])
        return self._engine.template_from(
            steer(descriptors, -turn[..., None]), mask, parent.is_crop, parent.geometry
        )
