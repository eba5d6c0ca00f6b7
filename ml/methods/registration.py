"""Find the turn, scale and shift that lay one square of skin over another."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ml.arrays import Array, blur, resize, scaling, similarity

_SIDE, _REACH = 32, 8
_MIDDLE = (_SIDE - 1) / 2
_POSES = np.array(
    [
        similarity((_MIDDLE, _MIDDLE), (_MIDDLE + _REACH,) * 2, np.radians(degrees), scale)
        for degrees in (-12, -6, 0, 6, 12)
        for scale in (0.87, 1, 1.15)
    ]
)


def thumbnail(region: Array) -> Array:
    """A small picture of the veins alone, with the same contrast everywhere."""
    level = np.log(resize(region, 2 * _SIDE, 2 * _SIDE).astype(np.float32) + 8)
    detail = blur(level, 1.3) - blur(level, 4)
    detail /= np.sqrt(blur(detail**2, 8) + 0.2 * np.mean(detail**2) + 1e-12)
    return resize(np.clip(detail, -2, 2), _SIDE, _SIDE)


def register(probe: Array, references: Sequence[Array], size: int) -> tuple[Array, Array]:
    """Try every pose of one thumbnail on each of the others.

    It returns each one's best correlation, and the 3x3 matrix that gives it. The matrix takes the
    probe to the reference, for images of `size` pixels a side.
    """
    posed = np.array([cv2.warpAffine(probe, m[:2], (_SIDE + 2 * _REACH,) * 2) for m in _POSES])
    windows = sliding_window_view(posed, (_SIDE, _SIDE), (1, 2))
    correlations = _unit_rows(np.array(references)) @ _unit_rows(windows).T
    poses, rows, columns = np.unravel_index(correlations.argmax(axis=1), windows.shape[:3])
    matrices = _POSES[poses]
    matrices[:, :2, 2] -= np.column_stack([columns, rows])
    enlarge = scaling(size / _SIDE, size / _SIDE)
    return correlations.max(axis=1), enlarge @ matrices @ np.linalg.inv(enlarge)


def _unit_rows(thumbnails: Array) -> Array:
    rows = thumbnails.reshape(-1, _SIDE * _SIDE)
    return np.asarray(rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + 1e-9)[:, None])
