"""Find the wrist in a whole frame, with a small network that looks at a thumbnail of it."""

import cv2
import numpy as np

from ml.arrays import Array, blur, scaling, sigmoid, similarity
from ml.engine.cylinder import Cylinder
from ml.engine.limb import (
    CANVAS,
    CANVAS_CENTRE,
    FLAT,
    LIMB_WIDTH,
    Limb,
    crop_placement,
    halved,
    is_crop,
    is_square,
    thumbnail_of,
    to_canvas,
)
from ml.engine.runtime import Network
from ml.errors import Flaw, PoorFrameError

# Rows and columns. An upright frame is transposed to fit, and the maps are half this size.
THUMBNAIL = (96, 128)
_SMALLEST_LIMB = 0.008
# Across a frame, for the narrowest limb that is accepted to fill its canvas.
_ENOUGH_PIXELS = 450
# The rest of the hand counts for this much beside the wrist, so that a palm alone is found too.
_WEIGHT_OF_HAND = 0.02


def locate(frame: Array, locator: Network) -> Limb:
    # The thumbnail and the canvas both start from this, so a large frame is read only once.
    small = halved(frame, _ENOUGH_PIXELS / min(frame.shape))
    factor = min(THUMBNAIL[0] / min(small.shape), THUMBNAIL[1] / max(small.shape))
    thumbnail, _ = thumbnail_of(small, factor)
    body, bare, wrist, axis = _maps(thumbnail, locator)
    found = _main_piece(body, wrist)
    if found.mean() < _SMALLEST_LIMB and not is_square(frame):
        raise PoorFrameError(Flaw.NO_WRIST)
    # Flat skin looks like a wall from this far. The U-Net, which sees more, tells them apart.
    if found.mean() < _SMALLEST_LIMB:
        found = body = bare = np.ones_like(body)
    crop = is_crop(found * body > 0.5)
    body, bare = body * found, np.minimum(body, bare) * found
    placement = crop_placement(body) if crop else _wrist_placement(body, bare, wrist, axis)
    matrix, from_small = (
        placement @ scaling(body.shape[1] / image.shape[1], body.shape[0] / image.shape[0])
        for image in (frame, small)
    )
    cylinder = FLAT if crop else _cylinder(body, placement)
    body, bare = (_on_canvas(layer, placement) for layer in (body, bare))
    covered = float(1 - bare.sum() / (body.sum() + 1))
    return Limb(to_canvas(small, from_small), bare, matrix, crop, covered, cylinder)


def locator_input(thumbnail: Array) -> Array:
    """Three channels: brightness, local contrast, and 1 where there is frame and not padding."""
    image = thumbnail.astype(np.float32)
    level = np.float32(np.sqrt(np.vdot(image, image) / image.size) + 2)
    log_image = np.log(image + 0.1 * level)
    contrast = np.arcsinh(25 * (log_image - blur(log_image, 1.5))) / 2
    seen = np.zeros((*THUMBNAIL, 3), np.float32)
    channels = [log_image - np.log(level), contrast, np.ones_like(image)]
    seen[: image.shape[0], : image.shape[1]] = cv2.merge(channels)
    return seen


def _maps(thumbnail: Array, locator: Network) -> tuple[Array, Array, Array, Array]:
    """The chances of limb, bare skin and wrist, and the axis as a phasor at twice its angle.

    The limb is the arm and the hand without its fingers, under a band or a sleeve too.
    """
    if thumbnail.shape[0] > thumbnail.shape[1]:
        body, bare, wrist, axis = _maps(thumbnail.T, locator)
        return body.T, bare.T, wrist.T, -axis.T.conj()
    height, width = thumbnail.shape
    maps = locator(locator_input(thumbnail))["maps"][: max(1, height // 2), : width // 2]
    body, bare, wrist = cv2.split(sigmoid(maps[..., :3]))
    return body, bare, wrist, maps[..., 3] + 1j * maps[..., 4]


def _main_piece(body: Array, wrist: Array) -> Array:
    """A mask of the likeliest limb and its soft edge, without other people's hands."""
    count, pieces = cv2.connectedComponents((body > 0.5).astype(np.uint8), connectivity=4)
    if count == 1:
        return np.zeros_like(body)
    sizes = np.bincount(pieces.ravel(), (body * (1 + wrist)).ravel())
    return cv2.dilate((pieces == 1 + sizes[1:].argmax()).astype(np.float32), np.ones((3, 3)))


def _wrist_placement(body: Array, bare: Array, wrist: Array, axis: Array) -> Array:
    """Centre on the wrist, and slide along the limb as far as it takes to fill the canvas."""
    rows, columns = np.nonzero(body)
    body, bare, wrist, axis = (layer[rows, columns] for layer in (body, bare, wrist, axis))
    weight = (bare + 0.3 * body) * (wrist**2 + _WEIGHT_OF_HAND)
    angle = np.pi / 2 - float(np.angle(weight @ axis)) / 2
    across, along = similarity((0, 0), (0, 0), angle, 1)[:2, :2] @ (columns, rows)
    first = along.min()
    slices = np.rint(along - first).astype(int)
    widths, bare_widths, weights = (_profile(slices, each) for each in (body, bare, weight))
    # Slices that the frame's edge cuts short are thin, and so count for little.
    votes = weights * np.minimum(widths / np.average(widths, weights=weights), 1) ** 4
    width = float(np.average(widths, weights=votes))
    reach = width * CANVAS / LIMB_WIDTH / 2
    start, end = (
        first + np.flatnonzero(bare_widths >= 0.35 * min(width, bare_widths.max()))[[0, -1]]
    )
    slack = max(0.0, (end - start) / 2 - reach)
    middle = (start + end) / 2
    middle += np.clip(np.average(along, weights=weight) - middle, -slack, slack)
    side = np.average(across, weights=body * ((np.abs(along - middle) < reach) + 1e-6))
    turned = similarity((0, 0), (0, 0), angle, 1)
    return similarity((side, middle), CANVAS_CENTRE, 0, LIMB_WIDTH / width) @ turned


def _profile(slices: Array, values: Array) -> Array:
    sums = np.bincount(slices, values).astype(np.float32)[:, None]
    return np.asarray(blur(sums, 1.2)[:, 0] + 1e-6)


def _cylinder(body: Array, placement: Array) -> Cylinder:
    # The limb goes on where the frame ends.
    size = (CANVAS, CANVAS)
    whole = cv2.warpAffine(body.copy(), placement[:2], size, borderMode=cv2.BORDER_REPLICATE)
    return Cylinder.within(whole, CANVAS_CENTRE, 2 / CANVAS, LIMB_WIDTH)


def _on_canvas(layer: Array, placement: Array) -> Array:
    warped = cv2.warpAffine(np.ascontiguousarray(layer), placement[:2], (CANVAS, CANVAS))
    return (warped > 0.5).astype(np.float32)
