"""Photograph a synthetic limb: pose, uneven light, lens and sensor."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ml.arrays import Array, blur, similarity, to_bytes
from ml.synthetic.anatomy import Anatomy, grow_anatomy
from ml.synthetic.scene import Setting, Viewpoint, compose

_DARK_BOX = Setting()


@dataclass(frozen=True)
class Pose:
    """Which point of the limb (mm) is mid-frame, and how many millimetres the frame is high.

    `angle` turns the limb in the frame, and `roll` turns it about its own axis.
    """

    across: float = 0.0
    along: float = 20.0
    angle: float = 0.0
    field: float = 130.0
    tilt: tuple[float, float] = (0.0, 0.0)
    roll: float = 0.0

    @classmethod
    def held_freely(cls, rng: np.random.Generator) -> "Pose":
        return cls(
            across=rng.uniform(-10, 10),
            along=rng.uniform(14, 32),
            angle=rng.uniform(-0.22, 0.22),
            field=rng.uniform(118, 140),
            tilt=(rng.normal(0, 0.05), rng.normal(0, 0.05)),
            roll=rng.uniform(-0.1, 0.1),
        )

    def viewpoint(self, wrist_width: float, size: tuple[int, int]) -> Viewpoint:
        middle = (self.across / wrist_width, self.along / wrist_width)
        unit = similarity(middle, (0, 0), self.angle, wrist_width / self.field)
        perspective = np.array([[1, 0, 0], [0, 1, 0], [*self.tilt, 1]])
        to_pixels = similarity((0, 0), (size[0] / 2, size[1] / 2), 0, size[1])
        return Viewpoint(to_pixels @ perspective @ unit, size, self.roll)


@dataclass(frozen=True)
class Photograph:
    image: Array
    veins: Array
    skin: Array


def photograph(
    anatomy: Anatomy,
    pose: Pose,
    rng: np.random.Generator,
    size: tuple[int, int] = (640, 480),
    setting: Setting = _DARK_BOX,
) -> Photograph:
    """A grey 8-bit frame and its two boolean masks."""
    width, height = size
    viewpoint = pose.viewpoint(anatomy.outline.wrist_width, size)
    scene = compose(anatomy.flat_limb(rng), viewpoint, setting, rng)
    light = blur(scene.light * _lamp(rng, width, height), rng.uniform(0.7, 1.3) * height / 480)
    grain = rng.uniform(0.003, 0.008) * np.sqrt(np.maximum(light, 0) + 0.1)
    light += grain * rng.standard_normal(light.shape, np.float32)
    return Photograph(to_bytes(light), scene.veins > 0.5, scene.skin > 0.5)


def synthetic_frame(wrist: int, capture: int) -> Array:
    """One freely held capture of one wrist. The same two numbers give the same frame."""
    rng = np.random.default_rng([wrist, 1, capture])
    return photograph(_recent_anatomy(wrist), Pose.held_freely(rng), rng).image


_recent_anatomy = lru_cache(maxsize=4)(grow_anatomy)


def _lamp(rng: np.random.Generator, width: int, height: int) -> Array:
    x = (np.arange(width, dtype=np.float32) - width * rng.uniform(0.35, 0.65)) / height
    y = (np.arange(height, dtype=np.float32) - height * rng.uniform(0.3, 0.7)) / height
    falloff = rng.uniform(0.2, 0.9) * (x[None, :] ** 2 + y[:, None] ** 2)
    return np.asarray(rng.uniform(0.75, 1.05) * np.exp(-falloff))
