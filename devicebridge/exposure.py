"""Expose for the skin. A camera's own metering would brighten the black around it."""

import cv2
import numpy as np

from devicebridge.cameras.base import GAMMA, Camera, Frame

_SKIN_LEVEL = 195
_TOLERANCE = 0.06
# Below this nothing is in view, and more exposure would only bring up the room.
NOTHING = 24


def thumbnail(frame: Frame) -> Frame:
    return cv2.resize(frame, (80, 60), interpolation=cv2.INTER_AREA)


def skin_of(small: Frame) -> Frame:
    """The bright part of a thumbnail, or all of it if it is even."""
    _, bright = cv2.threshold(small, 0, 1, cv2.THRESH_OTSU)
    return np.asarray(bright > 0 if bright.any() else bright == 0)


def skin_level(frame: Frame) -> float:
    small = thumbnail(frame)
    return float(np.percentile(small[skin_of(small)], 90))


def correct_exposure(camera: Camera, frame: Frame) -> bool:
    """One step towards the right exposure. False if there was nothing to change."""
    level = skin_level(frame)
    if level < NOTHING or abs(level / _SKIN_LEVEL - 1) < _TOLERANCE:
        return False
    # Burnt-out skin does not say by how much.
    factor = 0.3 if level > 250 else (_SKIN_LEVEL / level) ** GAMMA
    before, camera.exposure = (
        camera.exposure,
        float(np.clip(camera.exposure * factor, *camera.exposure_range)),
    )
    return camera.exposure != before
