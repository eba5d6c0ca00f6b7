"""Frames on which no decision may rest: things that are not skin, and ruined captures."""

import cv2
import numpy as np

from ml.arrays import Array, blur, smooth_noise, to_bytes


def not_skin(outline: Array, rng: np.random.Generator) -> Array:
    """Noise, stripes, a wall or drawn shapes, filling the frame or the 8-bit `outline`."""
    shape = outline.shape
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
    return to_bytes(scene * (outline / 255 if rng.random() < 0.5 else 1))


def badly_blurred(frame: Array, rng: np.random.Generator) -> Array:
    """Out of focus or smeared, by more than a vein is wide."""
    if rng.random() < 0.7:
        return blur(frame, rng.uniform(4.5, 14))
    return cv2.blur(frame, (int(rng.integers(20, 50)), int(rng.integers(1, 8))))
