"""The square of skin on which the wrist and palm papers start. Both take it as given."""

import cv2

from ml.arrays import Array, centre_of, resize, similarity
from ml.engine import quality
from ml.engine.limb import LIMB_WIDTH, to_canvas
from ml.engine.silhouette import locate_silhouette

_SHARE_OF_LIMB = 0.75


def region_of_interest(frame: Array, size: int) -> Array:
    """A crop as it is. Of a whole frame, the middle of the upright limb."""
    quality.check_frame(frame)
    limb = locate_silhouette(frame)
    quality.check_limb(frame, limb)
    if limb.is_crop:
        return resize(frame, size, size)
    zoom = 2
    canvas = to_canvas(frame, limb.matrix, zoom)
    scale = size / (_SHARE_OF_LIMB * LIMB_WIDTH * zoom)
    matrix = similarity(centre_of(canvas), ((size - 1) / 2,) * 2, 0, scale)
    return cv2.convertScaleAbs(cv2.warpAffine(canvas, matrix[:2], (size, size)))
