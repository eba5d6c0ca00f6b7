"""Take the frame that a decision rests on."""

import secrets
import time

import cv2
import numpy as np

from devicebridge.cameras.base import GAMMA, Camera, Frame
from devicebridge.errors import IgnoredLedsError
from devicebridge.exposure import NOTHING, correct_exposure, skin_level, skin_of, thumbnail
from devicebridge.lights import Lights

_LINEAR = ((np.arange(256) / 255) ** GAMMA).astype(np.float32)
_EXPOSURE_STEPS = 6
# The least share of the skin's light that must come from the LEDs.
_LED_SHARE = 0.25
# A mean change of this share of the skin's brightness is a movement.
_MOVEMENT = 0.03
_NEGLIGIBLE_DAYLIGHT = 0.01


def linear(frame: Frame) -> Frame:
    return cv2.LUT(frame, _LINEAR)


def capture(camera: Camera, lights: Lights) -> Frame:
    """The sharpest lit frame of a burst, less the daylight. Leaves the LEDs off."""

    def take(lit: bool) -> Frame:
        lights.switch(lit)
        return camera.frame(since=time.monotonic() + 0.002)

    try:
        for _ in range(_EXPOSURE_STEPS):
            if not correct_exposure(camera, take(True)):
                break
        # In an order that a recording cannot know.
        plan = [True, *secrets.SystemRandom().sample([True, True, False, False], 4), True]
        burst = [take(lit) for lit in plan]
    finally:
        lights.switch(False)
    return _develop(burst, plan)


def _develop(burst: list[Frame], plan: list[bool]) -> Frame:
    lit = [number for number, is_lit in enumerate(plan) if is_lit]
    dark = [number for number, is_lit in enumerate(plan) if not is_lit]
    best = max(lit, key=lambda number: _sharpness(burst[number]))
    if skin_level(burst[best]) < NOTHING:
        return burst[best]

    small = [thumbnail(frame) for frame in burst]
    skin = skin_of(small[best])
    light = np.array([linear(each)[skin].mean() for each in small])
    if light[dark].max() > (1 - _LED_SHARE) * light[lit].min():
        raise IgnoredLedsError(
            "The picture did not follow the LEDs. Hold up bare skin, and keep sunlight off it."
        )

    # A dark frame shows too little to see movement in, so the lit ones around it are compared.
    nearest = min(dark, key=lambda number: abs(number - best))
    around = (max(n for n in lit if n < nearest), min(n for n in lit if n > nearest))
    change = max(cv2.absdiff(small[best], small[number]).sum() for number in around)
    has_moved = change > _MOVEMENT * small[best][skin].sum()
    if has_moved or linear(small[nearest]).max() < _NEGLIGIBLE_DAYLIGHT * light[best]:
        return burst[best]
    led_light = np.maximum(linear(burst[best]) - linear(burst[nearest]), 0)
    led_light *= light[best] / (light[best] - light[nearest])
    return np.asarray(cv2.convertScaleAbs(led_light ** np.float32(1 / GAMMA), alpha=255))


def _sharpness(frame: Frame) -> float:
    """Of the halved frame, since at full size noise would count as detail."""
    return float(cv2.Laplacian(cv2.pyrDown(frame), cv2.CV_32F).var())
