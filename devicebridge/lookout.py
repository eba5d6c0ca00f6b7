"""Tell whether something is near, from a short flash of the LEDs."""

import time
from itertools import cycle

import numpy as np

from devicebridge.burst import sleep_until
from devicebridge.cameras.base import Camera, Frame
from devicebridge.exposure import USABLE, correct_exposure, linear, skin_level, thumbnail
from devicebridge.lights import Lights

# Something is near if this share of what a flash lights gains this much, at the usual exposure.
_NEAR_SHARE, _NEAR_GAIN = 0.08, 0.02
_MOST_LIT_SHARE = 0.09
# Under a rolling shutter so short a flash lights a band of rows. The bands take turns.
_FLASH_SECONDS = 0.007
_BANDS = (0.33, 0.67)
# A replayed frame costs no time, and so would allow flashes without a pause.
_LEAST_UNTIMED_PAUSE = 0.25


class Lookout:
    """Each flash is followed by ten times as much darkness. `due` is when to look again."""

    def __init__(self, camera: Camera, lights: Lights) -> None:
        self._camera, self._lights = camera, lights
        self._bands = cycle(_BANDS)
        self._dark_until = self.due = 0.0

    def is_near(self, *, was_near: bool) -> bool | None:
        """None if the machine was too busy to time the flash, and nothing was seen."""
        camera, lights = self._camera, self._lights
        before = camera.frame(since=max(time.monotonic() - 0.1, lights.steady_since))
        lit, share_lit = self._flash()
        least_gain = _NEAR_GAIN * camera.exposure / Camera.exposure
        # Half as much keeps a wrist present, so that one at the limit does not come and go.
        least_share = _NEAR_SHARE * (share_lit or 1) / (2 if was_near else 1)

        def outshines(dark: Frame) -> bool:
            gain = linear(thumbnail(lit)) - linear(thumbnail(dark))
            return bool(np.mean(gain > least_gain) > least_share)

        is_near = outshines(before)
        if not (is_near or share_lit):
            return None
        if is_near and not was_near:
            # Asked for now, the capture's exposure arrives while the server answers.
            if camera.timing:
                correct_exposure(camera, skin_level(lit), USABLE)
            # A lamp that has come on, or a shadow that has gone, does not go out with the flash.
            is_near = outshines(camera.frame(since=0 if camera.timing else lights.steady_since))
        if not is_near:
            # The last wrist's exposure may be too long for the daylight that has come since.
            camera.exposure = Camera.exposure
        return is_near

    def _flash(self) -> tuple[Frame, float]:
        """Returns a frame that saw the flash, and the share of its rows that surely did."""
        if self._camera.timing is None:
            lit_at = self._light()
            try:
                return self._camera.frame(since=self._lights.steady_since), 1
            finally:
                self._darken(lit_at)
                self.due = max(self._dark_until, lit_at + _LEAST_UNTIMED_PAUSE)

        earliest = max(time.monotonic(), self._dark_until) + _FLASH_SECONDS / 2
        middle, timing = self._camera.timing.next_at(next(self._bands), after=earliest)
        sleep_until(middle - _FLASH_SECONDS / 2)
        lit_at = self._light()
        try:
            sleep_until(middle + _FLASH_SECONDS / 2)
        finally:
            self._darken(lit_at)
        self.due = self._dark_until - timing.period
        frame = self._camera.frame(since=timing.start - timing.period / 2)
        is_on_time = lit_at < middle and self._camera.timing.start < timing.end
        return frame, is_on_time * _FLASH_SECONDS / (timing.end - timing.start)

    def _light(self) -> float:
        lit_at = time.monotonic()
        self._lights.switch(True)
        return lit_at

    def _darken(self, lit_at: float) -> None:
        self._lights.switch(False)
        self._dark_until = lit_at + (time.monotonic() - lit_at) / _MOST_LIT_SHARE
