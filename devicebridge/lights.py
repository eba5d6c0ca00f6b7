"""The near-infrared LEDs. Their light is invisible, so no one blinks or looks away."""

import logging
import threading
import time

from gpiozero import LED, Factory

logger = logging.getLogger(__name__)

# Allowed for a driver to bring its LEDs fully on or off.
SWITCHING_SECONDS = 0.002


class Lights:
    """One bank is lit at a time, always steadily: PWM would band a rolling shutter's image.

    Switching on is a short lease. If the caller hangs and stops renewing it, the LEDs go off.
    `steady_since` is when the light last finished changing, on the monotonic clock.
    """

    lease_seconds = 3.0

    def __init__(self, banks: dict[int, int], pins: Factory) -> None:
        self._leds = {
            bank: LED(pin, initial_value=False, pin_factory=pins) for bank, pin in banks.items()
        }
        self.banks = tuple(banks)
        self.bank = self.banks[0]
        self.steady_since = time.monotonic()
        self._lease_ends = 0.0
        self._lock = threading.RLock()
        self._closed = threading.Event()
        threading.Thread(target=self._end_leases, daemon=True).start()

    @property
    def are_on(self) -> bool:
        return any(led.is_lit for led in self._leds.values())

    def select(self, bank: int) -> None:
        if bank in self._leds and bank != self.bank:
            self.switch(False)
            self.bank = bank

    def switch(self, on: bool) -> None:
        with self._lock:
            self._lease_ends = time.monotonic() + self.lease_seconds
            led = self._leds[self.bank]
            if not self._closed.is_set() and on != led.is_lit:
                led.value = on
                self.steady_since = time.monotonic() + SWITCHING_SECONDS
                logger.debug("LED pin %s is %s", led.pin, "on" if led.pin.state else "off")

    def close(self) -> None:
        with self._lock:
            self.switch(False)
            self._closed.set()
            for led in self._leds.values():
                led.close()

    def _end_leases(self) -> None:
        while not self._closed.wait(0.1):
            with self._lock:
                if time.monotonic() > self._lease_ends:
                    self.switch(False)
