"""Degraded frames as the engine locates them, with the truth carried onto their canvas."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ml.arrays import Array, blur
from ml.engine.limb import CANVAS, Limb
from ml.engine.locate import locate
from ml.engine.runtime import Network
from ml.synthetic.flat_limb import FlatLimb
from ml.synthetic.scene import Scene, Viewpoint
from ml.training.degrade import Framing, capture, draw_roll, draw_setting

# Enough pixels across the limb to fill its canvas, and few enough to render quickly.
_LIMB_WIDTHS = {"wide": (70, 90), "close": (120, 164), "strip": (135, 175), "crop": (150, 200)}


@dataclass(frozen=True)
class Frame:
    image: Array
    scene: Scene
    flat_limb: FlatLimb
    viewpoint: Viewpoint

    @classmethod
    def draw(
        cls, limb: FlatLimb, framing: Framing, rng: np.random.Generator, *, is_sharp: bool = False
    ) -> "Frame":
        """A sharp frame may be rolled, banded or in a room, but its camera is good and clean."""
        width = rng.uniform(*_LIMB_WIDTHS[framing.shot])
        viewpoint = framing.viewpoint(rng, width, draw_roll(rng, chance=0.2))
        setting = draw_setting(rng, framing, clutter=0.35)
        harshness, is_dirty = rng.random() ** 2, rng.random() < 0.2
        if is_sharp:
            setting, harshness, is_dirty = (
                replace(setting, contrast=1, glare=0),
                harshness / 8,
                False,
            )
        image, scene = capture(
            limb, viewpoint, setting, rng, harshness=harshness, is_dirty=is_dirty
        )
        return cls(image, scene, limb, viewpoint)

    def located(self, locator: Network) -> "View":
        return View(self, locate(self.image, locator))


@dataclass(frozen=True)
class View:
    frame: Frame
    limb: Limb

    def on_canvas(self, layer: Array) -> Array:
        """A layer of the frame."""
        return cv2.warpAffine(layer, self.limb.matrix[:2], (CANVAS, CANVAS))

    @property
    def inner_skin(self) -> Array:
        """Without the very edge, whose shading every limb shares."""
        skin = blur(self.on_canvas(self.frame.scene.skin), 1.2)
        return np.asarray(np.clip(4 * skin - 2.8, 0, 1) * self.limb.mask)

    def to_skin(self, canvas_points: Array) -> Array:
        pixels = cv2.transform(canvas_points, np.linalg.inv(self.limb.matrix)[:2])
        viewpoint = self.frame.viewpoint
        return self.frame.flat_limb.cylinder.rolled(viewpoint.to_limb(pixels), -viewpoint.roll)

    def from_skin(self, points: Array) -> Array:
        viewpoint = self.frame.viewpoint
        pixels = viewpoint.to_frame(self.frame.flat_limb.cylinder.rolled(points, viewpoint.roll))
        return cv2.transform(pixels, self.limb.matrix[:2])
