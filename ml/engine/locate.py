"""Find the limb, and bring it to a standard width and an upright axis."""

from dataclasses import dataclass

import cv2
import numpy as np

from ml.arrays import Array, blur, centre_of, erode, masked_blur, resize, scaling, similarity
from ml.errors import Flaw, PoorFrameError

CANVAS = 120
LIMB_WIDTH = 82
_CANVAS_CENTRE = ((CANVAS - 1) / 2, (CANVAS - 1) / 2)
_CROP_WIDTH = 76
_THUMBNAIL_AREA = 112 * 84
# A background is darker than this share of the skin's brightness.
_BACKGROUND_LEVEL = 0.5
_SMALLEST_LIMB = 0.005
# With less there is nothing to gain, and with more there is no limb.
_CLUTTER_SHARES = (0.03, 0.65)


@dataclass(frozen=True)
class Limb:
    """`canvas` is the frame through the 3x3 `matrix`; `mask` is 1 on the limb and 0 off it."""

    canvas: Array
    mask: Array
    matrix: Array
    is_crop: bool

    @property
    def width_in_frame(self) -> float:
        width = _CROP_WIDTH if self.is_crop else LIMB_WIDTH
        return width / float(np.sqrt(np.linalg.det(self.matrix)))


def locate(frame: Array) -> Limb:
    thumbnail, to_thumbnail = _thumbnail(frame)
    return _placed(frame, thumbnail, to_thumbnail, _limb_mask(thumbnail))


def without_clutter(frame: Array, limb: Limb, skin: Array) -> Limb | None:
    """Locate the limb again, if the U-Net's `skin` shows that a cushion or a strap came with it."""
    bare = skin > 0.5
    clutter = (erode(limb.mask, 2) > 0) & ~bare
    share = clutter.sum() / (limb.mask.sum() + 1)
    if limb.is_crop or not _CLUTTER_SHARES[0] < share < _CLUTTER_SHARES[1] or not bare.any():
        return None
    # Where the U-Net took some of a cushion for skin, the cushion's brightness gives it away.
    cushion, skin_level = np.median(limb.canvas[clutter]), np.median(limb.canvas[bare])
    if cushion < 0.8 * skin_level:
        bare &= limb.canvas > cushion + 0.3 * (skin_level - cushion)
    thumbnail, to_thumbnail = _thumbnail(frame)
    back = to_thumbnail @ np.linalg.inv(limb.matrix)
    mask = cv2.warpAffine(erode(bare.astype(np.uint8), 2), back[:2], thumbnail.shape[::-1])
    return _placed(frame, thumbnail, to_thumbnail, largest_piece(mask))


def _thumbnail(frame: Array) -> tuple[Array, Array]:
    height, width = frame.shape
    factor = min(1.0, np.sqrt(_THUMBNAIL_AREA / frame.size))
    size = (max(1, round(side * factor)) for side in (width, height))
    thumbnail = resize(_halved(frame, factor), *size)
    return thumbnail, scaling(thumbnail.shape[1] / width, thumbnail.shape[0] / height)


def _placed(frame: Array, thumbnail: Array, to_thumbnail: Array, mask: Array) -> Limb:
    is_crop = _is_crop(mask)
    if is_crop:
        placement = similarity(centre_of(mask), _CANVAS_CENTRE, 0, _CROP_WIDTH / min(mask.shape))
    else:
        placement = _stand_upright(thumbnail, mask)
    matrix = placement @ to_thumbnail
    on_canvas = cv2.warpAffine(mask * np.uint8(255), placement[:2], (CANVAS, CANVAS)) > 160
    return Limb(to_canvas(frame, matrix), on_canvas.astype(np.float32), matrix, is_crop)


def _is_crop(mask: Array) -> bool:
    """All skin, or a square that was cut a little off the limb and so shows no width."""
    sides = sum(side.mean() > 0.4 for side in (mask[0], mask[-1], mask[:, 0], mask[:, -1]))
    is_square = max(mask.shape) < 1.1 * min(mask.shape)
    return bool(mask.all() or (is_square and sides >= 3 and mask.mean() > 0.7))


def to_canvas(frame: Array, matrix: Array, zoom: int = 1) -> Array:
    """Warp a frame without aliasing its hair and noise into the veins' band."""
    matrix = scaling(zoom, zoom) @ matrix
    small = _halved(frame, np.sqrt(np.linalg.det(matrix))).astype(np.float32)
    matrix = matrix @ scaling(frame.shape[1] / small.shape[1], frame.shape[0] / small.shape[0])
    small = blur(small, 0.42 / np.sqrt(np.linalg.det(matrix)))
    size = (CANVAS * zoom, CANVAS * zoom)
    return cv2.warpAffine(small, matrix[:2], size, borderMode=cv2.BORDER_REPLICATE)


def _halved(frame: Array, factor: float) -> Array:
    """Most of the way to `factor`. Halving takes OpenCV's fast path, and other ratios do not."""
    while factor < 0.38 and min(frame.shape) >= 2:
        frame, factor = resize(frame, frame.shape[1] // 2, frame.shape[0] // 2), 2 * factor
    return frame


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
    return similarity(centroid, _CANVAS_CENTRE, angle, LIMB_WIDTH / width)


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
