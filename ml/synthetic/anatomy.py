"""One synthetic person's hand and forearm: all that stays the same between captures."""

from dataclasses import dataclass

import cv2
import numpy as np

from ml.arrays import Array, blur
from ml.synthetic import sheet
from ml.synthetic.flat_limb import FlatLimb
from ml.synthetic.outline import Outline, grow_outline
from ml.synthetic.veins import grow_veins

# The stretch of the limb that counts as the wrist, in wrist widths from the crease.
_WRIST = (-0.4, 1.05)


@dataclass(frozen=True)
class Anatomy:
    """Layers on the sheet. `marks` is the log brightness of creases, tendons and mottling."""

    outline: Outline
    shading: Array
    marks: Array
    vein_shadow: Array
    vein_mask: Array
    vein_contrast: float
    hair_count: int

    def flat_limb(self, rng: np.random.Generator) -> FlatLimb:
        """The limb on one day. Its hair and the fullness of its veins differ on the next."""
        texture = self.marks - self.vein_contrast * rng.uniform(0.85, 1.15) * self.vein_shadow
        texture += rng.uniform(0.002, 0.01) * sheet.noise(rng, 1) - _hair(rng, self.hair_count)
        outline = self.outline
        start, end = (outline.wrist_width * place for place in _WRIST)
        return FlatLimb.of(
            shading=self.shading,
            skin=outline.skin / np.float32(255),
            body=outline.body / np.float32(255),
            wrist=(outline.body > 0) & (start < sheet.Y) & (end > sheet.Y),
            texture=texture,
            veins=self.vein_mask / np.float32(255),
            origin=sheet.ORIGIN,
            width=outline.wrist_width * sheet.PIXELS_PER_MM,
        )


def grow_anatomy(seed: int, *, is_open: bool = True) -> Anatomy:
    rng = np.random.default_rng([seed, 0])
    outline = grow_outline(rng, is_open=is_open)
    vein_shadow, vein_mask = grow_veins(rng, outline.left, outline.right)
    return Anatomy(
        outline=outline,
        shading=_roundness(rng, outline) * np.exp(_muscles(rng, outline)),
        marks=_tendons(rng) - _creases(rng, outline) + _mottling(rng),
        vein_shadow=vein_shadow * (outline.body > 0),
        vein_mask=np.minimum(vein_mask, outline.body),
        vein_contrast=float(np.exp(rng.uniform(np.log(0.1), np.log(0.42)))),
        hair_count=int(rng.choice([0, 0, 200, 900])),
    )


def _roundness(rng: np.random.Generator, outline: Outline) -> Array:
    """Skin turns away from the light towards the limb's edge."""
    inset = cv2.distanceTransform(outline.skin, cv2.DIST_L2, 5) / sheet.PIXELS_PER_MM
    facing = np.sqrt(1 - (1 - np.minimum(inset / rng.uniform(12, 28), 1)) ** 2)
    rim = rng.uniform(0.15, 0.7)
    return blur(rim + (1 - rim) * facing, 1.5)


def _muscles(rng: np.random.Generator, outline: Outline) -> Array:
    """The two pads of the palm, and the hollow between them, in log brightness."""
    relief = np.zeros(sheet.SHAPE, np.float32)
    for across, along, height in ((0.42, -0.3, 0.16), (-0.4, -0.33, 0.12), (0, -0.58, -0.14)):
        x = (sheet.X - across * outline.wrist_width * outline.thumb_side) / rng.uniform(13, 22)
        y = (sheet.Y - along * outline.palm_length) / rng.uniform(18, 30)
        relief += height * rng.uniform(0, 1.5) * np.exp(-(x**2)) * np.exp(-(y**2))
    # A hand that is bent towards the lamp catches more of it, from the crease on.
    forearm = 1 + np.tanh((sheet.Y - rng.normal(0, 0.003) * sheet.X**2) / rng.uniform(2, 14))
    return np.asarray(relief - 0.05 - 0.25 * rng.random() ** 3 * forearm)


def _tendons(rng: np.random.Generator) -> Array:
    layer = sheet.blank()
    y = np.linspace(rng.uniform(-70, 0), rng.uniform(40, 90), 20)
    for x in rng.uniform(-16, 16, rng.integers(1, 4)):
        sheet.stroke(layer, np.column_stack([x + rng.normal(0, 0.08) * y, y]), 4)
    return rng.uniform(0.01, 0.08) * sheet.soften(layer, 2)


def _creases(rng: np.random.Generator, outline: Outline) -> Array:
    """Across the wrist, the palm and the fingers' joints, and round the thumb's pad."""
    layer = sheet.blank()

    def crease(x: Array, y: Array) -> None:
        path = np.column_stack([x, y + 0.6 * sheet.wander(rng, len(x), 7)])
        sheet.stroke(layer, path, 0.3 + 1.7 * rng.random() ** 3, int(rng.integers(100, 256)))

    x = np.linspace(-45, 45, 40)
    for y in rng.uniform(-6, 16, rng.integers(2, 5)):
        crease(x, y + rng.normal(0, 0.003) * x**2)
    for place in rng.normal([0.62, 0.76, 1.03, 1.3, 1.52], 0.03):
        crease(x, rng.normal(0, 0.2) * x + 0.004 * x**2 - place * outline.palm_length)
    turn = np.linspace(0, np.pi / 2, 30)
    crease(38 * outline.thumb_side * (1 - np.cos(turn)), -8 - 55 * np.sin(turn))
    return rng.uniform(0.03, 0.16) * sheet.soften(layer, rng.uniform(0.3, 0.6))


def _mottling(rng: np.random.Generator) -> Array:
    mottling = 0.025 * sheet.noise(rng, 23) + rng.uniform(0.004, 0.012) * sheet.noise(rng, 6)
    return mottling + rng.uniform(0.002, 0.006) * sheet.noise(rng, 2)


def _hair(rng: np.random.Generator, count: int) -> Array:
    layer = sheet.blank()
    roots = rng.uniform((-45, -50), (45, 150), (count, 2))
    headings = rng.uniform(0, np.pi) + rng.normal(0, 0.4, (count, 1))
    headings = headings + rng.normal(0, 0.2, (count, 1)) * np.arange(5)
    strands = np.cumsum(1.5 * np.stack([np.cos(headings), np.sin(headings)], axis=-1), axis=1)
    for root, strand in zip(roots, strands, strict=True):
        sheet.stroke(layer, root + strand, 0.1)
    return rng.uniform(0.03, 0.09) * sheet.soften(layer, 0.15)
