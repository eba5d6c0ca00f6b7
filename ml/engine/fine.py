"""Fine alignment: Gauss-Newton steps on a warp that lets the skin roll, tilt and bend a little."""

import numpy as np

from ml.arrays import Array
from ml.engine.surface import CHANNELS, Surface, dot_channels
from ml.engine.warp import TERMS, Warp, grid_terms

# How hard each term of the warp (1, x, y, xx, xy, yy) and the roll are held to the coarse ones.
_STIFFNESS = np.array([0.0, 0.015, 0.015, 0.05, 0.05, 0.05] * 2 + [0.001])
_DAMPING = np.array([1e-3] * 2 * TERMS + [2e-4])
# Noise in the reference's gradients makes a plain Gauss-Newton step too short.
_STRIDE = 1.4


def refine(warp: Warp, coarse: Warp, probe: Surface, reference: Surface, steps: int) -> Warp:
    linear = coarse.coefficients[1:3]
    flex = ((warp.coefficients - coarse.coefficients) @ np.linalg.inv(linear)).T.ravel()
    change = np.append(flex, warp.roll - coarse.roll)
    terms = grid_terms(reference.size)
    points = terms @ warp.coefficients
    # A roll runs along the probe's x, which is the reference's, or its opposite.
    roll_speed = warp.cylinder.height_at(points) * np.linalg.inv(linear)[0, 0]
    across = np.vstack([terms.T, roll_speed])
    for _ in range(steps):
        pulled = warp.pull(probe)
        overlap = (pulled.mask * reference.mask).ravel()
        residual = (reference.descriptors - pulled.descriptors).reshape(-1, CHANNELS)
        slope = (dot_channels(reference.gradients, residual) * overlap) @ across.T
        curvature = _curvature(reference.gradient_products * overlap, across)
        total = float(curvature[0, 0] + curvature[TERMS, TERMS]) + 1e-6
        change = change + np.linalg.solve(
            curvature + np.diag((_STIFFNESS + _DAMPING) * total),
            _STRIDE * slope.ravel()[_ORDER] - _STIFFNESS * total * change,
        )
        flex = change[:-1].reshape(2, TERMS).T.astype(np.float32)
        warp = Warp(coarse.coefficients + flex @ linear, coarse.roll + change[-1], warp.cylinder)
    return warp


# From (terms, roll) across and then along, to terms across, terms along, and the roll across.
_ORDER = np.r_[:TERMS, TERMS + 1 : 2 * TERMS + 1, TERMS]


def _curvature(products: Array, basis: Array) -> Array:
    count = len(basis)
    weighted = (products[:, None] * basis).reshape(4 * count, -1)
    blocks = (weighted @ basis.T).reshape(2, 2, count, count).transpose(0, 2, 1, 3)
    return np.asarray(blocks.reshape(2 * count, -1)[_ORDER][:, _ORDER])
