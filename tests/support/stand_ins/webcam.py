"""A stand-in for a UVC camera behind OpenCV's V4L2 back end.

It keeps 30 frames a second. Its buffers keep the oldest frames that nobody has read.
"""

import math
import os
import time
from collections import deque

import cv2

from tests.support.stand_ins.scene import PERIOD, PROCESSING, READOUT, sleep_until

_LATENESS = 2
MANUAL, AUTOMATIC = 1, 3


def fake_video_capture(scene):
    class VideoCapture:
        can_lock_exposure = True
        # A camera keeps these after it is closed.
        settings = {cv2.CAP_PROP_AUTO_EXPOSURE: AUTOMATIC, cv2.CAP_PROP_AUTO_WB: 1}

        def __init__(self, number, back_end):
            self._device = scene.claim_device()
            self._exposures = [(0, 40)]
            self._queued_at = deque([time.monotonic()])
            self._filled = 0

        def isOpened(self):  # noqa: N802
            return self._device is not None

        def get(self, name):
            return self.settings.get(name, -1)

        def set(self, name, value):
            if name == cv2.CAP_PROP_AUTO_EXPOSURE and not self.can_lock_exposure:
                return False
            if name == cv2.CAP_PROP_EXPOSURE:
                if self.settings[cv2.CAP_PROP_AUTO_EXPOSURE] != MANUAL:
                    return False
                self._exposures.append((time.monotonic(), value))
            self.settings[name] = value
            return True

        def grab(self):
            self._queued_at.append(time.monotonic())
            self._filled = max(self._filled + 1, math.ceil(self._queued_at.popleft() / PERIOD))
            sleep_until(self._filled * PERIOD + READOUT + PROCESSING)
            return not scene.loose_cable.exists()

        def read(self):
            if not self.grab():
                return False, None
            starts = self._filled * PERIOD
            units = next(
                u for at, u in reversed(self._exposures) if at <= starts - _LATENESS * PERIOD
            )
            return True, cv2.cvtColor(scene.expose(starts, units / 10_000, 1), cv2.COLOR_GRAY2BGR)

        def release(self):
            os.close(self._device)

    return VideoCapture
