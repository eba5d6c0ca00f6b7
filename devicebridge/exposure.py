"""Expose for the skin. A camera's own metering would brighten the black around it."""

import cv2
import numpy as np

from devicebridge.cameras.base import GAMMA, Camera, Frame

_SKIN_LEVEL = 195
_RIGHT = (183, 207)
# A new exposure takes a sixth of a second to show, so a capture makes do with these levels.
USABLE = (150, 220)
# Below this nothing is in view, and more exposure would only bring up the room.
NOTHING = 24
_LINEAR = ((np.arange(256) / 255) ** GAMMA).astype(np.float32)


def linear(frame: Frame) -> Frame:
    return cv2.LUT(frame, _LINEAR)


def thumbnail(frame: Frame) -> Frame:
    return cv2.resize(frame, (80, 60), interpolation=cv2.INTER_AREA)


def skin_of(small: Frame) -> Frame:
    """The bright part of a thumbnail, or all of it if it is even."""
    _, bright = cv2.threshold(small, 0, 1, cv2.THRESH_OTSU)
    return np.asarray(bright > 0 if bright.any() else bright == 0)


def skin_level(frame: Frame) -> float:
    small = thumbnail(frame)
    return float(np.percentile(small[skin_of(small)], 90))


def correct_exposure(camera: Camera, level: float, good: tuple[int, int] = _RIGHT) -> bool:
    """Take one step towards the right exposure for skin that now shows at this level.

    False if there was nothing to change.
    """
    if good[0] <= level <= good[1]:
        return False
    before, camera.exposure = camera.exposure, right_exposure(camera, level)
    return camera.exposure != before


def right_exposure(camera: Camera, level: float) -> float:
    # Burnt-out skin does not say by how much.
    factor = 0.3 if level > 250 else (_SKIN_LEVEL / max(level, 1)) ** GAMMA
    return float(np.clip(camera.exposure * factor, *camera.exposure_range))
