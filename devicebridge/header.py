"""The pins of a Raspberry Pi's 40-pin header. Importing this needs lgpio."""

from contextlib import suppress

import lgpio  # type: ignore[import-not-found]
from gpiozero.pins.lgpio import LGPIOFactory, LGPIOPin
from gpiozero.pins.local import LocalPiFactory

from devicebridge.errors import BridgeError

# Those of the Pi 5, the Pi 4, and all earlier models.
_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")
_MOST_CHIPS = 64


class HeaderFactory(LGPIOFactory):  # type: ignore[misc]
    """Opens the header's chip by its label, since its number changes with the kernel."""

    def __init__(self) -> None:
        # Not the parent's: in gpiozero 2.0.1 it opens chip 0 or 4, whichever chip it is given.
        LocalPiFactory.__init__(self)
        self._chip, self._handle = _open_header()
        self.pin_class = LGPIOPin


def _open_header() -> tuple[int, int]:
    for chip in range(_MOST_CHIPS):
        with suppress(lgpio.error):
            handle = lgpio.gpiochip_open(chip)
            *_, label = lgpio.gpio_get_chip_info(handle)
            if label in _LABELS:
                return chip, handle
            lgpio.gpiochip_close(handle)
    raise BridgeError("no /dev/gpiochip that this user may open is a Raspberry Pi's header")
