"""The door contact, the exit button and the fire input. They work without the server."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from gpiozero import Factory, InputDevice
from gpiozero.pins.mock import MockFactory

from devicebridge.journal import Journal
from devicebridge.protocol import DoorInput
from devicebridge.relay import Relay
from devicebridge.wiring import Wiring

_SECONDS_BETWEEN_READINGS = 0.02
# A door that is pushed as the lock closes, or that bounces off its frame, has not been forced.
_SECONDS_OF_GRACE = 1.0


class DoorInputs:
    """Each input is a switch to ground. `active` has those that are open, pressed or in alarm.

    The contact and the fire input are closed at rest, so a cut wire is an open door or a fire.
    """

    def __init__(self, wiring: Wiring, pins: Factory) -> None:
        wired: dict[DoorInput, int | None] = {
            "contact": wiring.door_contact,
            "exit": wiring.exit_button,
            "fire": wiring.fire_input,
        }
        self._switches = {
            name: InputDevice(pin, pull_up=True, pin_factory=pins)
            for name, pin in wired.items()
            if pin is not None
        }
        self.wired = tuple(self._switches)
        self.are_simulated = isinstance(pins, MockFactory)
        for name in self.wired:
            self.simulate(name, is_active=False)
        self.active = self._last_reading = self._read()

    def simulate(self, name: DoorInput, *, is_active: bool) -> None:
        """Move a mock pin. A real one cannot be moved from the server."""
        if self.are_simulated and name in self._switches:
            pin = self._switches[name].pin
            (pin.drive_low if is_active == (name == "exit") else pin.drive_high)()

    def update(self) -> None:
        """A change counts when it is read twice, so that a spike on the wire opens nothing."""
        reading = self._read()
        steady = reading & self._last_reading
        self.active = steady | (self.active & (reading | self._last_reading))
        self._last_reading = reading

    def close(self) -> None:
        for switch in self._switches.values():
            switch.close()

    def _read(self) -> frozenset[DoorInput]:
        return frozenset(
            name for name, switch in self._switches.items() if switch.is_active == (name == "exit")
        )


class DoorMonitor:
    """Lets people out, and notes a door that is forced or held open."""

    def __init__(self, inputs: DoorInputs, relay: Relay, journal: Journal, wiring: Wiring) -> None:
        self._inputs, self._relay, self._journal, self._wiring = inputs, relay, journal, wiring
        # A door that is open at the start may have been opened rightly.
        self._was_open = "contact" in inputs.active
        self._closed_at = -math.inf
        self._excused_at = time.monotonic()
        self._pressed_at: float | None = None

    @contextmanager
    def running(self) -> Iterator[None]:
        stopping = threading.Event()

        def run() -> None:
            while not stopping.wait(_SECONDS_BETWEEN_READINGS):
                self._inputs.update()
                self._follow_fire_input()
                self._follow_exit_button(time.monotonic())
                self._follow_contact(time.monotonic())

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            thread.join()

    def _follow_fire_input(self) -> None:
        if "fire" in self._inputs.active:
            self._relay.release("fire", math.inf)
            self._journal.begin("fire")
        else:
            self._relay.withdraw("fire")
            self._journal.end("fire", adding="fire_ended")

    def _follow_exit_button(self, now: float) -> None:
        if "exit" not in self._inputs.active:
            self._pressed_at = None
            self._journal.end("exit_stuck")
            return
        self._relay.release("exit", now + self._wiring.relay_seconds)
        if self._pressed_at is None:
            self._pressed_at = now
            self._journal.add("exit")
        elif now > self._pressed_at + self._wiring.held_open_seconds:
            self._journal.begin("exit_stuck")

    def _follow_contact(self, now: float) -> None:
        is_open, was_open = "contact" in self._inputs.active, self._was_open
        self._was_open = is_open
        if not is_open:
            if was_open:
                self._closed_at = now
            if now > self._closed_at + _SECONDS_OF_GRACE:
                self._excused_at = now
                self._journal.end("forced", "held_open", adding="closed")
            return
        seconds_secure = min(self._relay.seconds_locked, now - self._closed_at)
        if not was_open and seconds_secure > _SECONDS_OF_GRACE:
            self._journal.begin("forced")
        # A door that is in use stays open for as long as people keep being let through.
        if self._relay.causes:
            self._excused_at = now
        elif now > self._excused_at + self._wiring.held_open_seconds:
            self._journal.begin("held_open")
