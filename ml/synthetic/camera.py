"""Photograph a synthetic limb: pose, hair, uneven light, lens and sensor."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from ml.arrays import Array, blur, similarity, smooth_noise, to_bytes
from ml.synthetic import sheet
from ml.synthetic.anatomy import Anatomy, grow_anatomy


@dataclass(frozen=True)
class Pose:
    """Which point of the limb (mm) is mid-frame, and how many millimetres the frame is high."""

    across: float = 0.0
    along: float = 20.0
    angle: float = 0.0
    field: float = 130.0
    tilt: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def held_freely(cls, rng: np.random.Generator) -> "Pose":
        return cls(
            across=rng.uniform(-10, 10),
            along=rng.uniform(14, 32),
            angle=rng.uniform(-0.22, 0.22),
            field=rng.uniform(118, 140),
            tilt=(rng.normal(0, 0.05), rng.normal(0, 0.05)),
        )

    def matrix(self, width: int, height: int) -> Array:
        """Sheet pixels to frame pixels."""
        x, y = np.array([self.across, self.along]) * sheet.PIXELS_PER_MM + sheet.ORIGIN
        unit = similarity((x, y), (0, 0), self.angle, 1 / (self.field * sheet.PIXELS_PER_MM))
        perspective = np.array([[1, 0, 0], [0, 1, 0], [*self.tilt, 1]])
        return np.asarray(
            similarity((0, 0), (width / 2, height / 2), 0, height) @ perspective @ unit
        )


@dataclass(frozen=True)
class Photograph:
    image: Array
    veins: Array
    skin: Array


def photograph(
    anatomy: Anatomy, pose: Pose, rng: np.random.Generator, size: tuple[int, int] = (640, 480)
) -> Photograph:
    """A grey 8-bit frame and its two boolean masks."""
    width, height = size
    matrix = pose.matrix(width, height)

    def project(layer: Array) -> Array:
        return cv2.warpPerspective(layer, matrix, size, borderMode=cv2.BORDER_REPLICATE)

    absorbed = anatomy.vein_contrast * rng.uniform(0.85, 1.15) * anatomy.vein_shadow
    absorbed += _hair(rng, anatomy.hair_count)
    absorbed += rng.uniform(0.003, 0.012) * smooth_noise(rng, sheet.SHAPE, 2)
    coverage = project(anatomy.skin).astype(np.float32) / 255
    limb = project(anatomy.surface * np.exp(-absorbed))
    background = rng.uniform(0.01, 0.12) * np.exp(0.25 * smooth_noise(rng, limb.shape, height / 2))
    scene = (limb * coverage + background * (1 - coverage)) * _light(rng, width, height)
    scene = blur(scene, rng.uniform(0.7, 1.3) * height / 480)
    grain = rng.uniform(0.003, 0.008) * np.sqrt(scene + 0.1)
    scene += grain * rng.standard_normal(scene.shape, np.float32)
    return Photograph(to_bytes(scene), project(anatomy.vein_mask) > 127, coverage > 0.5)


def synthetic_frame(wrist: int, capture: int) -> Array:
    """One freely held capture of one wrist. The same two numbers give the same frame."""
    rng = np.random.default_rng([wrist, 1, capture])
    return photograph(_recent_anatomy(wrist), Pose.held_freely(rng), rng).image


_recent_anatomy = lru_cache(maxsize=4)(grow_anatomy)


def _hair(rng: np.random.Generator, count: int) -> Array:
    """Hair lies differently each day, so it belongs to the capture."""
    layer = sheet.blank()
    roots = rng.uniform((-45, -50), (45, 150), (count, 2))
    headings = rng.uniform(0, np.pi) + rng.normal(0, 0.4, (count, 1))
    headings = headings + rng.normal(0, 0.2, (count, 1)) * np.arange(5)
    strands = np.cumsum(1.5 * np.stack([np.cos(headings), np.sin(headings)], axis=-1), axis=1)
    for root, strand in zip(roots, strands, strict=True):
        sheet.stroke(layer, root + strand, 0.1)
    return rng.uniform(0.04, 0.12) * sheet.soften(layer, 0.15)


def _light(rng: np.random.Generator, width: int, height: int) -> Array:
    x = (np.arange(width, dtype=np.float32) - width * rng.uniform(0.35, 0.65)) / height
    y = (np.arange(height, dtype=np.float32) - height * rng.uniform(0.3, 0.7)) / height
    falloff = rng.uniform(0.2, 0.9) * (x[None, :] ** 2 + y[:, None] ** 2)
    return np.asarray(rng.uniform(0.6, 0.86) * np.exp(-falloff))
