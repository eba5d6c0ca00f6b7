"""The flat sheet on which a limb is drawn.

Lengths are millimetres. The origin is the middle of the wrist crease, and y runs to the elbow.
"""

import cv2
import numpy as np

from ml.arrays import Array, blur, smooth_noise

PIXELS_PER_MM = 2.0
SHAPE = (820, 480)
ORIGIN = (240.0, 400.0)
X = ((np.arange(SHAPE[1]) - ORIGIN[0]) / PIXELS_PER_MM).astype(np.float32)[None, :]
Y = ((np.arange(SHAPE[0]) - ORIGIN[1]) / PIXELS_PER_MM).astype(np.float32)[:, None]
_SUBPIXEL_BITS = 4


def blank() -> Array:
    return np.zeros(SHAPE, np.uint8)


def stroke(layer: Array, path: Array, width_mm: float, ink: int = 255) -> None:
    points = ((path * PIXELS_PER_MM + ORIGIN) * (1 << _SUBPIXEL_BITS)).astype(np.int32)
    thickness = max(1, round(width_mm * PIXELS_PER_MM))
    cv2.polylines(layer, [points], False, ink, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def soften(layer: Array, sigma_mm: float) -> Array:
    return blur(layer.astype(np.float32) / 255, sigma_mm * PIXELS_PER_MM)


def noise(rng: np.random.Generator, cell_mm: float) -> Array:
    return smooth_noise(rng, SHAPE, cell_mm * PIXELS_PER_MM)


def wander(rng: np.random.Generator, steps: int, stiffness: float) -> Array:
    """A smooth random signal of about unit strength."""
    knots = rng.standard_normal((int(steps / stiffness) + 3, 1))
    return cv2.resize(knots, (1, steps), interpolation=cv2.INTER_CUBIC)[:, 0]
