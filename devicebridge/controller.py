"""Be a card reader on an access controller's OSDP bus, and learn what the controller decides."""

import ctypes
import logging
import os
import termios
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import osdp
import serial
from osdp import Capability, LEDColor, LibFlag, commands, events

from devicebridge import protocol
from devicebridge.cards import CardFormatError, wiegand_bits
from devicebridge.config import replacing
from devicebridge.errors import BridgeError
from devicebridge.wiring import OsdpWiring

logger = logging.getLogger(__name__)

_CAPABILITIES = osdp.PDCapabilities(
    [
        (Capability.CardDataFormat, 1, 0),
        # Level 4 is a timed LED of three colours. Controllers give their answer on it.
        (Capability.LEDControl, 4, 1),
        (Capability.AudibleControl, 2, 1),
    ]
)
_SECONDS_BETWEEN_OPENINGS = 1
_SECONDS_TO_BE_POLLED = _SECONDS_OF_SILENCE = 2
_LIBC = ctypes.CDLL(None)


class _SerialLine(osdp.Channel):
    """A serial port that opens again after its adapter was unplugged.

    It raises nothing, because an error would end libosdp's thread.
    """

    def __init__(self, wiring: OsdpWiring) -> None:
        self._port = serial.Serial(None, wiring.baud, timeout=0, write_timeout=0.2, exclusive=True)
        self._port.port = wiring.port
        self._next_opening = self.heard_at = 0.0
        self.fault = ""
        self.read(0)

    def read(self, max_bytes: int) -> bytes:
        try:
            if not self._port.is_open:
                if time.monotonic() < self._next_opening:
                    return b""
                self._port.open()
                self.fault = ""
            data = bytes(self._port.read(max_bytes))
        except (OSError, termios.error) as error:
            self._fail(error)
            return b""
        if data:
            self.heard_at = time.monotonic()
            # libosdp draws its challenge from rand() and never seeds that. Every start would then
            # repeat the same challenges, and a recorded session could be played back.
            _LIBC.srand(ctypes.c_uint(int.from_bytes(os.urandom(4))))
        return data

    def write(self, buf: bytes) -> int:
        try:
            return int(self._port.write(buf) or 0)
        except OSError as error:
            self._fail(error)
            # With 0, libosdp would keep the packet, and send it whenever the port is back.
            return -1

    def flush(self) -> None:
        with suppress(OSError, termios.error):
            self._port.reset_input_buffer()

    def close(self) -> None:
        self._port.close()

    def _fail(self, error: Exception) -> None:
        self._port.close()
        self._next_opening = time.monotonic() + _SECONDS_BETWEEN_OPENINGS
        self.fault = (
            f"The OSDP port {self._port.port} does not work ({error}). Plug its adapter in, add "
            "this user to the group `dialout`, and stop any other bridge."
        )[:900]


class Controller:
    """The station's end of the bus. With `is_installing` it takes a key, and sends no card."""

    def __init__(self, wiring: OsdpWiring, key_file: Path, *, is_installing: bool = False) -> None:
        self._wiring, self._key_file, self._is_installing = wiring, key_file, is_installing
        self._key = None if is_installing else _read_key(key_file, wiring)
        self._is_sent, self._is_answered = threading.Event(), threading.Event()
        self._is_granted = False
        self._resting_colours: set[LEDColor] = set()
        self._line = _SerialLine(wiring)
        self._start()

    @property
    def is_secure(self) -> bool:
        return self._key is not None and self._device.is_sc_active()

    @property
    def allows_plain_text(self) -> bool:
        return self._wiring.allow_plain_text

    @property
    def fault(self) -> str:
        """Why no card can be sent now, with the cure. Empty if one can."""
        if self._line.fault:
            return self._line.fault
        if not self._device.is_online():
            return (
                "The controller is not polling this station. Check the line, the address and the "
                "baud rate. A controller also gives up on a reader whose key is not its own."
            )
        if not (self.is_secure or self.allows_plain_text):
            return (
                "There is no Secure Channel to the controller. Switch that on there, and give both "
                "the same key."
            )
        return ""

    def ask(self, order: protocol.Unlock) -> protocol.Unlocked | protocol.NotUnlocked:
        """Send the order's card number, and wait for the controller's answer."""
        try:
            bits = wiegand_bits(order.card, self._wiring.card_bits, self._wiring.facility_code)
        except CardFormatError as error:
            return protocol.NotUnlocked(order.id, str(error), is_refused=True)
        if self.fault or self._is_installing or not self._send(bits, order.expires):
            reason = f"The card's number was not sent. {self.fault or 'No poll came in time.'}"
            return protocol.NotUnlocked(order.id, reason)
        if not self._is_answered.wait(protocol.CONTROLLER_SECONDS):
            if time.monotonic() > self._line.heard_at + _SECONDS_OF_SILENCE:
                # libosdp would give the card to a poll that is repeated once the line is back.
                self._device.teardown()
                self._start()
            reason = "The controller was sent the card, and showed neither green nor red."
            return protocol.NotUnlocked(order.id, reason)
        if self._is_granted:
            return protocol.Unlocked(order.id)
        return protocol.NotUnlocked(order.id, "The controller refused the card.", is_refused=True)

    def close(self) -> None:
        self._device.teardown()
        self._line.close()

    def _start(self) -> None:
        flags = [] if self.allows_plain_text else [LibFlag.EnforceSecure]
        info = osdp.PDInfo(
            self._wiring.address,
            self._line,
            scbk=self._key,
            flags=[LibFlag.InstallMode] if self._is_installing else flags,
            baud_rate=self._wiring.baud,
        )
        osdp.set_log_handler(lambda _address, _level, text, *_: logger.debug("libosdp: %s", text))
        self._device = osdp.PeripheralDevice(
            info, _CAPABILITIES, osdp.LogLevel.Info, self._obey, self._note_sending
        )
        self._device.start()

    def _send(self, bits: str, expires: float) -> bool:
        data = np.packbits([bit == "1" for bit in bits]).tobytes()
        with self._device.lock:
            self._is_sent.clear()
            self._is_answered.clear()
            self._device.submit_event(events.CardRead(data=data, bits=len(bits)))
        self._is_sent.wait(min(expires - time.monotonic(), _SECONDS_TO_BE_POLLED))
        # libosdp keeps a card until it is polled, and would open the door when a line is mended.
        self._device.flush_events()
        return self._is_sent.is_set()

    def _note_sending(self, _: events.Event, status: osdp.CompletionStatus) -> None:
        if status == osdp.CompletionStatus.Ok:
            self._is_sent.set()

    def _obey(self, command: commands.Command) -> commands.Command | None:
        # libosdp also queues each command, without limit.
        self._device.get_command(timeout=-1)
        match command:
            case commands.LED():
                self._read_answer(command)
            case commands.Status(type=osdp.StatusReportType.Local):
                return commands.Status(type=command.type, report=bytes(2))
            case commands.Keyset(data=key):
                self._store_key(key)
            case commands.Buzzer() | commands.Status():
                pass
            case _:
                raise osdp.NakError
        return None

    def _read_answer(self, led: commands.LED) -> None:
        """OSDP has no message for a decision. A controller turns the reader's LED green or red."""
        colours = _colours(led.temporary)
        if resting := _colours(led.permanent):
            # A controller may repeat its resting colour at any time, and that is often red.
            # Going back from green only ends the last person's entry.
            is_news = (
                resting != self._resting_colours and LEDColor.Green not in self._resting_colours
            )
            colours = colours or (resting if is_news else set())
            self._resting_colours = resting
        is_awaited = self._is_sent.is_set() and not self._is_answered.is_set()
        if is_awaited and colours & {LEDColor.Green, LEDColor.Red}:
            self._is_granted = LEDColor.Red not in colours
            self._is_answered.set()

    def _store_key(self, key: bytes) -> None:
        try:
            with replacing(self._key_file) as draft:
                draft.write(key.hex().encode())
        except (BridgeError, OSError):
            logger.error("Refusing the controller's new key: cannot write %s.", self._key_file)
            raise osdp.NakError from None
        self._key = key


def _colours(
    state: commands.TemporaryLEDParams | commands.PermanentLEDParams | None,
) -> set[LEDColor]:
    if state is None or state.control_code.name != "Set":
        return set()
    phases = ((state.on_color, state.on_count), (state.off_color, state.off_count))
    return {colour for colour, duration in phases if duration}


def _read_key(path: Path, wiring: OsdpWiring) -> bytes | None:
    if wiring.allow_plain_text and not path.exists():
        return None
    with suppress(OSError, ValueError):
        key = bytes.fromhex(path.read_text("utf-8-sig"))
        # The second is the standard's published key for installing.
        if len(key) == 16 and key not in (bytes(16), bytes(range(0x30, 0x40))):
            return key
    raise BridgeError(
        f"{path} holds no secret OSDP key. Run `carpus-bridge link-controller` to have the "
        "controller set one, or write its 32 hexadecimal digits there."
    )
