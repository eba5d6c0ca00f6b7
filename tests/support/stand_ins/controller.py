"""libosdp's own control panel, at the far end of a pseudo-terminal."""

import os
import termios
import time
import tty
from contextlib import suppress

import osdp
from osdp import LEDColor, commands, events

KEY = bytes.fromhex("8f3a5c0e7b1d49a2c6e0f4b8d2179365")
ADDRESS = 3


def flash(colour, off_colour=LEDColor.Black):
    times = {"on_count": 2, "off_count": 2, "timer_count": 20}
    state = commands.TemporaryLEDParams(on_color=colour, off_color=off_colour, **times)
    return commands.LED(temporary=state)


def rest_on(colour):
    return commands.LED(permanent=commands.PermanentLEDParams(on_color=colour, on_count=1))


class Line(osdp.Channel):
    """`port` stays the same name when the adapter is plugged in again."""

    def __init__(self, port):
        self.port, self.is_cut, self.heard = port, False, b""
        # Called with each packet from the reader. If it returns true, the line is cut there.
        self.cuts_at = lambda packet: False
        self.plug_in()

    def plug_in(self):
        self._end, self._other_end = os.openpty()
        tty.setraw(self._other_end)
        os.set_blocking(self._end, False)
        self.port.symlink_to(os.ttyname(self._other_end))

    def unplug(self):
        self.port.unlink()
        os.close(self._end)
        os.close(self._other_end)

    def read(self, max_bytes):
        with suppress(BlockingIOError):
            data = os.read(self._end, max_bytes)
            self.heard += data
            self.is_cut = self.is_cut or self.cuts_at(data)
            return b"" if self.is_cut else data
        return b""

    def write(self, buf):
        return len(buf) if self.is_cut else os.write(self._end, buf)

    def flush(self):
        termios.tcflush(self._end, termios.TCIFLUSH)


class Panel:
    """It answers each card with the commands in `answer`, as a controller does, a moment later."""

    def __init__(self, line, key=KEY, flags=(osdp.LibFlag.EnforceSecure,)):
        self.cards, self.answer = [], [flash(LEDColor.Green)]
        line.flush()
        info = osdp.PDInfo(ADDRESS, line, scbk=key, flags=list(flags))
        self.osdp = osdp.ControlPanel([info], osdp.LogLevel.Emergency, self._hear)

    def __enter__(self):
        self.osdp.start()
        return self

    def __exit__(self, *_):
        self.osdp.teardown()

    def send(self, command):
        assert self.osdp.submit_command(ADDRESS, command)

    def _hear(self, _address, event):
        if isinstance(event, events.CardRead):
            self.cards.append("".join(f"{byte:08b}" for byte in event.data)[: event.bits])
            time.sleep(0.05)
            for command in self.answer:
                self.send(command)
        return 0
