"""Training material: clean captures of one hand, all in one standard position."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ml.arrays import Array, blur, erode, masked_blur, pixel_grid, scaling, similarity
from ml.engine.align import align
from ml.engine.filters import filtered_pattern, filtered_veins
from ml.engine.limb import CANVAS, CANVAS_CENTRE, LIMB_WIDTH, Limb
from ml.errors import PoorFrameError
from ml.evaluation.datasets import LabelledImage
from ml.synthetic import Anatomy, grow_anatomy, sheet
from ml.synthetic.flat_limb import FlatLimb

# A real limb is kept upright, in the middle of a square of this side.
_SIDE, _ZOOM = 288, 2
_MIDDLE = ((_SIDE - 1) / 2, (_SIDE - 1) / 2)
# Seeds from here up are for training. The demo, the tests and the benchmarks stay below.
FIRST_SYNTHETIC_SEED = 1_000_000
_SURELY_REGISTERED = 3.7


@dataclass(frozen=True)
class Hand:
    """Captures in which one point is one point of the skin, and the session of each."""

    captures: list[FlatLimb]
    sessions: list[int]
    is_synthetic: bool

    def any_capture(self, rng: np.random.Generator) -> FlatLimb:
        return self.captures[rng.integers(len(self.captures))]

    def two_captures(self, rng: np.random.Generator) -> tuple[FlatLimb, FlatLimb]:
        """From different days, where the hand has them."""
        first, *others = rng.permutation(len(self.captures))
        second = max(others, key=lambda other: self.sessions[other] != self.sessions[first])
        return self.captures[first], self.captures[second]


def synthetic_hand(number: int, *, veins: bool = True) -> Hand:
    rng = np.random.default_rng(FIRST_SYNTHETIC_SEED + number)
    anatomy = grow_anatomy(FIRST_SYNTHETIC_SEED + number, is_open=rng.random() < 0.85)
    if not veins:
        anatomy = _faded(anatomy, np.zeros(sheet.SHAPE, np.float32))
    elif rng.random() < 0.4:
        anatomy = _faded(anatomy, np.clip(0.7 + 0.5 * sheet.noise(rng, 40), 0, 1))
    first, second = anatomy.flat_limb(rng), anatomy.flat_limb(rng)
    return Hand([first, replace(second, form=first.form)], [0, 1], is_synthetic=True)


def _faded(anatomy: Anatomy, visibility: Array) -> Anatomy:
    """On many inner wrists the veins show only in patches."""
    shadow, mask = anatomy.vein_shadow * visibility, anatomy.vein_mask * (visibility > 0.25)
    return replace(anatomy, vein_shadow=shadow, vein_mask=mask)


def real_hand(images: list[LabelledImage], locate: Callable[[Array], Limb]) -> Hand:
    """Register a hand's frames on its first, with the untrained filters. Drop those that fail."""
    located = []
    for image in images:
        frame = image.read()
        with suppress(PoorFrameError):
            located.append((frame, locate(frame), image.session))
    patterns = [filtered_pattern(limb) for _, limb, _ in located]
    to_canvas = similarity(_MIDDLE, CANVAS_CENTRE, 0, 1 / _ZOOM)
    unit_points = (cv2.transform(pixel_grid(_SIDE, _SIDE), to_canvas[:2]) + 0.5) * 2 / CANVAS - 1
    captures, sessions = [], []
    for (frame, limb, session), pattern in zip(located, patterns, strict=True):
        alignment = align(pattern, patterns[:1])
        if alignment.overlap.merit > _SURELY_REGISTERED:
            canvas_points = (alignment.warp(unit_points) + 1) * CANVAS / 2 - 0.5
            captures.append(_flattened(frame, limb, canvas_points))
            sessions.append(session)
    return Hand(captures, sessions, is_synthetic=False)


def _flattened(frame: Array, limb: Limb, canvas_points: Array) -> FlatLimb:
    """`canvas_points` gives the point of the limb's canvas that belongs at each standard pixel."""
    shrink = min(1.0, 1.3 * _ZOOM * LIMB_WIDTH / limb.width_in_frame)
    small = cv2.resize(frame, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    points = cv2.perspectiveTransform(
        canvas_points, scaling(shrink, shrink) @ np.linalg.inv(limb.matrix)
    )
    image = cv2.remap(
        small / np.float32(255), points, None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE
    )
    in_frame = cv2.remap(np.ones_like(small), points, None, cv2.INTER_NEAREST)
    # The canvas may end before the skin does.
    inside = cv2.remap(
        blur(limb.mask, 1), canvas_points, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )
    skin = ((inside > 0.4) & (in_frame > 0)).astype(np.float32)
    log_image = np.log(np.maximum(image, 0) + np.float32(4 / 255))
    texture = texture_of(log_image, skin, in_frame)
    body = blur(skin, 0.8)
    return FlatLimb.of(
        shading=np.exp(log_image - texture),
        skin=body,
        body=body,
        wrist=body,
        texture=texture,
        veins=blur(filtered_veins(log_image, erode(skin, _ZOOM), _ZOOM), 0.8),
        origin=_MIDDLE,
        width=_ZOOM * LIMB_WIDTH,
    )


def texture_of(log_image: Array, skin: Array, in_frame: Array) -> Array:
    """What goes round with the skin when the limb rolls, unlike the dark rim, which stays."""
    # Where the frame cuts the limb off, there is no rim.
    uncut = ((skin > 0) | (in_frame == 0)).astype(np.uint8)
    inset = cv2.distanceTransform(uncut, cv2.DIST_L2, 5)
    falloffs = np.exp(-inset[..., None] / (_ZOOM * np.array([2, 6, np.inf], np.float32)))
    level = log_image - falloffs @ np.linalg.lstsq(falloffs[skin > 0], log_image[skin > 0])[0]
    weight = skin * np.clip(inset / (5 * _ZOOM) - 0.4, 0, 1)
    return np.asarray((level - masked_blur(level, weight, 8 * _ZOOM)) * weight)
