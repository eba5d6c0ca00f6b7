"""Fine alignment: Gauss-Newton steps on a warp that lets the skin roll, tilt and bend a little."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ml.arrays import Array
from ml.engine.agreement import Overlap
from ml.engine.surface import CHANNELS, Surface, dot_channels
from ml.engine.warp import TERMS, Warp, grid_terms

# How hard each term of the warp (1, x, y, xx, xy, yy) and the roll are held to the coarse ones.
_STIFFNESS = np.array([0.0, 0.015, 0.015, 0.0125, 0.0125, 0.0125] * 2 + [0.001])
_DAMPING = np.array([1e-3] * 2 * TERMS + [2e-4])
_RESTRAINT = np.diag(_STIFFNESS + _DAMPING)
# Noise in the reference's gradients makes a plain Gauss-Newton step too short.
_STRIDE = 1.4


@dataclass(frozen=True)
class Fit:
    """A probe laid over a reference by `warp`, which began as `coarse` and is held near it."""

    probe: Surface
    reference: Surface
    coarse: Warp
    warp: Warp

    @cached_property
    def pulled(self) -> Surface:
        return self.warp.pull(self.probe)

    @cached_property
    def overlap(self) -> Overlap:
        return Overlap(self.pulled, self.reference)

    def refined(self) -> "Fit":
        """One step further."""
        warp, coarse, reference = self.warp, self.coarse, self.reference
        linear = coarse.coefficients[1:3]
        inverse = cv2.invert(linear)[1]
        flex = ((warp.coefficients - coarse.coefficients) @ inverse).T.ravel()
        change = np.append(flex, np.float64(warp.roll - coarse.roll))
        terms = grid_terms(reference.size)
        # A roll runs along the probe's x, which is the reference's, or its opposite.
        roll_speed = warp.cylinder.height_at(terms @ warp.coefficients) * inverse[0, 0]
        across = np.vstack([terms.T, roll_speed])
        overlap = (self.pulled.mask * reference.mask).ravel()
        residual = (reference.descriptors - self.pulled.descriptors).reshape(-1, CHANNELS)
        slope = (dot_channels(reference.gradients, residual) * overlap) @ across.T
        curvature = _curvature(reference.gradient_products * overlap, across)
        total = float(curvature[0, 0] + curvature[TERMS, TERMS]) + 1e-6
        change += np.linalg.solve(
            curvature + _RESTRAINT * total,
            _STRIDE * slope.ravel()[_ORDER] - _STIFFNESS * total * change,
        )
        flex = change[:-1].reshape(2, TERMS).T.astype(np.float32)
        warp = Warp(coarse.coefficients + flex @ linear, coarse.roll + change[-1], warp.cylinder)
        return Fit(self.probe, reference, coarse, warp)


# From (terms, roll) across and then along, to terms across, terms along, and the roll across.
_ORDER = np.r_[:TERMS, TERMS + 1 : 2 * TERMS + 1, TERMS]


def _curvature(products: Array, basis: Array) -> Array:
    count = len(basis)
    weighted = (products[:, None] * basis).reshape(4 * count, -1)
    blocks = (weighted @ basis.T).reshape(2, 2, count, count).transpose(0, 2, 1, 3)
    return np.asarray(blocks.reshape(2 * count, -1)[_ORDER][:, _ORDER])
