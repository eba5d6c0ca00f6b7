"""A limb that was found in a frame, upright and at a standard width on a small canvas."""

from dataclasses import dataclass

import cv2
import numpy as np

from ml.arrays import Array, blur, centre_of, resize, scaling, similarity
from ml.engine.cylinder import Cylinder

CANVAS = 120
LIMB_WIDTH = 82
CANVAS_CENTRE = ((CANVAS - 1) / 2, (CANVAS - 1) / 2)
_CROP_WIDTH = 76


def cylinder_on_canvas(middles: Array, radii: Array) -> Cylinder:
    return Cylinder(middles, radii, top=1 / CANVAS - 1, step=2 / CANVAS)


# For skin that shows no outline.
FLAT = cylinder_on_canvas(np.zeros(CANVAS, np.float32), np.full(CANVAS, 1.5, np.float32))


@dataclass(frozen=True)
class Limb:
    """`canvas` is the frame through the 3x3 `matrix`; `mask` is 1 on the limb and 0 off it.

    `covered` is the share of the limb that a band or a sleeve hides, and that `mask` leaves out.
    `cylinder` is its shape, on a canvas that runs from -1 to 1.
    """

    canvas: Array
    mask: Array
    matrix: Array
    is_crop: bool
    covered: float = 0.0
    cylinder: Cylinder = FLAT

    @property
    def width_in_frame(self) -> float:
        width = _CROP_WIDTH if self.is_crop else LIMB_WIDTH
        return width / float(np.sqrt(np.linalg.det(self.matrix)))


def is_crop(mask: Array) -> bool:
    """All skin, or a square that was cut a little off the limb and so shows no width."""
    sides = sum(side.mean() > 0.4 for side in (mask[0], mask[-1], mask[:, 0], mask[:, -1]))
    return bool(mask.mean() > 0.99 or (is_square(mask) and sides >= 3 and mask.mean() > 0.7))


def is_square(image: Array) -> bool:
    return bool(max(image.shape) < 1.1 * min(image.shape))


def crop_placement(image: Array) -> Array:
    """A crop shows no width and no axis, so it is only scaled."""
    return similarity(centre_of(image), CANVAS_CENTRE, 0, _CROP_WIDTH / min(image.shape))


def thumbnail_of(frame: Array, factor: float) -> tuple[Array, Array]:
    """The frame scaled by `factor`, and the matrix that takes its points there."""
    height, width = frame.shape
    size = (max(1, round(side * factor)) for side in (width, height))
    thumbnail = resize(halved(frame, factor), *size)
    return thumbnail, scaling(thumbnail.shape[1] / width, thumbnail.shape[0] / height)


def to_canvas(frame: Array, matrix: Array, zoom: int = 1) -> Array:
    """Warp a frame without aliasing its hair and noise into the veins' band."""
    matrix = scaling(zoom, zoom) @ matrix
    small = halved(frame, np.sqrt(np.linalg.det(matrix))).astype(np.float32)
    matrix = matrix @ scaling(frame.shape[1] / small.shape[1], frame.shape[0] / small.shape[0])
    small = blur(small, 0.42 / np.sqrt(np.linalg.det(matrix)))
    size = (CANVAS * zoom, CANVAS * zoom)
    return cv2.warpAffine(small, matrix[:2], size, borderMode=cv2.BORDER_REPLICATE)


def halved(frame: Array, factor: float) -> Array:
    """Most of the way to `factor`. Halving takes OpenCV's fast path, and other ratios do not."""
    while factor < 0.38 and min(frame.shape) >= 2:
        frame, factor = resize(frame, frame.shape[1] // 2, frame.shape[0] // 2), 2 * factor
    return frame
