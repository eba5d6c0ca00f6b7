"""A deadline on every call to a physical camera. With a loose cable even closing one hangs."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

from devicebridge.cameras.base import Camera, Frame
from devicebridge.errors import CameraError

_Result = TypeVar("_Result")
_CURE = "Switch the Pi off, reseat both ends of the camera's cable, and try `rpicam-hello`."


class SupervisedCamera(Camera):
    """After one failure, opening included, every call fails at once in the same words."""

    open_seconds = 15.0
    call_seconds = 2.0

    def __init__(self, open_device: Callable[[], Camera], has_own_lamp: bool) -> None:
        self.has_own_lamp = has_own_lamp
        self._fault = ""
        with suppress(CameraError):
            self._device = self._call(open_device, self.open_seconds)
            self.exposure_range = self._device.exposure_range

    def frame(self, *, since: float = 0) -> Frame:
        def take() -> Frame:
            self._device.exposure = self.exposure
            frame = self._device.frame(since=since)
            self.timing = self._device.timing
            return frame

        return self._call(take, self.call_seconds)

    def close(self) -> None:
        with suppress(CameraError):
            self._call(lambda: self._device.close(), self.call_seconds)

    def _call(self, action: Callable[[], _Result], seconds: float) -> _Result:
        if self._fault:
            raise CameraError(self._fault)
        result: Future[_Result] = Future()

        def act() -> None:
            try:
                result.set_result(action())
            except Exception as error:
                result.set_exception(error)

        # Not an executor: Python waits for those threads at exit.
        threading.Thread(target=act, daemon=True).start()
        try:
            return result.result(seconds)
        except CameraError as error:
            self._fault = str(error)
        except TimeoutError:
            self._fault = f"The camera has stopped answering. {_CURE}"
        except Exception as error:
            self._fault = f"The camera failed ({str(error)[:300]}). {_CURE}"
        raise CameraError(self._fault)
