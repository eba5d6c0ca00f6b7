"""Follow a wrist as it comes, stays and leaves, while the LEDs are otherwise off."""

import math
import threading
import time

from devicebridge.cameras.base import Camera
from devicebridge.lookout import Lookout
from devicebridge.protocol import Presented
from devicebridge.rig import Pins

_SECONDS_BETWEEN_READINGS = 0.02
_SECONDS_TO_BE_GONE, _LOOKS_TO_BE_GONE = 0.4, 2


class Presence:
    """Tells of a wrist once, and again only if asked to, or after the view has been empty."""

    def __init__(self, camera: Camera, pins: Pins) -> None:
        self._proximity = pins.proximity
        self._lookout = Lookout(camera, pins.lights)
        self.is_present = False
        self._empty_looks: list[float] = []
        self._again_at = math.inf
        self._pressed = threading.Event()
        if pins.button is not None:
            pins.button.when_pressed = self._pressed.set

    @property
    def next_look(self) -> float:
        if self._proximity is None:
            return self._lookout.due
        return time.monotonic() + _SECONDS_BETWEEN_READINGS

    def assume_present(self) -> None:
        """A wrist that an operator was dealing with must leave before it counts as new."""
        self.is_present, self._empty_looks, self._again_at = True, [], math.inf
        self._pressed.clear()

    def tell_again_in(self, seconds: float | None) -> None:
        self._again_at = math.inf if seconds is None else time.monotonic() + seconds

    def look(self) -> Presented | None:
        if self._pressed.is_set():
            self.assume_present()
            return Presented()
        is_near = self._is_near()
        if is_near is False:
            self._note_empty_view()
        if not is_near:
            return None
        self._empty_looks = []
        if self.is_present and time.monotonic() < self._again_at:
            return None
        presented = Presented(is_again=self.is_present)
        self.assume_present()
        return presented

    def _note_empty_view(self) -> None:
        if self.is_present:
            self._empty_looks.append(now := time.monotonic())
            self.is_present = (
                len(self._empty_looks) < _LOOKS_TO_BE_GONE
                or now < self._empty_looks[0] + _SECONDS_TO_BE_GONE
            )

    def _is_near(self) -> bool | None:
        if self._proximity is None:
            return self._lookout.is_near(was_near=self.is_present)
        if self._proximity.is_active and not self.is_present:
            # Read twice, so that a spike on the wire is not a wrist.
            time.sleep(_SECONDS_BETWEEN_READINGS)
        return bool(self._proximity.is_active)
