"""Find a bright limb on a dark background, with no network.

The published methods start from this, and it labels real frames for the locator to learn from.
"""

import cv2
import numpy as np

from ml.arrays import Array, blur, erode, masked_blur, similarity
from ml.engine.limb import (
    CANVAS,
    CANVAS_CENTRE,
    LIMB_WIDTH,
    Limb,
    crop_placement,
    is_crop,
    thumbnail_of,
    to_canvas,
)
from ml.errors import Flaw, PoorFrameError

_THUMBNAIL_AREA = 112 * 84
# A background is darker than this share of the skin's brightness.
_BACKGROUND_LEVEL = 0.5
_SMALLEST_LIMB = 0.005


def locate_silhouette(frame: Array) -> Limb:
    thumbnail, to_thumbnail = thumbnail_of(frame, min(1.0, np.sqrt(_THUMBNAIL_AREA / frame.size)))
    mask = _limb_mask(thumbnail)
    placement = crop_placement(mask) if is_crop(mask) else _stand_upright(thumbnail, mask)
    matrix = placement @ to_thumbnail
    on_canvas = cv2.warpAffine(mask * np.uint8(255), placement[:2], (CANVAS, CANVAS)) > 160
    return Limb(to_canvas(frame, matrix), on_canvas.astype(np.float32), matrix, is_crop(mask))


def _limb_mask(thumbnail: Array) -> Array:
    smooth = blur(thumbnail, 0.8)
    split, bright = cv2.threshold(smooth, 0, 1, cv2.THRESH_OTSU)
    if bright.all() or not bright.any():
        return np.ones_like(bright)
    skin_level, background = cv2.mean(smooth, bright)[0], cv2.mean(smooth, 1 - bright)[0]
    if background > _BACKGROUND_LEVEL * skin_level:
        return np.ones_like(bright)
    # Otsu's split cuts off the shaded flank of an unevenly lit limb.
    return largest_piece((smooth > background + 0.7 * (split - background)).astype(np.uint8))


def largest_piece(bright: Array) -> Array:
    bright = cv2.morphologyEx(bright, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    outlines, _ = cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    mask = np.zeros_like(bright)
    if outlines:
        cv2.drawContours(mask, [max(outlines, key=cv2.contourArea)], -1, 1, cv2.FILLED)
    if mask.mean() < _SMALLEST_LIMB:
        raise PoorFrameError(Flaw.NO_WRIST)
    return mask


def _stand_upright(thumbnail: Array, mask: Array) -> Array:
    angle = -_across_angle(thumbnail, mask)
    rows, columns = np.nonzero(mask)
    centroid = (float(columns.mean()), float(rows.mean()))
    along = columns * np.sin(angle) + rows * np.cos(angle)
    # Each pixel votes for the width of its own slice, so thin corners count for little.
    slices = (along - along.min()).astype(int)
    widths = blur(np.bincount(slices).astype(np.float32)[:, None], 2)[:, 0]
    width = float(np.median(widths[slices]))
    return similarity(centroid, CANVAS_CENTRE, angle, LIMB_WIDTH / width)


def _across_angle(thumbnail: Array, mask: Array) -> float:
    """The direction across the limb.

    The outline and the veins both run along a limb. The shape's long axis is no guide: a frame
    may hold a piece of forearm that is wider than it is long.
    """
    weight = mask.astype(np.float32)
    log_image = np.log(thumbnail.astype(np.float32) + 4)
    detail = masked_blur(log_image, weight, 0.8) - masked_blur(log_image, weight, 2.5)
    # Unclipped, one hard edge such as a cuff's would outvote all the veins.
    veins = _gradient_vote(np.clip(detail, -0.03, 0.03), erode(weight, 5), power=1)
    votes = _gradient_vote(blur(weight, 2), 1.0, power=2) + 2 * veins
    return float(np.angle(votes) / 2)


def _gradient_vote(image: Array, weight: Array | float, power: int) -> complex:
    """The gradient's doubled angle, averaged by its strength to this `power`.

    Its length is 1 when all gradients agree.
    """
    gradient = cv2.Sobel(image, cv2.CV_32F, 1, 0) + 1j * cv2.Sobel(image, cv2.CV_32F, 0, 1)
    doubled = weight * gradient**2 * (np.abs(gradient) + 1e-6) ** (power - 2)
    return complex(doubled.sum() / (np.abs(doubled).sum() + 1e-9))
