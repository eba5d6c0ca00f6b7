"""The near-infrared LEDs."""

import logging

from gpiozero import LED, Factory

logger = logging.getLogger(__name__)

LED_PIN = 17


class Lights:
    def __init__(self, pin_factory: Factory) -> None:
        self._led = LED(LED_PIN, initial_value=False, pin_factory=pin_factory)

    @property
    def are_on(self) -> bool:
        return bool(self._led.is_lit)

    def switch(self, on: bool) -> None:
        if on != self.are_on:
            self._led.value = on
            logger.info("LED pin %s is %s", self._led.pin, "on" if self._led.pin.state else "off")

    def close(self) -> None:
        self.switch(False)
        self._led.close()
