"""A USB keyboard as Linux's evdev shows it, on a named pipe."""

import os
import struct

_EVIOCGRAB = 0x40044590
_SHIFT, _NUM_LOCK = 42, 69
_ROWS = {2: "1234567890-", 16: "qwertyuiop", 30: "asdfghjkl;", 44: "zxcvbnm,./"}
_CODES = {key: first + n for first, row in _ROWS.items() for n, key in enumerate(row)}
_CODES |= {"\n": 28, "\b": 14, "\x1b": 1}
_SHIFTED = {"#": "3", "*": "8", ":": ";"}
_NUMBER_PAD = {key: 71 + n for n, key in enumerate("789-456+1230.")} | {"\n": 96}


class Grabs(list):
    """Stands in for `fcntl.ioctl`, which a pipe would refuse."""

    def __call__(self, device, request, value):
        assert (request, value) == (_EVIOCGRAB, 1)
        self.append(device)


class UsbKeyboard:
    def __init__(self, path):
        self.path = str(path)
        self.plug_in()

    def plug_in(self):
        os.mkfifo(self.path)
        self._pipe = os.open(self.path, os.O_RDWR)

    def unplug(self):
        os.unlink(self.path)
        os.close(self._pipe)

    def type(self, text):
        events = []
        for key in text:
            stroke = _stroke(_CODES[_SHIFTED.get(key, key.lower())])
            is_shifted = key in _SHIFTED or key.isupper()
            events += [*_key(_SHIFT, 1), *stroke, *_key(_SHIFT, 0)] if is_shifted else stroke
        self._send(events)

    def type_on_number_pad(self, text):
        """Many pads press Num Lock round each key, and a key that is held down repeats."""
        lock = _stroke(_NUM_LOCK)
        self._send(e for key in text for e in [*lock, *_stroke(_NUMBER_PAD[key], 2), *lock])

    def _send(self, events):
        os.write(self._pipe, b"".join(struct.pack("llHHi", 0, 0, *event) for event in events))


def _key(code, value):
    """The scan code, the key, and the end of the report."""
    return [(4, 4, 0x70000 + code), (1, code, value), (0, 0, 0)]


def _stroke(code, repeats=0):
    return [event for value in (1, *[2] * repeats, 0) for event in _key(code, value)]
