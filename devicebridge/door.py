"""The door's lock and inputs, and what tells the person at the door how it went."""

import logging
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import UUID

from gpiozero import DigitalOutputDevice, Factory

from devicebridge import protocol
from devicebridge.door_inputs import DoorInputs, DoorMonitor
from devicebridge.journal import Journal
from devicebridge.relay import Relay
from devicebridge.wiring import Wiring

if TYPE_CHECKING:
    from devicebridge.controller import Controller

logger = logging.getLogger(__name__)

_SIGNAL_SECONDS = 2


class Door:
    def __init__(self, wiring: Wiring, pins: Factory) -> None:
        self._wiring = wiring
        self._relay = None if wiring.relay is None else Relay(wiring.relay, pins)
        self._signals = [
            None if pin is None else DigitalOutputDevice(pin, initial_value=False, pin_factory=pins)
            for pin in (wiring.match_led, wiring.refusal_led, wiring.buzzer)
        ]
        self._match_led, self._refusal_led, self._buzzer = self._signals
        self.inputs, self.journal = DoorInputs(wiring, pins), Journal()
        self._obeyed: deque[UUID] = deque(maxlen=100)
        # Set while the station is a reader on an OSDP bus. It then has no relay.
        self.controller: Controller | None = None

    @property
    def has_relay(self) -> bool:
        return self._relay is not None

    @property
    def released_by(self) -> tuple[protocol.Release, ...]:
        return self._relay.causes if self._relay else ()

    @contextmanager
    def monitored(self, journal_file: Path) -> Iterator[None]:
        """Follow the door's inputs, and keep its events in a file, while the block runs."""
        with ExitStack() as running:
            running.enter_context(self.journal.kept_in(journal_file))
            if self._relay and self.inputs.wired:
                monitor = DoorMonitor(self.inputs, self._relay, self.journal, self._wiring)
                running.enter_context(monitor.running())
            yield

    def unlock(self, order: protocol.Unlock) -> bool:
        """False for an order that came late, or for the second time."""
        if self._relay is None or not self._take_if_fresh(order):
            return False
        self._relay.release("order", time.monotonic() + self._wiring.relay_seconds)
        logger.info("Relay pin %s is pulsed for %g s", self._relay.pin, self._wiring.relay_seconds)
        self.journal.add("unlocked", order.id)
        return True

    def ask_controller(self, order: protocol.Unlock) -> protocol.DoorReport | None:
        """Wait for the controller's answer. None for an order that came late, or again."""
        if self.controller is None or not self._take_if_fresh(order):
            return None
        if isinstance(answer := self.controller.ask(order), protocol.Unlocked):
            self.journal.add("unlocked", order.id)
        return answer

    def _take_if_fresh(self, order: protocol.Unlock) -> bool:
        if is_fresh := time.monotonic() <= order.expires and order.id not in self._obeyed:
            self._obeyed.append(order.id)
        return is_fresh

    def obey(self, command: protocol.DoorCommand) -> protocol.Unlocked | None:
        """Returns the answer, if there is one."""
        match command:
            case protocol.HoldOpen(hold_id, expires) if self._relay:
                self._relay.release("hold", expires)
                if "hold" in self._relay.causes and hold_id not in self._obeyed:
                    self._obeyed.append(hold_id)
                    return protocol.Unlocked(hold_id)
            case protocol.TimeOfDay(now):
                self.journal.set_time(now)
            case protocol.Recorded(event_id):
                self.journal.forget(event_id)
            case protocol.SimulateInput(name, is_active):
                self.inputs.simulate(name, is_active=is_active)
        return None

    def note_outage(self) -> None:
        if self.has_relay or self.controller:
            self.journal.begin("outage")

    def signal(self, is_match: bool, *, is_final: bool) -> None:
        """The buzzer is silent while the station goes on trying."""
        shown, hidden = (self._match_led, self._refusal_led)[:: 1 if is_match else -1]
        if hidden:
            hidden.off()
        if shown:
            shown.blink(_SIGNAL_SECONDS, 0, n=1)
        if self._buzzer and is_final:
            self._buzzer.blink(0.1, 0.1, n=1 if is_match else 3)

    def lock(self) -> None:
        """Undo what the server has ordered. The exit button and the fire input still count."""
        if self._relay:
            self._relay.withdraw("order")
            self._relay.withdraw("hold")
        for output in filter(None, self._signals):
            output.off()

    def close(self) -> None:
        self.lock()
        for part in (self._relay, *self._signals, self.inputs):
            if part:
                part.close()
