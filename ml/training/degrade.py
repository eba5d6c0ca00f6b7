"""Show a clean frame as a station might have seen it: moved, cut, badly lit, among clutter."""

from dataclasses import dataclass

import cv2
import numpy as np

from ml.arrays import Array, blur, centre_of, similarity, smooth_noise, to_bytes
from ml.engine.locate import CANVAS, Limb, locate


@dataclass(frozen=True)
class Framing:
    """Which piece of a limb is in view: its centre and size, in limb widths from the middle.

    `reshape` stretches and shears the limb, which makes another person's out of it.
    """

    centre: tuple[float, float]
    size: tuple[float, float]
    reshape: Array

    @classmethod
    def draw(cls, rng: np.random.Generator, whole: float = 0.35) -> "Framing":
        reshape = np.eye(3)
        reshape[:2, 1] += rng.normal(0, 0.08, 2)
        kind = rng.choice(
            ["whole", "strip", "crop"], p=[whole, 0.6 * (1 - whole), 0.4 * (1 - whole)]
        )
        if kind == "whole":
            return cls((0, 0), (1.9, 1.6), reshape)
        if kind == "strip":
            return cls((0, rng.uniform(-0.45, 0.2)), (1.9, rng.uniform(0.55, 0.8)), reshape)
        side = rng.uniform(0.33, 0.62)
        # Nothing stands a crop upright, so its veins may run any way.
        reshape = similarity((0, 0), (0, 0), rng.choice([0, rng.uniform(0, np.pi)]), 1) @ reshape
        return cls((rng.uniform(-0.1, 0.1), rng.uniform(-0.25, 0.2)), (side, side), reshape)


@dataclass(frozen=True)
class View:
    """`matrix` takes the clean frame to the limb's canvas; `skin` is the truth on that canvas."""

    limb: Limb
    matrix: Array
    skin: Array

    def carry(self, layer: Array) -> Array:
        """A layer of the clean frame, on this view's canvas."""
        return cv2.warpPerspective(layer, self.matrix, (CANVAS, CANVAS)) * self.skin


def degrade(
    frame: Array,
    skin: Array,
    framing: Framing,
    rng: np.random.Generator,
    *,
    clutter: bool = False,
) -> View:
    """`frame` holds an upright limb, half as wide as the frame, at its middle."""
    harshness = rng.uniform(0, 1) ** 1.5
    matrix, size = _pose(frame, framing, harshness, rng)
    scene = cv2.warpPerspective(frame, matrix, size).astype(np.float32) / 255
    skin = cv2.warpPerspective(skin, matrix, size).astype(np.float32) / 255
    if clutter and framing.size[0] > 1:
        scene, skin = _add_clutter(scene, skin, rng)
    limb = locate(_expose(scene, harshness, rng))
    on_canvas = cv2.warpAffine(skin, limb.matrix[:2], (CANVAS, CANVAS)) * limb.mask
    return View(limb, limb.matrix @ matrix, on_canvas)


def _pose(
    frame: Array, framing: Framing, harshness: float, rng: np.random.Generator
) -> tuple[Array, tuple[int, int]]:
    limb_width = frame.shape[1] / 2
    x, y = centre_of(frame) + limb_width * (framing.centre + rng.normal(0, 0.04, 2))
    scale = rng.uniform(0.75, 1.0)
    width, height = (int(side * limb_width * scale) for side in framing.size)
    turn = rng.uniform(-1, 1) * (0.1 + 0.25 * harshness)
    tilt = np.eye(3)
    tilt[2, :2] = rng.normal(0, 0.08 * harshness, 2) / limb_width
    placed = similarity((0, 0), (width / 2, height / 2), turn, scale * rng.uniform(0.95, 1.05))
    centred = similarity((x, y), (0, 0), 0, 1)
    return placed @ tilt @ framing.reshape @ centred, (width, height)


def _add_clutter(scene: Array, skin: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """A cushion behind the limb, and sometimes a strap or a sleeve across it."""
    height, width = scene.shape
    level = float(np.percentile(scene, 90))

    def slab(centre: tuple[float, float], size: tuple[float, float]) -> tuple[Array, Array]:
        corners = cv2.boxPoints((centre, size, rng.normal(0, 12))).astype(np.int32)
        area = cv2.fillConvexPoly(np.zeros_like(scene), corners, 1)
        cloth = np.exp(0.12 * smooth_noise(rng, scene.shape, rng.uniform(30, 120)))
        cloth *= np.exp(rng.uniform(0, 0.06) * smooth_noise(rng, scene.shape, rng.uniform(2, 8)))
        return blur(area, 1), cloth

    def shadow(caster: Array) -> Array:
        return 1 - rng.uniform(0.05, 0.8) * blur(caster, rng.uniform(1, 7))

    if rng.random() < 0.6:
        # Light from all round leaves the limb's edge about as bright as the cushion.
        scene = scene + skin * rng.uniform(0.2, 0.8) * np.maximum(0, level - blur(scene, 4))
    for _ in range(rng.integers(1, 3)):
        centre = (width * rng.uniform(0.35, 0.65), height * rng.uniform(0.3, 0.7))
        area, cloth = slab(centre, (width * rng.uniform(0.6, 1), height * rng.uniform(0.5, 1.1)))
        behind = area * (1 - skin)
        cloth *= level * rng.uniform(0.5, 1.0) * shadow(skin)
        scene = scene * (1 - behind) + cloth * behind
    if rng.random() < 0.6:
        row = height * rng.choice([rng.uniform(0, 0.25), rng.uniform(0.75, 1)])
        area, cloth = slab((width / 2, row), (width * rng.uniform(0.55, 0.8), rng.uniform(15, 70)))
        for _ in range(rng.integers(0, 4)):
            seam, _ = slab((width / 2, row + rng.normal(0, 12)), (width, rng.uniform(1, 4)))
            cloth *= 1 - rng.uniform(0.2, 0.6) * seam
        scene = scene * shadow(area) * (1 - area) + cloth * level * rng.uniform(0.3, 1.2) * area
        skin = skin * (1 - area)
    return (_with_glare(scene, skin, rng) if rng.random() < 0.7 else scene), skin


def _with_glare(scene: Array, skin: Array, rng: np.random.Generator) -> Array:
    """A lamp's hot spot on the crest of the limb, which the camera's tone curve flattens."""
    height, width = scene.shape
    y, x = np.indices(scene.shape, np.float32)
    across = (x / width - rng.uniform(0.44, 0.56)) / rng.uniform(0.12, 0.24)
    along = (y / height - rng.uniform(0.3, 0.7)) / rng.uniform(0.2, 0.6)
    distance = np.hypot(across, along) * np.exp(0.08 * smooth_noise(rng, scene.shape, 60))
    spot = np.exp(-(distance ** rng.uniform(2, 6))) * blur(skin, 4)
    lit = scene * rng.uniform(0.6, 0.9) * (1 + rng.uniform(0.25, 0.85) * spot)
    return np.asarray(lit / (1 + lit**8) ** 0.125, np.float32)


def _expose(scene: Array, harshness: float, rng: np.random.Generator) -> Array:
    scene = scene ** np.float32(np.exp(rng.normal(0, 0.2)))
    scene = scene * np.exp(0.22 * harshness * smooth_noise(rng, scene.shape, 260))
    scene = scene * (1 - harshness * rng.uniform(0, 0.55)) + harshness * rng.uniform(0, 0.1)
    scene = blur(scene, 0.3 + harshness * rng.uniform(0, 1.6))
    scene += harshness * rng.uniform(0, 0.018) * rng.standard_normal(scene.shape, np.float32)
    frame = to_bytes(scene)
    if rng.random() < harshness:
        _, jpeg = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 95))])
        frame = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
    return frame
