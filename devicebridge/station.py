"""What a station does while it is connected: obey commands, stream the preview, report."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import cv2
from gpiozero.pins.mock import MockFactory
from websockets.sync.client import ClientConnection

from devicebridge import protocol
from devicebridge.cameras import open_camera
from devicebridge.cameras.base import Camera, Frame
from devicebridge.errors import CameraError
from devicebridge.lights import Lights

_FRAME_SECONDS = 1 / 30
_PREVIEW_SIDE = 640
_CAPTURE_SIDE = 3280


class Station:
    def __init__(self, camera: Camera, lights: Lights) -> None:
        self.camera = camera
        self.lights = lights
        self._watched_until = 0.0
        self._fault = ""
        self._reported: protocol.Status | None = None
        self._heartbeat_due = 0.0

    def serve(self, socket: ClientConnection) -> None:
        """Runs until the link is lost, and leaves the LEDs off however it ends."""
        self._watched_until = self._heartbeat_due = frame_due = 0.0
        try:
            while True:
                now = time.monotonic()
                watched = now < self._watched_until
                self.lights.switch(watched and not self._fault)
                self._report(socket)
                if watched and now >= frame_due:
                    frame_due = now + (1 if self._fault else _FRAME_SECONDS)
                    self._send_preview(socket)
                wait = (frame_due if watched else self._heartbeat_due) - time.monotonic()
                with suppress(TimeoutError):
                    self._obey(protocol.decode_command(socket.recv(max(0, wait))), socket)
        finally:
            self.lights.switch(False)

    def _obey(self, command: protocol.Command, socket: ClientConnection) -> None:
        match command:
            case protocol.Watch():
                self._watched_until = time.monotonic() + protocol.WATCH_SECONDS
            case protocol.Unwatch():
                # Long enough for the next page to load, so that the LEDs do not flicker.
                self._watched_until = min(self._watched_until, time.monotonic() + 1)
            case protocol.Hold(subject):
                self.camera.hold(subject)
            case protocol.Capture():
                socket.send(protocol.encode(self._capture(command)))

    def _capture(self, command: protocol.Capture) -> protocol.Report:
        self.lights.switch(True)
        try:
            frame = self.camera.capture()
        except CameraError as error:
            return protocol.CaptureFailed(command.id, str(error))
        finally:
            self.lights.switch(False)
        return protocol.Captured(command.id, _encode(frame, ".png", _CAPTURE_SIDE))

    def _send_preview(self, socket: ClientConnection) -> None:
        try:
            frame = self.camera.preview()
        except CameraError as error:
            self._fault = str(error)
        else:
            self._fault = ""
            socket.send(protocol.encode(protocol.Preview(_encode(frame, ".jpg", _PREVIEW_SIDE))))

    def _report(self, socket: ClientConnection) -> None:
        camera = self.camera
        status = protocol.Status(self.lights.are_on, camera.subjects, camera.held, self._fault)
        if status != self._reported or time.monotonic() >= self._heartbeat_due:
            socket.send(protocol.encode(status))
            self._reported = status
            self._heartbeat_due = time.monotonic() + protocol.HEARTBEAT_SECONDS


@contextmanager
def open_station(source: str) -> Iterator[Station]:
    # Cameras that replay files light nothing, so they get mock pins.
    with closing(Lights(MockFactory())) as lights:
        yield Station(open_camera(source, lights), lights)


def _encode(frame: Frame, extension: str, longest_side: int) -> bytes:
    shrink = longest_side / max(frame.shape)
    if shrink < 1:
        frame = cv2.resize(frame, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    return cv2.imencode(extension, frame)[1].tobytes()
