"""Place a limb before a camera, among whatever else is there, and light it."""

from dataclasses import dataclass

import cv2
import numpy as np

from ml.arrays import Array, blur, pixel_grid, similarity, smooth_noise, wide_blur
from ml.synthetic.covers import band
from ml.synthetic.flat_limb import FlatLimb
from ml.synthetic.rooms import plain_surface, room


@dataclass(frozen=True)
class Viewpoint:
    """`matrix` takes a flat limb's points to a frame of `size`. `bend` sways the hand sideways."""

    matrix: Array
    size: tuple[int, int]
    roll: float = 0.0
    bend: float = 0.0

    @property
    def limb_width(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(self.matrix) / self.matrix[2, 2] ** 3)))

    def to_limb(self, pixels: Array) -> Array:
        """Points of the limb's form. Its surface is at these points rolled back."""
        return self._bent(cv2.perspectiveTransform(pixels, np.linalg.inv(self.matrix)), -1)

    def to_frame(self, points: Array) -> Array:
        return cv2.perspectiveTransform(self._bent(points.copy(), 1), self.matrix)

    def _bent(self, points: Array, direction: int) -> Array:
        points[..., 0] += direction * self.bend * np.minimum(points[..., 1], 0)
        return points


@dataclass(frozen=True)
class Setting:
    """`room` is the brightness of what is behind the limb, beside skin's; 0 is a dark box.

    Each of `bands` is where a bracelet or a sleeve starts and ends, in limb widths from the origin.
    `contrast` scales the skin's texture, and `rim` darkens its edge or, below 0, flattens it.
    `slant` dims the limb away from the heel of the hand, as when that is nearest to the lamp.
    `glare` adds a hot spot on the limb's crest, and `rest` is the brightness of a desk or cushion.
    """

    room: float = 0.0
    bands: tuple[tuple[float, float], ...] = ()
    contrast: float = 1.0
    rim: float = 0.0
    slant: float = 0.0
    glare: float = 0.0
    rest: float = 0.0


@dataclass(frozen=True)
class Scene:
    """`light` is what reaches the lens. The rest are exact masks, from 0 to 1."""

    light: Array
    skin: Array
    body: Array
    wrist: Array
    veins: Array


def compose(
    limb: FlatLimb, viewpoint: Viewpoint, setting: Setting, rng: np.random.Generator
) -> Scene:
    width = viewpoint.limb_width
    while limb.width > 1.6 * width:
        limb = limb.half_size
    points = viewpoint.to_limb(pixel_grid(*viewpoint.size))
    shading, skin, body, wrist = limb.form_at(points)
    texture, veins = limb.surface_at(limb.cylinder.rolled(points, -viewpoint.roll))
    on_skin = (shading + 1e-3) ** (1 + setting.rim) * np.exp(setting.contrast * texture)
    on_skin *= 0.85 / (1 + setting.slant * (points[..., 1] + 0.4) ** 2)
    if setting.glare:
        on_skin = _with_glare(on_skin, points, setting.glare, rng)
    light = _background(skin, points, width, setting, rng)
    light += skin * (on_skin - light)
    for start, end in setting.bands:
        cover, brightness = band(limb, points, start, end, rng)
        light *= 1 - rng.uniform(0, 0.6) * wide_blur(cover, 0.5 + width * rng.uniform(0, 0.025))
        light += cover * (0.8 * brightness - light)
        skin = skin * (1 - cover)
    return Scene(light, skin, body, wrist, veins * skin)


def _with_glare(light: Array, points: Array, strength: float, rng: np.random.Generator) -> Array:
    """The camera's tone curve flattens the hot spot, and so gives it an edge."""
    x, y = cv2.split(points)
    distance = cv2.magnitude(
        (x - rng.normal(0, 0.08)) / rng.uniform(0.22, 0.5),
        (y - rng.uniform(-0.8, 1.2)) / rng.uniform(0.35, 1.1),
    ) * np.exp(0.08 * smooth_noise(rng, light.shape, max(light.shape) / 6))
    spot = np.exp(-(np.minimum(distance, 2) ** rng.uniform(2, 12)))
    lit = light * (rng.uniform(0.7, 1) * (1 + strength * spot))
    return np.asarray(lit / (1 + lit**8) ** 0.125, np.float32)


def _background(
    skin: Array, points: Array, width: float, setting: Setting, rng: np.random.Generator
) -> Array:
    if not setting.room:
        glow = np.exp(0.25 * smooth_noise(rng, skin.shape, max(skin.shape) / 2))
        return np.asarray(rng.uniform(0, 0.35) ** 2 * glow, np.float32)
    light = setting.room * room(rng, skin.shape)
    if setting.rest:
        light += _rest_area(points, rng) * (setting.rest * plain_surface(rng, skin.shape) - light)
    offset = np.column_stack([np.eye(2), rng.normal(0, 0.08 * width, 2)])
    shadow = cv2.warpAffine(skin, offset, skin.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    shadow = wide_blur(shadow, 0.5 + width * rng.uniform(0.01, 0.08))
    return np.asarray(light * (1 - rng.uniform(0, 0.9) * shadow), np.float32)


def _rest_area(points: Array, rng: np.random.Generator) -> Array:
    """A square cushion along the limb, or a round desk that ends somewhere under it."""
    if rng.random() < 0.5:
        matrix = similarity(tuple(rng.normal(0, (0.2, 0.6))), (0, 0), rng.normal(0, 0.15), 1)
        x, y = cv2.split(np.abs(cv2.transform(points, matrix[:2])))
        inside = (x < rng.uniform(0.7, 1.3)) & (y < rng.uniform(0.7, 2))
    else:
        radius, bearing = rng.uniform(1.5, 5), rng.uniform(0, 2 * np.pi)
        middle = (radius - rng.uniform(0, 2.2)) * np.array([np.cos(bearing), np.sin(bearing)])
        inside = cv2.magnitude(*cv2.split(points - middle.astype(np.float32))) < radius
    return blur(inside.astype(np.float32), 0.7)
