"""Fine alignment: Gauss-Newton steps on a warp that lets the skin tilt and bend a little."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ml.arrays import Array
from ml.engine.coarse import Placement
from ml.engine.surface import CHANNELS, Surface, dot_channels, steer, unit_grid

# How hard each term of the warp (1, x, y, xx, xy, yy) is held to the coarse placement.
_STIFFNESS = np.array([0.0, 0.015, 0.015, 0.05, 0.05, 0.05])
_TERMS = len(_STIFFNESS)
# Noise in the reference's gradients makes a plain Gauss-Newton step too short.
_STRIDE = 1.4


def warp_terms(points: Array) -> Array:
    x, y = points[..., 0], points[..., 1]
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)


@dataclass(frozen=True)
class Warp:
    """Takes the reference's unit canvas to the probe's. `flex` is terms x 2."""

    placement: Placement
    flex: Array

    @classmethod
    def rigid(cls, placement: Placement) -> "Warp":
        return cls(placement, np.zeros((_TERMS, 2)))

    @property
    def coefficients(self) -> Array:
        coefficients = self.flex @ self.placement.linear
        coefficients[0] += self.placement.offset
        coefficients[1:3] += self.placement.linear
        return np.asarray(coefficients, np.float32)

    def __call__(self, points: Array) -> Array:
        return np.asarray(warp_terms(points) @ self.coefficients)

    def pull(self, probe: Surface) -> tuple[Array, Array]:
        """The probe's descriptors and mask, laid over the reference."""
        coefficients = self.coefficients
        points = (_basis(probe.size)[0] @ coefficients).reshape(probe.size, probe.size, 2)
        descriptors, mask = probe.sample(points)
        (xx, xy), (yx, yy) = coefficients[1:3]
        return steer(descriptors, -np.arctan2(xy - yx, xx + yy)), mask


def refine(warp: Warp, probe: Surface, reference: Surface, steps: int) -> Warp:
    terms, term_products = _basis(reference.size)
    for _ in range(steps):
        pulled, mask = warp.pull(probe)
        overlap = (mask * reference.mask).ravel()
        residual = (reference.descriptors - pulled).reshape(-1, CHANNELS)
        slope = (dot_channels(reference.gradients, residual) * overlap) @ terms
        curvature = (reference.gradient_products * overlap) @ term_products
        curvature = curvature.reshape(2, 2, _TERMS, _TERMS).transpose(0, 2, 1, 3)
        curvature = curvature.reshape(2 * _TERMS, -1)
        total = float(curvature[0, 0] + curvature[_TERMS, _TERMS]) + 1e-6
        stiffness = np.tile(_STIFFNESS, 2) * total
        step = np.linalg.solve(
            curvature + np.diag(stiffness + 1e-3 * total),
            _STRIDE * slope.ravel() - stiffness * warp.flex.T.ravel(),
        )
        warp = Warp(warp.placement, warp.flex + step.reshape(2, _TERMS).T)
    return warp


@cache
def _basis(size: int) -> tuple[Array, Array]:
    terms = warp_terms(unit_grid(size)).reshape(-1, _TERMS)
    return terms, (terms[:, :, None] * terms[:, None, :]).reshape(len(terms), -1)
