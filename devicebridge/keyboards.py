"""Read a USB card reader that types, and a USB keypad, through Linux's input events."""

import fcntl
import logging
import os
import select
import struct
import threading
from collections.abc import Callable
from contextlib import closing
from io import FileIO
from typing import ClassVar

from devicebridge import protocol

logger = logging.getLogger(__name__)

# From linux/input.h and linux/input-event-codes.h. A code is a key's place, whatever the layout.
INPUT_EVENT = struct.Struct("llHHi")
_EVIOCGRAB = 0x40044590
_EV_KEY, _RELEASED, _PRESSED = 1, 0, 1
_EVENTS_LOST = (0, 3)
_SHIFTS, _LOCKS = (42, 54), (58, 69)
_END, _ERASE, _CLEAR = "\n", "\b", "\x1b"
_KEYS = {
    **dict(zip(range(2, 12), "1234567890", strict=True)),
    **dict(zip((82, 79, 80, 81, 75, 76, 77, 71, 72, 73), "0123456789", strict=True)),
    **dict(zip((30, 48, 46, 32, 18, 33, 45), "ABCDEFX", strict=True)),
    **{12: "-", 74: "-", 39: ":", 51: ",", 53: "/", 57: " "},
    **{15: _END, 28: _END, 96: _END, 14: _ERASE, 1: _CLEAR, 55: _CLEAR},
}
_LONGEST_TEXT = 100
_SECONDS_BETWEEN_OPENINGS = 1


class Keyboard:
    """A device that types. What it types while `listener` is None is dropped, never queued."""

    name: ClassVar[str]
    # After so many seconds without a key, `_on_pause` is called.
    pause_seconds: ClassVar[float]
    shifted_keys: ClassVar[dict[int, str]] = {}

    def __init__(self, path: str) -> None:
        self._path, self._text, self._is_shifted = path, "", False
        self.listener: Callable[[protocol.Report], None] | None = None
        self.fault = ""
        self._is_closed = threading.Event()
        threading.Thread(target=self._keep_reading, daemon=True).start()

    def close(self) -> None:
        self._is_closed.set()

    def _report(self, text: str) -> protocol.Report:
        raise NotImplementedError

    def _on_pause(self) -> None:
        raise NotImplementedError

    def _keep_reading(self) -> None:
        while not self._is_closed.is_set():
            try:
                self._read()
            except OSError as error:
                fault = describe_fault(self.name, self._path, error)
                if fault != self.fault:
                    logger.error("%s", fault)
                self.fault, self._text, self._is_shifted = fault, "", False
                self._is_closed.wait(_SECONDS_BETWEEN_OPENINGS)

    def _read(self) -> None:
        with closing(open_device(self._path)) as device:
            self.fault = ""
            while not self._is_closed.is_set():
                if not select.select([device], [], [], self.pause_seconds)[0]:
                    self._on_pause()
                elif not (data := os.read(device.fileno(), 64 * INPUT_EVENT.size)):
                    raise OSError("it has ended")
                else:
                    for *_, kind, code, value in INPUT_EVENT.iter_unpack(data):
                        self._take(kind, code, value)

    def _take(self, kind: int, code: int, value: int) -> None:
        if (kind, code) == _EVENTS_LOST:
            self._type("?")
        elif kind == _EV_KEY and code in _SHIFTS:
            self._is_shifted = value != _RELEASED
        elif (kind, value) == (_EV_KEY, _PRESSED) and code not in _LOCKS:
            # An unknown key spoils the number. Without it, the rest could be someone else's.
            self._type((self._is_shifted and self.shifted_keys.get(code)) or _KEYS.get(code, "?"))

    def _type(self, key: str) -> None:
        if key == _END:
            text, self._text = self._text, ""
            if text and (listener := self.listener):
                listener(self._report(text))
        elif key in (_ERASE, _CLEAR):
            self._text = self._text[:-1] if key == _ERASE else ""
        else:
            self._text = (self._text + key)[:_LONGEST_TEXT]


class CardReader(Keyboard):
    name = "card reader"
    pause_seconds = 0.5

    def _report(self, text: str) -> protocol.Report:
        return protocol.CardRead(text)

    def _on_pause(self) -> None:
        # Some readers send no Enter.
        self._type(_END)


class Keypad(Keyboard):
    name = "keypad"
    pause_seconds = 10
    # The # and * of a door's keypad, on a US keyboard.
    shifted_keys = {4: _END, 9: _CLEAR}

    def _report(self, text: str) -> protocol.Report:
        return protocol.PinTyped(text)

    def _on_pause(self) -> None:
        self._type(_CLEAR)


class Keyboards:
    """A station's card reader and keypad, given by their paths. It may have neither."""

    def __init__(self, card_reader: str | None = None, keypad: str | None = None) -> None:
        self.card_reader = CardReader(card_reader) if card_reader else None
        self.keypad = Keypad(keypad) if keypad else None
        self._each = [each for each in (self.card_reader, self.keypad) if each]

    @property
    def fault(self) -> str:
        return " ".join(each.fault for each in self._each if each.fault)[:1000]

    def tell(self, listener: Callable[[protocol.Report], None] | None) -> None:
        for each in self._each:
            each.listener = listener

    def close(self) -> None:
        for each in self._each:
            each.close()


def open_device(path: str) -> FileIO:
    """Open an input device for this process alone, so that it types into no console or browser."""
    device = FileIO(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    try:
        fcntl.ioctl(device, _EVIOCGRAB, 1)
    except OSError:
        device.close()
        raise
    return device


def describe_fault(name: str, path: str, error: OSError) -> str:
    return (
        f"The {name} at {path} does not work ({error.strerror or error}). Plug it in, add this "
        "user to the group `input`, and stop any other bridge."
    )
