"""Notice a wrist while the LEDs are otherwise off."""

import threading
import time

from devicebridge.cameras.base import Camera
from devicebridge.capture import linear
from devicebridge.exposure import thumbnail
from devicebridge.rig import Pins

# Something is near if this share of the view gains this much linear light from a flash.
_NEAR_SHARE, _NEAR_GAIN = 0.08, 0.02
_LOOKS_TO_BE_SURE = 2


class Presence:
    """Tells of each wrist once, and of the next only after the view has been empty."""

    def __init__(self, camera: Camera, pins: Pins) -> None:
        self._camera, self._pins = camera, pins
        self.seconds_between_looks = 0.5 if pins.proximity is None else 0.1
        self._is_present = False
        self._looks_against = 0
        self._pressed = threading.Event()
        if pins.button is not None:
            pins.button.when_pressed = self._pressed.set

    def assume_present(self) -> None:
        """A wrist that an operator was dealing with must leave before it counts as new."""
        self._is_present, self._looks_against = True, 0
        self._pressed.clear()

    def has_arrived(self) -> bool:
        if self._pressed.is_set():
            self.assume_present()
            return True
        is_near = self.is_near()
        self._looks_against = 0 if is_near == self._is_present else self._looks_against + 1
        if self._looks_against < _LOOKS_TO_BE_SURE:
            return False
        self._is_present, self._looks_against = is_near, 0
        return is_near

    def is_near(self) -> bool:
        if self._pins.proximity is not None:
            return bool(self._pins.proximity.is_active)
        # One fixed exposure, so that what counts as near does not depend on the last wrist.
        self._camera.exposure = Camera.exposure
        dark = self._camera.frame(since=time.monotonic() + 0.002)
        self._pins.lights.switch(True)
        try:
            lit = self._camera.frame(since=time.monotonic() + 0.002)
        finally:
            self._pins.lights.switch(False)
        gain = linear(thumbnail(lit)) - linear(thumbnail(dark))
        return bool((gain > _NEAR_GAIN).mean() > _NEAR_SHARE)
