"""The entry relay, and what tells the person at the door how it went."""

import logging
import time
from collections import deque
from uuid import UUID

from gpiozero import DigitalOutputDevice, Factory

from devicebridge.protocol import Unlock
from devicebridge.wiring import Wiring

logger = logging.getLogger(__name__)

_SIGNAL_SECONDS = 2


class Door:
    """The relay is energised to unlock, so a dead bridge or a dead Pi leaves the door locked."""

    def __init__(self, wiring: Wiring, pins: Factory) -> None:
        self._outputs = [
            None if pin is None else DigitalOutputDevice(pin, initial_value=False, pin_factory=pins)
            for pin in (wiring.relay, wiring.match_led, wiring.refusal_led, wiring.buzzer)
        ]
        self._relay, self._match_led, self._refusal_led, self._buzzer = self._outputs
        self._relay_seconds = wiring.relay_seconds
        self._obeyed: deque[UUID] = deque(maxlen=100)

    @property
    def has_relay(self) -> bool:
        return self._relay is not None

    def unlock(self, order: Unlock) -> bool:
        """False for an order that came late, or for the second time."""
        is_fresh = time.monotonic() <= order.expires and order.id not in self._obeyed
        if self._relay is None or not is_fresh:
            return False
        self._obeyed.append(order.id)
        self._relay.blink(self._relay_seconds, 0, n=1)
        logger.info("Relay pin %s is pulsed for %g s", self._relay.pin, self._relay_seconds)
        return True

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
        for output in filter(None, self._outputs):
            output.off()

    def close(self) -> None:
        self.lock()
        for output in filter(None, self._outputs):
            output.close()
