"""What the stand-in cameras look at, and the rolling shutter through which they see it."""

import fcntl
import os
import threading
import time
from pathlib import Path

import cv2
import numpy as np

from tests.support.stand_ins.gpio import Header

LED_PIN = 17
# Seconds. The readout is that of an IMX219 at 1640x1232, whose top rate is 41.85 frames a second.
PERIOD = 1 / 30
READOUT = 0.0239
# Assumed: from the last row's readout to the program, and from a pin to its LED's light.
PROCESSING = 0.010
LED_DELAY = 0.001

_LEVELS = np.rint(255 * np.linspace(0, 1, 2**16) ** (1 / 2.2)).astype(np.uint8)


def in_linear_light(image):
    return ((image / 255) ** 2.2).astype(np.float32)


def sleep_until(moment):
    time.sleep(max(0, moment - time.monotonic()))


class Scene:
    """Light is linear, and 1 fills the sensor in 4000 microseconds at unit gain."""

    def __init__(self, wrist):
        self.reflectance = in_linear_light(wrist)
        self.led_strength = 1.0
        # By pin, the light that comes back under each further bank.
        self.other_banks = {}
        self.daylight = 0.0
        # How many pixels to the right the wrist is, at a time on the monotonic clock.
        self.offset = lambda moment: 0.0
        self.before_frame = lambda moment: None
        self.header = Header()
        self.sensor = "imx219"
        self.folder = Path()

    @property
    def loose_cable(self):
        return self.folder / "loose-cable"

    def expose(self, readout_starts, shutter, gain):
        """The frame whose first row is read at that time. Each row is exposed until it is read."""
        self.before_frame(readout_starts)
        height, width = self.reflectance.shape
        ends = readout_starts + np.linspace(0, READOUT, height) - LED_DELAY
        first, last = self.offset(readout_starts - shutter), self.offset(readout_starts + READOUT)
        light = np.zeros((height, width), np.float32)
        for pin, returned in {LED_PIN: self.reflectance, **self.other_banks}.items():
            lit = self.header.seconds_high(pin, ends) - self.header.seconds_high(
                pin, ends - shutter
            )
            if lit.any():
                share = (lit / shutter * self.led_strength).astype(np.float32)
                light += _moved(returned, first, last, shutter) * share[:, None]
        light += self.daylight
        light *= shutter / 0.004 * gain * (len(_LEVELS) - 1)
        return _LEVELS.take(np.minimum(light, len(_LEVELS) - 1).astype(np.uint16))

    def hang_if_loose(self):
        if self.loose_cable.exists():
            threading.Event().wait()

    def claim_device(self):
        """None if another descriptor has it. Like one that C opens, this one outlives an exec."""
        descriptor = os.open(self.folder / "video0", os.O_CREAT | os.O_RDWR)
        os.set_inheritable(descriptor, True)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            return None
        return descriptor


def _moved(image, first, last, shutter):
    """A moving wrist is sheared by the rolling shutter, and blurred while each row is open."""
    if first == last == 0:
        return image
    matrix = np.array([[1, (last - first) / len(image), first], [0, 1, 0]])
    smear = round(abs(last - first) * shutter / (READOUT + shutter))
    return cv2.blur(cv2.warpAffine(image, matrix, image.shape[::-1]), (max(1, smear), 1))
