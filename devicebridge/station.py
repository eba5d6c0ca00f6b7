"""What a station does while it is connected: obey commands, stream the preview, keep a lookout."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress

import cv2
from msgspec.structs import replace
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection

from devicebridge import __version__, protocol
from devicebridge.cameras.base import WIDTH, Camera, Frame
from devicebridge.capture import capture
from devicebridge.errors import CameraError, IgnoredLedsError, ProtocolError, RestartNeededError
from devicebridge.exposure import NOTHING, correct_exposure, skin_level
from devicebridge.keyboards import Keyboards
from devicebridge.presence import Presence
from devicebridge.rig import Pins
from devicebridge.skin import SkinMeter

logger = logging.getLogger(__name__)

# A new exposure takes a few frames to show. Correcting sooner would overshoot.
_FRAMES_BETWEEN_CORRECTIONS = 8
_CAPTURE_SIDE = 3280
# A look takes a few frames, in which an order would wait. So none starts while one is expected.
_SECONDS_FOR_AN_ANSWER = 1.0
# After a scene that ignored the LEDs, so that a recording gets few guesses at their order.
_SECONDS_BETWEEN_GUESSES = 2.5


class Station:
    replayed_frames_a_second = 30
    rest_after_seconds = 30.0
    restart_after_seconds = 8.0
    # A restart leaves the exit button dead for a moment, so a broken camera must not cause many.
    seconds_between_restarts_at_a_door = 300.0

    def __init__(
        self,
        camera: Camera,
        pins: Pins,
        presence: Presence,
        socket: ClientConnection,
        has_rival: Callable[[], bool] = lambda: False,
        keyboards: Keyboards | None = None,
    ) -> None:
        self._camera, self._lights, self._door = camera, pins.lights, pins.door
        self._presence, self._keyboards = presence, keyboards or Keyboards()
        self._skin_meter = SkinMeter(camera, pins.lights)
        self._socket, self._has_rival = socket, has_rival
        self._is_unattended = False
        self._fault = ""
        self._reported: protocol.Status | None = None
        self._frames = 0
        self._connected_at = time.monotonic()
        self._watched_until = self._lit_until = self._faulted_at = 0.0
        self._work_due = self._heartbeat_due = self._next_guess = 0.0

    def serve(self) -> None:
        """Runs until the link is lost, and leaves the LEDs off and the door locked."""
        self._door.journal.note_new_link()
        try:
            while True:
                self._lights.switch(self._is_streaming and not self._fault)
                self._report()
                # Only now, since the server takes nothing before the first status.
                self._keyboards.tell(self._send_typed)
                if time.monotonic() >= self._work_due:
                    self._work()
                with suppress(TimeoutError):
                    self._receive(self._socket.recv(max(0, self._work_due - time.monotonic())))
        finally:
            self._keyboards.tell(None)
            self._lights.switch(False)
            self._door.lock()

    @property
    def _is_watched(self) -> bool:
        return time.monotonic() < self._watched_until

    @property
    def _is_streaming(self) -> bool:
        # A camera's own lamp cannot rest, nor flash to find the next wrist.
        may_be_lit = time.monotonic() < self._lit_until or self._camera.has_own_lamp
        return self._is_watched and may_be_lit

    def _receive(self, data: bytes | str) -> None:
        try:
            command = protocol.decode_command(data)
        except ProtocolError as error:
            logger.warning("Skipping an order, perhaps of a later release. %s", error)
        else:
            self._obey(command)

    def _obey(self, command: protocol.Command) -> None:
        now = time.monotonic()
        match command:
            case protocol.Watch():
                if not self._is_watched:
                    self._keep_lit()
                self._watched_until = now + protocol.WATCH_SECONDS
            case protocol.Unwatch():
                # Long enough for the next page to load, so that the LEDs do not flicker.
                self._watched_until = min(self._watched_until, now + 1)
            case protocol.KeepLit():
                self._keep_lit()
            case protocol.Settings(unattended, bank):
                self._is_unattended = unattended and not self._camera.has_own_lamp
                self._lights.select(bank)
            case protocol.Hold(subject):
                self._camera.hold(subject)
            case protocol.Capture():
                self._send(self._capture(command))
                if self._is_unattended and not self._is_watched:
                    self._work_due = time.monotonic() + _SECONDS_FOR_AN_ANSWER
            case protocol.Signal(is_match, again_in):
                self._door.signal(is_match, is_final=again_in is None)
                self._presence.tell_again_in(again_in)
                self._work_due = self._presence.next_look
            case protocol.LookAgain():
                self._presence.tell_again_in(0)
                self._work_due = min(self._work_due, self._presence.next_look)
            case protocol.Unlock() if verdict := self._door.ask_controller(command):
                self._send(verdict)
            case protocol.Unlock() if self._door.unlock(command):
                self._send(protocol.Unlocked(command.id))
            case _ if isinstance(command, protocol.DoorCommand):
                if answer := self._door.obey(command):
                    self._send(answer)

    def _keep_lit(self) -> None:
        if not self._is_streaming:
            self._work_due = self._frames = 0
        self._lit_until = time.monotonic() + self.rest_after_seconds

    def _work(self) -> None:
        started = time.monotonic()
        if self._fault and not self._camera.is_replay and self._may_restart(started):
            raise RestartNeededError(self._fault)
        try:
            if self._is_streaming:
                # A physical camera sets the pace itself.
                pace = 1 / self.replayed_frames_a_second if self._camera.is_replay else 0
                self._work_due = max(self._work_due + pace, started)
                self._send_preview()
            else:
                self._work_due = self._look_out()
        except CameraError as error:
            self._note_fault(error)
            self._work_due = time.monotonic() + 0.5

    def _may_restart(self, now: float) -> bool:
        # The wait gives the browser time to show the fault.
        due = self._faulted_at + self.restart_after_seconds
        if self._door.inputs.wired:
            due = max(due, self._connected_at + self.seconds_between_restarts_at_a_door)
        # A restart would lock the door on those who are going through it.
        return now > due and not self._door.released_by

    def _send_preview(self) -> None:
        # The frames that the camera has queued were taken before the LEDs came on.
        frame = self._camera.frame(since=0 if self._frames else self._lights.steady_since)
        self._fault = ""
        self._send(protocol.Preview(_encode(frame, ".jpg", WIDTH)))
        self._presence.assume_present()
        self._frames += 1
        is_due = self._frames % _FRAMES_BETWEEN_CORRECTIONS == 0
        if is_due and (level := skin_level(frame)) >= NOTHING:
            correct_exposure(self._camera, level)

    def _look_out(self) -> float:
        """Returns when to work again."""
        if self._fault or not (self._is_watched or self._is_unattended):
            # Finds a loose cable before someone needs the camera.
            self._camera.frame()
            self._fault = ""
            return time.monotonic() + 0.5
        if time.monotonic() < self._next_guess:
            return self._next_guess
        if not (presented := self._presence.look()):
            return self._presence.next_look
        if self._is_watched:
            self._keep_lit()
            return 0
        self._send(presented)
        return time.monotonic() + _SECONDS_FOR_AN_ANSWER

    def _capture(self, command: protocol.Capture) -> protocol.Report:
        usual_bank = self._lights.bank
        try:
            self._lights.select(command.bank)
            bank, shot = self._lights.bank, capture(self._camera, self._lights)
            skin = self._skin_meter.measure(shot, command.skin_banks)
        except IgnoredLedsError as error:
            self._next_guess = time.monotonic() + _SECONDS_BETWEEN_GUESSES
            logger.warning("Capture refused: %s", error)
            return protocol.CaptureFailed(command.id, str(error), ignored_leds=True)
        except CameraError as error:
            self._note_fault(error)
            return protocol.CaptureFailed(command.id, str(error))
        finally:
            self._lights.select(usual_bank)
            self._frames = 0
            # Banks are compared on one and the same wrist.
            if not command.bank:
                self._camera.move_on()
        return protocol.Captured(
            command.id, _encode(shot.picture, ".png", _CAPTURE_SIDE), bank, skin
        )

    def _note_fault(self, error: CameraError) -> None:
        self._lights.switch(False)
        if not self._fault:
            logger.error("%s", error)
            self._faulted_at = time.monotonic()
        self._fault = str(error)

    def _report(self) -> None:
        controller = self._door.controller
        status = protocol.Status(
            leds_on=self._lights.are_on,
            subjects=self._camera.subjects,
            held=self._camera.held,
            fault=self._fault,
            banks=() if self._camera.has_own_lamp else self._lights.banks,
            has_relay=self._door.has_relay,
            is_replay=self._camera.is_replay,
            is_resting=self._is_watched and not self._is_streaming,
            release=__version__,
            has_own_lamp=self._camera.has_own_lamp,
            has_rival=self._has_rival(),
            can_hold_open=self._door.has_relay,
            inputs=self._door.inputs.wired,
            active_inputs=tuple(sorted(self._door.inputs.active)),
            are_inputs_simulated=self._door.inputs.are_simulated,
            released_by=self._door.released_by,
            has_card_reader=self._keyboards.card_reader is not None,
            has_keypad=self._keyboards.keypad is not None,
            keyboard_fault=self._keyboards.fault,
            has_controller=controller is not None,
            controller_fault=controller.fault if controller else "",
            allows_plain_text=controller is not None and controller.allows_plain_text,
        )
        if status != self._reported or time.monotonic() >= self._heartbeat_due:
            self._send(replace(status, clock=time.monotonic()))
            self._reported = status
            self._heartbeat_due = time.monotonic() + protocol.HEARTBEAT_SECONDS
        for event in self._door.journal.take_unsent():
            self._send(event)

    def _send_typed(self, typed: protocol.Report) -> None:
        """Called on a keyboard's thread. A lost link is for `serve` to notice."""
        with suppress(ConnectionClosed):
            self._send(typed)

    def _send(self, report: protocol.Report) -> None:
        self._socket.send(protocol.encode(report))


def _encode(frame: Frame, extension: str, longest_side: int) -> bytes:
    shrink = longest_side / max(frame.shape)
    if shrink < 1:
        frame = cv2.resize(frame, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    options = [cv2.IMWRITE_JPEG_QUALITY, 85] if extension == ".jpg" else []
    return cv2.imencode(extension, frame, options)[1].tobytes()
