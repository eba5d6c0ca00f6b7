"""An upright limb as a cylinder of varying width, on which skin can roll."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from ml.arrays import Array, blur

# Of the limb's width: how far along it the outline is smoothed, and the least radius.
_SMOOTHING, _THINNEST = 0.12, 0.3


@dataclass(frozen=True)
class Cylinder:
    """The middle and the radius of each row. Row 0 is at y = `top`, and rows are `step` apart."""

    middles: Array
    radii: Array
    top: float
    step: float

    @classmethod
    def within(cls, body: Array, origin: tuple[float, float], step: float, width: float) -> Self:
        """From a mask of a limb that is about `width` pixels across. A pixel is `step` long."""
        widths = body.sum(axis=1)
        middles = body @ np.arange(body.shape[1], dtype=np.float32) / (widths + 1e-6) - origin[0]
        # Rows that a frame's edge or the knuckles cut short say little of the limb's shape.
        weight = (widths / width) ** 4
        columns = np.column_stack([weight, weight * middles, weight * widths / 2])
        total, middles, radii = blur(columns.astype(np.float32)[:, None], _SMOOTHING * width)[
            :, 0
        ].T
        radii = np.maximum(radii / (total + 1e-9), _THINNEST * width)
        return cls(step * middles / (total + 1e-9), step * radii, -step * origin[1], step)

    def section_at(self, along: Array) -> tuple[Array, Array]:
        rows = ((along - self.top) / self.step + 0.5).astype(np.intp)
        return self.middles.take(rows, mode="clip"), self.radii.take(rows, mode="clip")

    def height_at(self, points: Array) -> Array:
        """Above the axis, which is also how fast a roll moves each point across."""
        middle, radius = self.section_at(points[..., 1])
        return np.asarray(np.sqrt(np.maximum(radius**2 - (points[..., 0] - middle) ** 2, 0)))

    def rolled(self, points: Array, angle: float) -> Array:
        """Where the skin at these points goes when the limb turns about its axis.

        Skin that goes round the back is sent off the limb.
        """
        if not angle:
            return points
        x, y = cv2.split(points)
        middle, radius = self.section_at(y)
        across = (x - middle) / radius
        on_limb = np.minimum(np.maximum(across, -1), 1)
        height = np.sqrt(1 - on_limb**2)
        cosine, sine = np.float32(np.cos(angle)), np.float32(np.sin(angle))
        behind = np.maximum(on_limb * sine - height * cosine, 0)
        across += on_limb * (cosine - 1) + height * sine + np.sign(sine) * behind
        return cv2.merge([middle + radius * across, y])
