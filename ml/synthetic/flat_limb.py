"""An upright limb, real or synthetic, as layers that can be turned, rolled and lit again."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from ml.arrays import Array, resize
from ml.engine.cylinder import Cylinder

# Eight bits would leave steps in the shading that are as deep as a faint vein.
_FULL = np.float32(2**16 - 1)


@dataclass(frozen=True)
class FlatLimb:
    """`form` stays where it is when the limb rolls, and `surface` goes round with the skin.

    Points are in limb widths from `origin`: x runs across the limb, and y along it.
    """

    form: Array
    surface: Array
    origin: tuple[float, float]
    width: float

    @classmethod
    def of(
        cls,
        *,
        shading: Array,
        skin: Array,
        body: Array,
        wrist: Array,
        texture: Array,
        veins: Array,
        origin: tuple[float, float],
        width: float,
    ) -> Self:
        """`texture` is in log brightness. The other layers run from 0 to 1."""
        form, surface = (
            cv2.merge([(np.clip(layer, 0, 1) * _FULL).astype(np.uint16) for layer in layers])
            for layers in ((shading / 1.5, skin, body, wrist), (0.5 + texture / 2, veins))
        )
        return cls(form, surface, origin, width)

    def form_at(self, points: Array) -> list[Array]:
        """Shading, skin, body and wrist. The body is the skin without fingers and thumb."""
        shading, *masks = self._sample(self.form, points, cv2.BORDER_CONSTANT)
        return [1.5 * shading, *masks]

    def surface_at(self, points: Array) -> tuple[Array, Array]:
        """Texture and veins."""
        texture, veins = self._sample(self.surface, points, cv2.BORDER_REPLICATE)
        return 2 * texture - 1, veins

    @cached_property
    def half_size(self) -> "FlatLimb":
        height, width = (side // 2 for side in self.form.shape[:2])
        form, surface = (resize(layers, width, height) for layers in (self.form, self.surface))
        x, y = self.origin
        return FlatLimb(form, surface, (x / 2 - 0.25, y / 2 - 0.25), self.width / 2)

    @cached_property
    def cylinder(self) -> Cylinder:
        return Cylinder.within(self.form[..., 2] / _FULL, self.origin, 1 / self.width, self.width)

    def _sample(self, layers: Array, points: Array, border: int) -> list[Array]:
        x, y = self.origin
        pixels = cv2.transform(points, np.array([[self.width, 0, x], [0, self.width, y]]))
        sampled = cv2.remap(layers, pixels, None, cv2.INTER_LINEAR, None, border)
        return list(cv2.split(sampled / _FULL))
