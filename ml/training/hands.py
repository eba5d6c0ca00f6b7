"""Training material: clean frames of one hand, all in one standard position."""

from contextlib import suppress
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ml.arrays import Array, blur, scaling, similarity, to_bytes
from ml.engine.align import align
from ml.engine.filters import filtered_pattern, filtered_veins
from ml.engine.locate import CANVAS, LIMB_WIDTH, Limb, locate
from ml.errors import PoorFrameError
from ml.evaluation.datasets import LabelledImage
from ml.synthetic import Pose, grow_anatomy, photograph

# The limb is upright, in the middle, and half as wide as the frame.
SIZE = (384, 352)
ZOOM = SIZE[0] / 2 / LIMB_WIDTH
FROM_CANVAS = similarity((CANVAS / 2, CANVAS / 2), (SIZE[0] / 2, SIZE[1] / 2), 0, ZOOM)
# Seeds from here up are for training. The demo, the tests and the benchmarks stay below.
FIRST_SYNTHETIC_SEED = 1_000_000
_SURELY_REGISTERED = 3.7


@dataclass(frozen=True)
class CleanFrame:
    """Three 8-bit layers of `SIZE`."""

    image: Array
    skin: Array
    veins: Array
    session: int


# Frames in which one pixel is one point of the skin.
Hand = list[CleanFrame]


def synthetic_hand(number: int, frames: int = 2, *, veins: bool = True) -> Hand:
    rng = np.random.default_rng(FIRST_SYNTHETIC_SEED + number)
    anatomy = grow_anatomy(FIRST_SYNTHETIC_SEED + number)
    if not veins:
        anatomy = replace(anatomy, vein_contrast=0.0, vein_mask=anatomy.vein_mask * 0)
    along = rng.uniform(-50, 60)
    pose = Pose(along=along, field=np.interp(along, [-45, 0, 60], [150, 118, 120]))
    shots = [photograph(anatomy, pose, rng, SIZE) for _ in range(frames)]
    return [
        CleanFrame(shot.image, to_bytes(shot.skin), _soft_label(shot.veins), session)
        for session, shot in enumerate(shots)
    ]


def real_hand(images: list[LabelledImage]) -> Hand:
    """Register a hand's frames on its first, with the untrained filters. Drop those that fail."""
    located = []
    for image in images:
        frame = image.read()
        with suppress(PoorFrameError):
            located.append((frame, locate(frame), image.session))
    patterns = [filtered_pattern(limb) for _, limb, _ in located]
    pixels = np.dstack(np.meshgrid(np.arange(SIZE[0]), np.arange(SIZE[1]))).astype(np.float32)
    unit_points = (
        cv2.perspectiveTransform(pixels, np.linalg.inv(FROM_CANVAS)) + 0.5
    ) * 2 / CANVAS - 1
    hand = []
    for (frame, limb, session), pattern in zip(located, patterns, strict=True):
        alignment = align(pattern, patterns[:1])
        if alignment.merit > _SURELY_REGISTERED:
            canvas_points = (alignment.warp(unit_points) + 1) * CANVAS / 2 - 0.5
            hand.append(_labelled(frame, limb, canvas_points, session))
    return hand


def _labelled(frame: Array, limb: Limb, canvas_points: Array, session: int) -> CleanFrame:
    """`canvas_points` gives the point of the limb's canvas that belongs at each standard pixel."""
    shrink = min(1.0, 1.3 * SIZE[0] / 2 / limb.width_in_frame)
    small = cv2.resize(frame, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    points = cv2.perspectiveTransform(
        canvas_points, scaling(shrink, shrink) @ np.linalg.inv(limb.matrix)
    )
    image = cv2.remap(small, points, None, cv2.INTER_CUBIC)
    # The canvas may end before the skin does.
    inside = cv2.remap(limb.mask, canvas_points, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    skin = ((inside > 0.5) & (image > 0)).astype(np.float32)
    veins = filtered_veins(np.log(image + np.float32(4)), skin, ZOOM)
    return CleanFrame(image, to_bytes(skin), _soft_label(veins), session)


def _soft_label(veins: Array) -> Array:
    return to_bytes(blur(veins.astype(np.float32), 0.8))
