"""What lies behind a limb: walls, desks, cables, keyboards and cloth."""

from functools import lru_cache

import cv2
import numpy as np

from ml.arrays import Array, blur, similarity, smooth_noise, to_bytes

_SIDE = 256
_ROOMS = 1500


def room(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """A view of one of many rooms, whose brightest things are at about 1."""
    height, width = shape
    scale = np.hypot(width, height) / _SIDE * rng.uniform(0.8, 2)
    middle = rng.uniform(0.3, 0.7, 2) * _SIDE
    matrix = similarity(tuple(middle), (width / 2, height / 2), rng.uniform(0, 2 * np.pi), scale)
    drawn = _drawn_room(int(rng.integers(_ROOMS)))
    view = cv2.warpAffine(drawn, matrix[:2], (width, height), borderMode=cv2.BORDER_REFLECT)
    return np.asarray(view * plain_surface(rng, shape) / 255, np.float32)


def plain_surface(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Grain and uneven light, around 1."""
    grain = rng.uniform(0, 0.33) ** 2 * smooth_noise(rng, shape, rng.uniform(1, 4))
    return np.asarray(np.exp(grain + 0.15 * smooth_noise(rng, shape, max(shape) / 1.5)))


@lru_cache(maxsize=_ROOMS)
def _drawn_room(number: int) -> Array:
    rng = np.random.default_rng([number, 2])
    scene = _material(rng)
    count = int(rng.choice([0, 2, 4, 8, 16]))
    for size in np.sort(np.exp(rng.uniform(2.5, 5.8, count)))[::-1]:
        area = blur(_thing(rng, size), rng.uniform(0.4, 2)) / np.float32(255)
        scene += area * (_material(rng) - scene)
    return to_bytes(scene / np.percentile(scene[::4, ::4], 90) * 0.8)


def _thing(rng: np.random.Generator, size: float) -> Array:
    area = np.zeros((_SIDE, _SIDE), np.uint8)
    box = (
        tuple(rng.uniform(0, _SIDE, 2)),
        (size, size * rng.uniform(0.2, 1)),
        rng.uniform(0, 180),
    )
    kind = rng.random()
    if kind < 0.5:
        cv2.fillConvexPoly(area, cv2.boxPoints(box).astype(np.int32), 255)
    elif kind < 0.78:
        cv2.ellipse(area, box, 255, int(rng.choice([-1, -1, 3])))
    else:
        headings = rng.uniform(0, 7) + np.cumsum(rng.normal(rng.normal(0, 0.06), 0.06, 50))
        cable = box[0] + np.cumsum(4 * np.column_stack([np.cos(headings), np.sin(headings)]), 0)
        cv2.polylines(area, [cable.astype(np.int32)], False, 255, int(rng.integers(1, 5)))
    return area


def _material(rng: np.random.Generator) -> Array:
    shape = (_SIDE, _SIDE)
    pattern = 0.15 * smooth_noise(rng, shape, rng.uniform(60, 250))
    kind = rng.random()
    if kind < 0.2:
        folds = smooth_noise(rng, (_SIDE // int(rng.integers(1, 7)), _SIDE), rng.uniform(4, 20))
        pattern += rng.uniform(0.05, 0.35) * cv2.resize(folds, shape)
    elif kind < 0.3:
        keys = np.sin(np.arange(_SIDE, dtype=np.float32) / rng.uniform(0.7, 3)) > 0.6
        pattern -= rng.uniform(0.1, 0.7) * (keys[:, None] | keys)
    return np.asarray(rng.uniform(0.2, 1) ** 1.5 * np.exp(pattern), np.float32)
