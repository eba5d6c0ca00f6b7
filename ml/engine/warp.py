"""Where each point of a reference's canvas lies on a probe's."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from ml.arrays import Array, similarity
from ml.engine.cylinder import Cylinder
from ml.engine.surface import Surface, steer, unit_grid

TERMS = 6


def warp_terms(points: Array) -> Array:
    x, y = points[..., 0], points[..., 1]
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)


@cache
def grid_terms(size: int) -> Array:
    """Cells x terms."""
    return np.asfortranarray(warp_terms(unit_grid(size)).reshape(-1, TERMS))


@dataclass(frozen=True)
class Warp:
    """A quadratic map between unit canvases, and then a roll about the probe's `cylinder`.

    `coefficients` is terms x 2.
    """

    coefficients: Array
    roll: float
    cylinder: Cylinder

    @classmethod
    def posed(cls, pose: Array, cylinder: Cylinder, shift: tuple[float, float] = (0, 0)) -> Self:
        """`pose` is an angle, a scale and a roll."""
        angle, scale, roll = pose
        coefficients = np.zeros((TERMS, 2), np.float32)
        coefficients[1:3] = similarity((0, 0), (0, 0), angle, scale)[:2, :2].T
        coefficients[0] = shift @ coefficients[1:3]
        return cls(coefficients, float(roll), cylinder)

    @property
    def angle(self) -> float:
        (xx, xy), (yx, yy) = self.coefficients[1:3]
        return float(np.arctan2(xy - yx, xx + yy))

    def __call__(self, points: Array) -> Array:
        return self.cylinder.rolled(warp_terms(points) @ self.coefficients, self.roll)

    def on_grid(self, size: int) -> Array:
        points = (grid_terms(size) @ self.coefficients).reshape(size, size, 2)
        return self.cylinder.rolled(points, self.roll)

    def squeeze(self, size: int) -> Array:
        """By how much the roll widens or narrows the skin in each cell, as a logarithm."""
        across = np.abs(np.gradient(self.on_grid(size)[..., 0], axis=1)) * size / 2
        return np.asarray(np.minimum(np.abs(np.log(across + 1e-3)), 1.5), np.float32)

    def pull(self, probe: Surface) -> Surface:
        """The probe laid over the reference."""
        descriptors, mask = probe.sample(self.on_grid(probe.size))
        return Surface(steer(descriptors, -self.angle), mask)
