"""What hides skin: bracelets, straps and sleeves on the limb, and dirt on the window."""

import cv2
import numpy as np

from ml.arrays import Array, blur, smooth_noise
from ml.synthetic.flat_limb import FlatLimb


def band(
    limb: FlatLimb, points: Array, start: float, end: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """How much of each point a band from `start` to `end` covers, and its brightness there.

    One that is longer than the limb is wide is a sleeve, which sits loosely and has folds.
    """
    x, y = cv2.split(points)
    middle, radius = limb.cylinder.section_at(y)
    across = (x - middle) / radius
    is_sleeve = end - start > 1
    along = y - rng.normal(0, 0.07) * across - rng.normal(0, 0.04) * np.minimum(across**2, 2)
    slack = rng.uniform(1.03, 1.4 if is_sleeve else 1.12)
    inside = (start < along) & (along < end) & (np.abs(across) < slack)
    pattern = rng.uniform(0, 0.35) ** 2 * smooth_noise(rng, x.shape, rng.uniform(1, 5))
    pattern -= rng.uniform(0, 0.6) * np.minimum(across**2, 2)
    if is_sleeve:
        pattern += rng.uniform(0.03, 0.3) * smooth_noise(rng, x.shape, max(x.shape) / 14)
    if rng.random() < 0.5:
        links = np.sin(across * rng.uniform(10, 70) + along * rng.normal(0, 25))
        pattern -= rng.uniform(0.1, 1.2) * (links > rng.uniform(0, 0.85))
    if rng.random() < 0.5:
        seam = np.minimum(along - start, end - along) < rng.uniform(0.008, 0.03)
        pattern -= rng.uniform(0.1, 0.9) * seam
    brightness = rng.choice([rng.uniform(0.04, 0.5), rng.uniform(0.4, 1.3)]) * np.exp(pattern)
    return blur(inside.astype(np.float32), 0.5), brightness.astype(np.float32)


def dirt(rng: np.random.Generator, shape: tuple[int, ...], limb_width: float) -> Array:
    """The share of light that passes a window with fibres, scratches, specks and smears on it."""
    height, width = shape
    layer = np.zeros(shape, np.uint8)
    amount = rng.uniform(0.2, 1) * min(3, height * width / limb_width**2)
    for _ in range(rng.poisson(9 * amount)):
        steps = int(rng.integers(6, 40))
        curl = rng.choice([0.04, 0.3, 0.5, 0.8])
        headings = rng.uniform(0, 7) + np.cumsum(rng.normal(0, curl, steps))
        walk = np.cumsum(np.column_stack([np.cos(headings), np.sin(headings)]), axis=0)
        path = rng.uniform(0, (width, height)) + 0.018 * limb_width * walk
        thickness = max(1, round(limb_width * rng.uniform(0.004, 0.02)))
        ink = int(rng.integers(120, 256))
        cv2.polylines(layer, [path.astype(np.int32)], False, ink, thickness, cv2.LINE_AA)
    for x, y in rng.integers(0, (width, height), (rng.poisson(12 * amount), 2)).tolist():
        radius = max(1, round(limb_width * rng.uniform(0.005, 0.025)))
        cv2.circle(layer, (x, y), radius, int(rng.integers(100, 256)), -1, cv2.LINE_AA)
    shadow = blur(layer / np.float32(255), 0.3 + limb_width * rng.uniform(0.001, 0.008))
    smears = np.maximum(0, smooth_noise(rng, shape, limb_width * rng.uniform(0.08, 0.4)) - 0.5)
    return np.asarray(np.exp(-rng.uniform(0.05, 0.3) * (shadow + rng.uniform(0, 0.4) * smears)))
