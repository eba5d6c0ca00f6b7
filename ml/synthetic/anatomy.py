"""One synthetic person's hand and forearm: all that stays the same between captures."""

from dataclasses import dataclass

import cv2
import numpy as np

from ml.arrays import Array, blur, smooth_noise
from ml.synthetic import sheet
from ml.synthetic.veins import grow_veins


@dataclass(frozen=True)
class Anatomy:
    """Layers on the sheet. `surface` is the brightness of evenly lit skin without its veins."""

    skin: Array
    surface: Array
    vein_shadow: Array
    vein_mask: Array
    vein_contrast: float
    hair_count: int


def grow_anatomy(seed: int) -> Anatomy:
    rng = np.random.default_rng([seed, 0])
    left, right = _edges(rng)
    skin = _outline(rng, left, right)
    vein_shadow, vein_mask = grow_veins(rng, left, right)
    surface = _roundness(rng, skin) * np.exp(_tendons(rng) - _creases(rng) + _mottling(rng))
    return Anatomy(
        skin=skin,
        surface=surface,
        vein_shadow=vein_shadow,
        vein_mask=np.minimum(vein_mask, skin),
        vein_contrast=float(np.exp(rng.uniform(np.log(0.1), np.log(0.42)))),
        hair_count=int(rng.choice([0, 0, 200, 900])),
    )


def _edges(rng: np.random.Generator) -> tuple[Array, Array]:
    """The limb's left and right edge in each row of the sheet."""
    half_wrist = rng.uniform(25, 32)
    y = [-110, -75, -48, -28, -6, 8, 60, 150]
    thumb_side = np.array([1.2, 1.5, rng.uniform(1.5, 2), rng.uniform(1.3, 1.8), 1, 1, 1.1, 1.4])
    other_side = np.array([1.15, 1.35, 1.35, rng.uniform(1.1, 1.3), 1, 1, 1.12, 1.4])
    edges = []
    for profile in (thumb_side, other_side)[:: rng.choice([-1, 1])]:
        edge = np.interp(sheet.Y[:, 0], y, half_wrist * profile * rng.normal(1, 0.025, len(y)))
        edges.append(blur(edge[:, None], 12)[:, 0] + 0.35 * sheet.wander(rng, len(edge), 40))
    return -edges[0], edges[1]


def _outline(rng: np.random.Generator, left: Array, right: Array) -> Array:
    knuckles = np.abs(np.sin(sheet.X / rng.uniform(6, 7.5) + rng.uniform(0, np.pi)))
    tip = rng.uniform(-100, -85) + (sheet.X / 12) ** 2 - 5 * knuckles
    inside = (left[:, None] < sheet.X) & (right[:, None] > sheet.X) & (tip < sheet.Y)
    return (blur(inside.astype(np.float32), 4) > 0.5).astype(np.uint8) * 255


def _roundness(rng: np.random.Generator, skin: Array) -> Array:
    """Skin turns away from the light towards the limb's edge."""
    inset = cv2.distanceTransform(skin, cv2.DIST_L2, 5) / sheet.PIXELS_PER_MM
    facing = np.sqrt(1 - (1 - np.minimum(inset / rng.uniform(14, 28), 1)) ** 2)
    rim = rng.uniform(0.1, 0.55)
    return blur(rim + (1 - rim) * facing, 2)


def _tendons(rng: np.random.Generator) -> Array:
    layer = sheet.blank()
    y = np.linspace(rng.uniform(-70, 0), rng.uniform(40, 90), 20)
    for x in rng.uniform(-16, 16, rng.integers(1, 4)):
        sheet.stroke(layer, np.column_stack([x + rng.normal(0, 0.08) * y, y]), 4)
    return rng.uniform(0.02, 0.1) * sheet.soften(layer, 2)


def _creases(rng: np.random.Generator) -> Array:
    layer = sheet.blank()
    x = np.linspace(-40, 40, 40)
    for y in rng.uniform(-6, 14, rng.integers(2, 5)):
        bow = y + rng.normal(0, 0.003) * x**2 + 0.6 * sheet.wander(rng, 40, 7)
        sheet.stroke(layer, np.column_stack([x, bow]), 0.3, int(rng.integers(120, 256)))
    along = np.linspace(-85, -10, 40)
    for _ in range(3):
        palm_line = rng.normal(0, 5) + rng.normal(0, 0.006) * along**2
        sheet.stroke(layer, np.column_stack([palm_line, along]), 0.3, 160)
    return rng.uniform(0.03, 0.14) * sheet.soften(layer, 0.3)


def _mottling(rng: np.random.Generator) -> Array:
    mottling = 0.03 * smooth_noise(rng, sheet.SHAPE, 70)
    mottling += rng.uniform(0.004, 0.012) * smooth_noise(rng, sheet.SHAPE, 18)
    return mottling + rng.uniform(0.002, 0.006) * smooth_noise(rng, sheet.SHAPE, 5)
