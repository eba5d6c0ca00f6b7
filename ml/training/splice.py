"""Make a new hand's descriptor map out of two others."""

from dataclasses import dataclass

import numpy as np

from ml.arrays import Array, smooth_noise
from ml.engine.surface import Surface, unit_grid


@dataclass(frozen=True)
class Splice:
    """Bends each parent, and joins them along a random seam, inside the first one's outline."""

    first_points: Array
    second_points: Array
    second_side: Array

    @classmethod
    def draw(cls, rng: np.random.Generator, size: int) -> "Splice":
        grid = unit_grid(size)
        first_points, second_points = (
            grid + 0.06 * np.dstack([smooth_noise(rng, grid.shape, size / 1.5) for _ in "xy"])
            for _ in range(2)
        )
        direction = rng.uniform(0, 2 * np.pi)
        beyond_seam = grid @ np.array([np.cos(direction), np.sin(direction)]) > rng.normal(0, 0.15)
        return cls(first_points, second_points, beyond_seam)

    def __call__(self, first: Surface, second: Surface) -> Surface:
        descriptors, mask = first.sample(self.first_points)
        other_descriptors, other_mask = second.sample(self.second_points)
        taken = self.second_side & (mask > 0.5) & (other_mask > 0.5)
        return Surface(np.where(taken[..., None], other_descriptors, descriptors), mask)
