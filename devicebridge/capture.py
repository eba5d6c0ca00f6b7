"""Take the frame that a decision rests on."""

import secrets
import time
from dataclasses import dataclass
from itertools import permutations

import cv2
import numpy as np

from devicebridge.burst import take_burst
from devicebridge.cameras.base import GAMMA, Camera, Frame
from devicebridge.errors import IgnoredLedsError
from devicebridge.exposure import (
    NOTHING,
    USABLE,
    correct_exposure,
    linear,
    right_exposure,
    skin_level,
    skin_of,
    thumbnail,
)
from devicebridge.lights import Lights

# The orders of three lit and two dark frames in which a lit frame follows a dark one. All have as
# many dark frames, so that no recording, of whatever brightness, passes for two of them.
PLANS = sorted(set(permutations([True] * 3 + [False] * 2)) - {(True, True, True, False, False)})
_FRAMES_TO_EXPOSE, _FRAMES_TO_COME_TO_REST = 12, 20
# The least share of the skin's light that must come from the LEDs.
_LED_SHARE = 0.25
# A mean change of this share of the skin's brightness is a movement.
_MOVEMENT = 0.03
_NEGLIGIBLE_DAYLIGHT = 0.01


@dataclass(frozen=True)
class Shot:
    """`picture` is made from the frame `lit`. `dark` is a frame without the LEDs, if any."""

    picture: Frame
    lit: Frame
    dark: Frame | None = None


def capture(camera: Camera, lights: Lights) -> Shot:
    """Take the sharpest lit frame of a burst, less the daylight. Leaves the LEDs off."""
    # In an order that a recording cannot know.
    plan = (True,) * 3 if camera.has_own_lamp else secrets.choice(PLANS)
    try:
        at_rest = _await_rest(camera, lights)
        burst = take_burst(camera, lights, plan)
    finally:
        lights.switch(False)
    return _develop(camera, [*at_rest, *burst], [*[True] * len(at_rest), *plan])


def _await_rest(camera: Camera, lights: Lights) -> list[Frame]:
    """Light the scene, and return two frames once it is well exposed and still, or time is up."""
    frames: list[Frame] = []
    began = time.monotonic()
    for number in range(_FRAMES_TO_COME_TO_REST):
        lights.switch(True)
        frames = [*frames[-1:], camera.frame(since=max(began, lights.steady_since))]
        if (level := skin_level(frames[-1])) < NOTHING:
            break
        if number < _FRAMES_TO_EXPOSE and correct_exposure(camera, level, USABLE):
            frames = []
        elif len(frames) == 2 and not _has_moved(*map(thumbnail, frames)):
            break
    return frames


def _develop(camera: Camera, burst: list[Frame], plan: list[bool]) -> Shot:
    lit = [number for number, is_lit in enumerate(plan) if is_lit]
    dark = [number for number, is_lit in enumerate(plan) if not is_lit]
    # A slow LED driver would dim the top rows of a frame that follows a dark one.
    best = max((n for n in lit if n - 1 not in dark), key=lambda n: _sharpness(burst[n]))
    if (level := skin_level(burst[best])) < NOTHING:
        return Shot(burst[best], burst[best])
    brightening = (right_exposure(camera, level) / camera.exposure) ** (1 / GAMMA)
    plain = cv2.convertScaleAbs(burst[best], alpha=brightening)
    if not dark:
        return Shot(plain, burst[best])

    small = [thumbnail(frame) for frame in burst]
    skin = skin_of(small[best])
    light = np.array([linear(each)[skin].mean() for each in small])
    if light[dark].max() >= (1 - _LED_SHARE) * light[lit].min():
        raise IgnoredLedsError(
            "The picture did not follow the LEDs. Hold up bare skin, and keep sunlight off it."
        )

    # A dark frame shows too little to see movement in, so the lit ones around it are compared.
    nearest = min((n for n in dark if n < lit[-1]), key=lambda number: abs(number - best))
    around = (max(n for n in lit if n < nearest), min(n for n in lit if n > nearest))
    has_moved = any(_has_moved(small[best], small[number]) for number in around)
    if has_moved or linear(small[nearest]).max() < _NEGLIGIBLE_DAYLIGHT * light[best]:
        return Shot(plain, burst[best], burst[nearest])
    led_light = np.maximum(linear(burst[best]) - linear(burst[nearest]), 0)
    led_light *= light[best] / (light[best] - light[nearest])
    picture = cv2.convertScaleAbs(led_light ** np.float32(1 / GAMMA), alpha=255 * brightening)
    return Shot(picture, burst[best], burst[nearest])


def _has_moved(small: Frame, other: Frame) -> bool:
    return bool(cv2.absdiff(small, other).sum() > _MOVEMENT * small[skin_of(small)].sum())


def _sharpness(frame: Frame) -> float:
    """Of the halved frame, since at full size noise would count as detail."""
    return float(cv2.Laplacian(cv2.pyrDown(frame), cv2.CV_32F).var())
