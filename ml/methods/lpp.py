"""Locality preserving projections (He and Niyogi, 2003)."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from ml.arrays import Array

_NEIGHBOURS = 3
_SHARE_OF_AXES = 0.8


@dataclass(frozen=True, eq=False)
class Projection:
    mean: Array
    axes: Array

    def __call__(self, samples: Array) -> Array:
        return np.asarray((samples - self.mean) @ self.axes)


def fit_lpp(samples: Array, variance_kept: float = 0.8) -> Projection:
    """On a graph of nearest neighbours with heat-kernel weights. `samples` has one in each row."""
    mean = samples.mean(axis=0)
    # With more features than samples the problem is singular, so PCA comes first.
    _, strengths, principal = np.linalg.svd(samples - mean, full_matrices=False)
    explained = np.cumsum(strengths**2)
    principal = principal[: np.searchsorted(explained, variance_kept * explained[-1]) + 1].T
    points = (samples - mean) @ principal

    count = len(points)
    distances, nearest = KDTree(points).query(points, range(2, min(_NEIGHBOURS + 2, count + 1)))
    heat = np.exp(-(distances**2) / (2 * np.mean(distances**2) + 1e-12))
    rows = np.repeat(np.arange(count), nearest.shape[1])
    weights = csr_array((heat.ravel(), (rows, nearest.ravel())), (count, count))
    weights = weights.maximum(weights.T)
    spread = points.T @ (weights.sum(axis=1)[:, None] * points) + 1e-9 * np.eye(points.shape[1])
    _, axes = eigh(spread - points.T @ (weights @ points), spread)
    return Projection(mean, principal @ axes[:, : int(np.ceil(_SHARE_OF_AXES * len(axes)))])
