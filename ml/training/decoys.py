"""Frames on which no decision may rest: things that are not skin, and ruined captures."""

import cv2
import numpy as np

from ml.arrays import Array, blur, smooth_noise
from ml.synthetic.rooms import room


def not_skin(outline: Array, rng: np.random.Generator) -> Array:
    """Noise, stripes, a wall, drawn shapes or a room, filling the frame or the `outline`."""
    shape = outline.shape
    if rng.random() < 0.3:
        return np.asarray(rng.uniform(0.4, 1.1) * room(rng, shape), np.float32)
    y, x = np.indices(shape, np.float32)
    kind = rng.integers(4)
    if kind == 0:
        pattern = smooth_noise(rng, shape, float(np.exp(rng.uniform(0, 3.5))))
    elif kind == 1:
        pattern = np.zeros(shape, np.float32)
        for _ in range(rng.choice([1, 1, 2])):
            angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)])
            wave = np.sin((x * np.cos(angle) + y * np.sin(angle)) / rng.uniform(1.2, 9))
            pattern += np.tanh((wave + rng.uniform(0, 0.9)) * rng.uniform(0.5, 6))
    elif kind == 2:
        pattern = smooth_noise(rng, shape, rng.uniform(150, 600))
    else:
        pattern = np.zeros(shape, np.float32)
        for _ in range(rng.integers(4, 30)):
            start, end = rng.integers(0, min(shape), (2, 2)).tolist()
            cv2.rectangle(pattern, start, end, rng.normal(), int(rng.choice([-1, -1, 2, 4])))
    scene = rng.uniform(0.4, 0.8) * (1 + float(np.exp(rng.uniform(-4.5, -0.8))) * pattern)
    return np.asarray(scene * (outline if rng.random() < 0.5 else 1), np.float32)


def badly_blurred(frame: Array, limb_width: float, rng: np.random.Generator) -> Array:
    """Out of focus or smeared, by more than a vein is wide."""
    if rng.random() < 0.7:
        soft = blur(frame.astype(np.float32), limb_width * rng.uniform(0.023, 0.07))
    else:
        length = round(limb_width * rng.uniform(0.11, 0.26))
        soft = cv2.blur(frame.astype(np.float32), (length, int(rng.integers(1, 6))))
    return cv2.convertScaleAbs(soft + rng.normal(0, rng.uniform(0, 1.5), frame.shape))
