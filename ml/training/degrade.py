"""Show a clean limb as a station might have seen it: moved, cut, covered, and badly lit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from ml.arrays import Array, blur, similarity, smooth_noise, to_bytes
from ml.synthetic.covers import dirt
from ml.synthetic.flat_limb import FlatLimb
from ml.synthetic.scene import Scene, Setting, Viewpoint, compose


@dataclass(frozen=True)
class Framing:
    """Which piece of a limb is in view: its centre and size, in limb widths, and its turn.

    `reshape` stretches and shears the limb, which makes another person's out of it.
    """

    shot: str
    centre: tuple[float, float]
    size: tuple[float, float]
    angle: float
    reshape: Array

    @classmethod
    def draw(
        cls, rng: np.random.Generator, shots: Mapping[str, float], *, is_whole_arm: bool
    ) -> Self:
        """`shots` has the chances of "wide", "close", "strip" and "crop".

        A synthetic limb is a whole arm. Of a real one there is only what its frame showed.
        """
        shot = str(rng.choice(list(shots), p=list(shots.values())))
        reshape = np.eye(3)
        reshape[:2, 1] += rng.normal(0, (0.06, 0.1))
        along = rng.uniform(-1.2, 1.5) if is_whole_arm else rng.uniform(-0.35, 0.3)
        angle = rng.choice([rng.uniform(0, 7), rng.normal(0, 0.15) + np.pi / 2 * rng.integers(4)])
        aspect = rng.choice([4 / 3, 4 / 3, 4 / 3, 16 / 9, rng.uniform(1, 1.8)])
        if shot == "strip":
            size = (rng.uniform(1.4, 2.6), rng.uniform(0.45, 1.1))
            return cls(shot, (rng.normal(0, 0.1), along), size, rng.normal(0, 0.14), reshape)
        if shot == "crop":
            side = rng.uniform(0.36, 0.7)
            return cls(shot, (rng.normal(0, 0.07), 0.6 * along), (side, side), angle, reshape)
        if shot == "wide" and is_whole_arm:
            height, along = rng.uniform(2.3, 5.4), rng.uniform(-1.5, 0.5)
        else:
            height = rng.uniform(1.7, 3) if shot == "wide" else rng.uniform(1.15, 2.2)
            along *= 0.7
        centre = (rng.normal(0, 0.08 * height), along)
        return cls(shot, centre, (aspect * height, height), angle, reshape)

    def shifted(self, rng: np.random.Generator) -> "Framing":
        """Nobody is cut off by the frame at the same place twice, so the cut must be no clue."""
        if self.shot == "crop":
            return replace(self, centre=tuple(self.centre + rng.normal(0, 0.03, 2)))
        x, y = self.centre
        size = (self.size[0], min(self.size[0], self.size[1] * rng.uniform(0.85, 1.35)))
        return replace(
            self,
            centre=(x, y + rng.normal(0, 0.09)),
            size=size,
            angle=self.angle + rng.normal(0, 0.08),
        )

    def viewpoint(self, rng: np.random.Generator, limb_width: float, roll: float) -> Viewpoint:
        """One try at holding the limb so, at about `limb_width` pixels across."""
        width, height = (2 * max(4, int(side * limb_width / 2)) for side in self.size)
        tilt = np.eye(3)
        tilt[2, :2] = rng.normal(0, 0.035, 2)
        angle, scale = self.angle + rng.normal(0, 0.07), limb_width * rng.uniform(0.95, 1.05)
        placed = similarity((0, 0), (width / 2, height / 2), angle, scale)
        centred = similarity(tuple(self.centre + rng.normal(0, 0.04, 2)), (0, 0), 0, 1)
        matrix = placed @ tilt @ self.reshape @ centred
        return Viewpoint(matrix, (width, height), roll, rng.normal(0, 0.15 * (self.shot == "wide")))


def draw_roll(rng: np.random.Generator, chance: float) -> float:
    return rng.uniform(-0.55, 0.55) if rng.random() < chance else 0.0


def draw_setting(rng: np.random.Generator, framing: Framing, clutter: float) -> Setting:
    """`clutter` is the chance of a room, and twice that of a band."""
    bands = []
    if framing.shot != "crop" and rng.random() < clutter / 2:
        start = framing.centre[1] + rng.uniform(-0.55, 0.45) * min(framing.size[1], 1.5)
        start = rng.uniform(0, 1) if framing.shot == "wide" else start
        bands.append((start, start + rng.uniform(0.15, 0.6) ** 2))
    if framing.shot != "crop" and rng.random() < clutter / 4:
        start = max(0, framing.centre[1]) + rng.uniform(0.1, 0.5) * framing.size[1]
        bands.append((start, start + 9))
    return Setting(
        room=rng.uniform(0.3, 1.2) ** 2 if rng.random() < clutter else 0,
        bands=tuple(bands),
        contrast=rng.uniform(0.15, 0.6) if rng.random() < 0.25 else rng.uniform(0.7, 1.2),
        rim=rng.uniform(-0.75, 0.3) if rng.random() < 0.4 else 0,
        slant=rng.uniform(0, 1) ** 3,
        glare=rng.uniform(0.2, 0.9) if rng.random() < 0.2 else 0,
        rest=rng.uniform(0.35, 0.9) if rng.random() < 0.45 else 0,
    )


def capture(
    limb: FlatLimb,
    viewpoint: Viewpoint,
    setting: Setting,
    rng: np.random.Generator,
    *,
    harshness: float,
    is_dirty: bool = False,
) -> tuple[Array, Scene]:
    """An 8-bit frame, and the truth about it."""
    scene = compose(limb, viewpoint, setting, rng)
    light = scene.light
    if is_dirty:
        light = light * dirt(rng, light.shape, viewpoint.limb_width)
    return expose(light, viewpoint.limb_width, harshness, rng), scene


def expose(light: Array, limb_width: float, harshness: float, rng: np.random.Generator) -> Array:
    """Lamp, tone curve, lens, sensor and JPEG. At a `harshness` of 0 they change little."""
    shape = light.shape
    light = np.maximum(light, 0) * np.exp(
        0.22 * harshness * smooth_noise(rng, shape, max(shape) / 1.5)
    )
    if rng.random() < 0.6 * harshness + 0.1:
        light = _under_spotlight(light, rng)
    light = light ** np.float32(np.exp(rng.normal(0, 0.2)))
    light = light * (1 - harshness * rng.uniform(0, 0.55)) + harshness * rng.uniform(0, 0.1)
    light = blur(light, 0.3 + harshness * rng.uniform(0, 0.011) * limb_width)
    noise = 0.001 + harshness * rng.uniform(0, 0.12) ** 2
    frame = to_bytes(light + noise * rng.standard_normal(shape, np.float32))
    if rng.random() < harshness:
        _, jpeg = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 97))])
        frame = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
    return frame


def _under_spotlight(light: Array, rng: np.random.Generator) -> Array:
    """A narrow lamp, whose hot spot the camera's tone curve flattens."""
    reach = max(light.shape) * rng.uniform(0.2, 0.6)
    down, across = (
        np.exp(
            -(((np.arange(side, dtype=np.float32) - side * rng.uniform(0.25, 0.75)) / reach) ** 2)
        )
        for side in light.shape
    )
    floor = rng.uniform(0.1, 0.5)
    lit = light * (floor + (rng.uniform(1, 1.8) - floor) * np.outer(down, across))
    return np.asarray(lit / np.sqrt(np.sqrt(1 + np.square(np.square(lit)))), np.float32)
