"""A stand-in for lgpio 0.2.2, under gpiozero's real pin factory."""

import time
from collections import defaultdict
from types import SimpleNamespace

import numpy as np

PI_5_REVISION = 0xD04170
_IS_OUTPUT, _PULL_UP, _PULL_DOWN, _PULL_NONE = 2, 32, 64, 128
_FIXED_PULL_UPS = (2, 3)


class Header:
    """The pins of a Pi 5, with when each changed. Chips 0 and 4 are not the header here."""

    def __init__(self):
        self.chips = {10: "gpio-brcmstb@107d508500", 11: "gpio-brcmstb@107d517c00"}
        self.chips[15] = "pinctrl-rp1"
        self.open_chips = []
        self.modes = defaultdict(int)
        self.watchers = {}
        self._changes = defaultdict(list)

    def is_high(self, pin):
        return len(self._changes[pin]) % 2 == 1

    def rises(self, pin):
        return self._changes[pin][::2]

    def drive(self, pin, is_high):
        if bool(is_high) != self.is_high(pin):
            self._changes[pin].append(time.monotonic())
            if watcher := self.watchers.get(pin):
                watcher(0, pin, int(is_high), time.monotonic_ns())

    def seconds_high(self, pin, until):
        """In all, up to each of the times in `until`."""
        moments = np.array([0, *self._changes[pin], time.monotonic() + 60])
        spans = np.diff(moments) * (np.arange(len(moments) - 1) % 2)
        return np.interp(until, moments, [0, *np.cumsum(spans)])


class LgpioError(Exception):
    pass


def fake_lgpio(header):
    def gpiochip_open(number):
        if number not in header.chips:
            raise LgpioError("'can not open gpiochip'")
        header.open_chips.append(number)
        return number

    def set_mode(chip, pin, mode):
        if not header.chips[chip].startswith("pinctrl-"):
            raise LgpioError("'GPIO busy'")
        header.modes[pin] = mode

    def gpio_claim_input(chip, pin, flags=0):
        set_mode(chip, pin, flags)
        header.watchers.pop(pin, None)
        # Every other output has the pull-down that the manual asks for.
        header.drive(pin, pin in _FIXED_PULL_UPS or flags & _PULL_UP)

    def gpio_claim_output(chip, pin, level=0):
        set_mode(chip, pin, _IS_OUTPUT)
        header.drive(pin, level)

    def callback(chip, pin, edges, watcher):
        header.watchers[pin] = watcher
        return SimpleNamespace(cancel=lambda: header.watchers.pop(pin, None))

    return SimpleNamespace(
        error=LgpioError,
        SET_PULL_UP=_PULL_UP,
        SET_PULL_DOWN=_PULL_DOWN,
        SET_PULL_NONE=_PULL_NONE,
        RISING_EDGE=1,
        FALLING_EDGE=2,
        BOTH_EDGES=3,
        gpiochip_open=gpiochip_open,
        gpiochip_close=header.open_chips.remove,
        gpio_get_chip_info=lambda chip: [0, 54, f"gpiochip{chip}", header.chips[chip]],
        gpio_claim_input=gpio_claim_input,
        gpio_claim_output=gpio_claim_output,
        gpio_claim_alert=lambda chip, pin, edges, flags: set_mode(chip, pin, flags),
        gpio_free=lambda chip, pin: None,
        gpio_get_mode=lambda chip, pin: header.modes[pin],
        gpio_read=lambda chip, pin: int(header.is_high(pin)),
        gpio_write=lambda chip, pin, level: header.drive(pin, level),
        gpio_set_debounce_micros=lambda chip, pin, microseconds: None,
        callback=callback,
    )
