"""Notice dirt on a station's window, in frames of different people."""

from collections.abc import Iterable

import cv2
import numpy as np

from ml.arrays import Array, blur, erode
from ml.engine.engine import Engine
from ml.engine.limb import thumbnail_of
from ml.errors import PoorFrameError

FEWEST_PEOPLE = 6
_WIDTH = 240
_WIDEST_MARK = np.ones((9, 9), np.uint8)
# In log intensity.
_LEAST_DEPTH = 0.03
_DIRTY_SHARE = 0.01


def is_window_dirty(engine: Engine, frames: Iterable[Array]) -> bool:
    """Whether dark marks stay in place on the skin. Each frame must be of another person."""
    return dirty_share(engine, frames) > _DIRTY_SHARE


def dirty_share(engine: Engine, frames: Iterable[Array]) -> float:
    """Of the part of the frame that enough people's skin has filled."""
    found = [marks for frame in frames if (marks := _marks_on_skin(engine, frame)) is not None]
    found = [marks for marks in found if marks.shape == found[0].shape]
    if len(found) < FEWEST_PEOPLE:
        return 0.0
    marked, seen = np.sum(found, axis=0)
    judged = seen >= FEWEST_PEOPLE
    # A vein lies on a fifth of the skin at most, so that it is rarely where everyone else's is.
    dirty = judged & (marked >= np.maximum(FEWEST_PEOPLE, 0.85 * seen))
    return float(dirty.sum() / max(judged.sum(), 0.05 * judged.size))


def _marks_on_skin(engine: Engine, frame: Array) -> Array | None:
    """Two masks of the frame's thumbnail: narrow dark marks on the skin, and the skin."""
    try:
        limb = engine.locate(frame)
    except PoorFrameError:
        return None
    small, to_small = thumbnail_of(frame, _WIDTH / frame.shape[1])
    matrix = to_small @ np.linalg.inv(limb.matrix)
    skin = cv2.warpAffine(erode(limb.mask, 3), matrix[:2], small.shape[::-1]) > 0.5
    log_image = blur(np.log(small + np.float32(4)), 0.6)
    marks = cv2.morphologyEx(log_image, cv2.MORPH_BLACKHAT, _WIDEST_MARK) > _LEAST_DEPTH
    return np.stack([marks & skin, skin])
