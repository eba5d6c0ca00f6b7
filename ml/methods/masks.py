"""The vein masks of Marattukalam et al., Sensors 23(6), 3132, 2023, and their labels."""

from dataclasses import dataclass

import cv2
import numpy as np

from ml.arrays import Array, blur, centre_of, resize, similarity
from ml.methods.region import region_of_interest

PAPER_SIZE = 256
# The paper zooms every mask by 40 to 60%, at testing too. This is the middle of that.
ZOOM = 1 / 1.5
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_LABEL_SIZE = 128
_DARKEST_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Mask:
    veins: Array

    def to_bytes(self) -> bytes:
        return np.packbits(self.veins).tobytes()


def enhanced(frame: Array, size: int) -> Array:
    return cv2.createCLAHE(6, (8, 8)).apply(region_of_interest(frame, size))


def generated_label(frame: Array, size: int) -> Array:
    """Non-local means, opening, equalisation, then erosion and dilation until nothing changes.

    The paper names no threshold. Veins are taken to be the darkest fifth, against the local mean.
    """
    denoised = cv2.fastNlMeansDenoising(enhanced(frame, _LABEL_SIZE), h=18)
    opened = cv2.morphologyEx(denoised, cv2.MORPH_OPEN, _CROSS).astype(np.float32)
    level = cv2.equalizeHist(cv2.convertScaleAbs((opened - blur(opened, 10)) / 2 + 128))
    label: Array = (level < 255 * _DARKEST_SHARE).astype(np.uint8)
    while not np.array_equal(label, cleaned := cv2.dilate(cv2.erode(label, _CROSS), _CROSS)):
        label = cleaned
    return resize(label.astype(np.float32), size, size) > 0.5


def placed(
    veins: Array,
    shape: tuple[int, int],
    zoom: float,
    angle: float = 0,
    shift: tuple[float, float] = (0, 0),
) -> Array:
    """A mask as a matcher takes it: from 0 to 1, of this height and width."""
    height, width = shape
    inner = resize(veins.astype(np.float32), round(width * zoom), round(height * zoom))
    middle = ((width - 1) / 2 + shift[0] * width, (height - 1) / 2 + shift[1] * height)
    matrix = similarity(centre_of(inner), middle, angle, 1)
    return np.clip(cv2.warpAffine(inner, matrix[:2], (width, height)), 0, 1)
