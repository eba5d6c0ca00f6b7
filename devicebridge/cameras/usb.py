"""A UVC camera without an infrared filter, through OpenCV. Not run on hardware."""

import sys
import time

import cv2

from devicebridge.cameras.base import HEIGHT, WIDTH, Camera, Frame
from devicebridge.errors import CameraError

_V4L2_EXPOSURE_MANUAL = 1
_MICROSECONDS_A_UNIT = 100
# V4L2 reports no exposure with a frame, so waiting is the only way to be sure of one.
_FRAMES_IN_FLIGHT = 3


class UsbCamera(Camera):
    exposure_range = (100.0, 30_000.0)

    def __init__(self, number: int, has_own_lamp: bool) -> None:
        is_linux = sys.platform == "linux"
        self._device = cv2.VideoCapture(number, cv2.CAP_V4L2 if is_linux else cv2.CAP_ANY)
        if not self._device.isOpened():
            raise CameraError(
                f"/dev/video{number} does not open. List the cameras with `v4l2-ctl "
                "--list-devices`, and add this user to the group `video`."
                if is_linux
                else f"Camera {number} does not open. Allow this program to use the camera."
            )
        # A camera keeps these after it is closed, and other programs may use it too.
        self._as_found = {
            name: self._device.get(name)
            for name in (cv2.CAP_PROP_AUTO_WB, cv2.CAP_PROP_AUTO_EXPOSURE)
        }
        self._device.set(cv2.CAP_PROP_FRAME_WIDTH, WIDTH)
        self._device.set(cv2.CAP_PROP_FRAME_HEIGHT, HEIGHT)
        self._device.set(cv2.CAP_PROP_BUFFERSIZE, 2)
        self._device.set(cv2.CAP_PROP_AUTO_WB, 0)
        self._units, self._flushed_at = 0, 0.0
        if is_linux and self._device.set(cv2.CAP_PROP_AUTO_EXPOSURE, _V4L2_EXPOSURE_MANUAL):
            return
        # Without dark frames to compare, a camera's own metering will do.
        if not has_own_lamp:
            self.close()
            raise CameraError("This camera's exposure cannot be locked. Use one whose can.")
        self.exposure_range = Camera.exposure_range
        self._units = round(self.exposure / _MICROSECONDS_A_UNIT)

    def frame(self, *, since: float = 0) -> Frame:
        if (units := round(self.exposure / _MICROSECONDS_A_UNIT)) != self._units:
            self._device.set(cv2.CAP_PROP_EXPOSURE, units)
            self._units, self._flushed_at = units, 0.0
        if since > self._flushed_at:
            self._flushed_at = time.monotonic()
            for _ in range(_FRAMES_IN_FLIGHT):
                self._device.grab()
        is_read, picture = self._device.read()
        if not is_read:
            raise CameraError("The camera gave no frame. Check its cable.")
        return cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)

    def close(self) -> None:
        for name, value in self._as_found.items():
            self._device.set(name, value)
        self._device.release()
