"""`carpus-bridge check`: try each part, and name the cure for each that fails."""

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from devicebridge import keyboards, link, protocol
from devicebridge.cameras import has_own_lamp, open_camera
from devicebridge.capture import capture
from devicebridge.config import Config
from devicebridge.controller_setup import check_controller
from devicebridge.errors import BridgeError, IgnoredLedsError
from devicebridge.exposure import NOTHING, skin_level
from devicebridge.rig import has_real_pins, open_pins, open_rig
from devicebridge.wiring import Wiring

# What each input means at rest, and when it is active.
_READINGS = {
    "contact": ("The door is closed.", "The door is open, or its contact's wire is broken."),
    "exit": ("The exit button is not pressed.", "The exit button is pressed."),
    "fire": ("There is no fire alarm.", "The fire input is in alarm, or its wire is broken."),
}


def run_checks(source: str, wiring: Wiring, config: Path) -> bool:
    has_pins = _passes("Pins", partial(_pins, source, wiring))
    # Where the pins fail the camera is still tried, with mock pins.
    has_camera = _passes("Camera", partial(_camera, source, wiring))
    has_leds = has_pins and has_camera and _passes("LEDs", partial(_leds, source, wiring))
    extras = [
        _passes(name.capitalize(), partial(_keyboard, name, path))
        for name, path in (("card reader", wiring.card_reader), ("keypad", wiring.keypad))
        if path
    ]
    if wiring.osdp:
        extras.append(_passes("Controller", partial(check_controller, wiring.osdp, config)))
    return _passes("Server", partial(_server, config)) and has_leds and all(extras)


def _passes(part: str, check: Callable[[], str]) -> bool:
    try:
        print(f"ok      {part}: {check()}")
    except BridgeError as error:
        print(f"FAILED  {part}: {error}")
        return False
    return True


def _pins(source: str, wiring: Wiring) -> str:
    with open_pins(source, wiring) as pins:
        if not has_real_pins(source, wiring):
            return "this camera uses none."
        inputs = pins.door.inputs
        readings = (_READINGS[name][name in inputs.active] for name in inputs.wired)
        return " ".join(("open, and all off.", *readings))


def _camera(source: str, wiring: Wiring) -> str:
    with (
        open_pins("mock", wiring) as pins,
        closing(open_camera(source, pins.lights, wiring)) as camera,
    ):
        height, width = camera.frame(since=time.monotonic()).shape
    return f"gives frames of {width}x{height}."


def _leds(source: str, wiring: Wiring) -> str:
    if has_own_lamp(source, wiring):
        return "the camera has its own lamp, so the light check is off. It cannot work unattended."
    with open_rig(source, wiring) as (camera, pins):
        for bank, pin in wiring.banks.items():
            pins.lights.select(bank)
            try:
                is_lit = skin_level(capture(camera, pins.lights).picture) >= NOTHING
            except IgnoredLedsError:
                is_lit = False
            if not is_lit:
                raise BridgeError(
                    f"the camera sees no light from the {bank} nm bank. Hold a wrist in view, away "
                    f"from sunlight, and check the driver's power and its wire to pin {pin}."
                )
    return f"the camera sees {', '.join(map(str, wiring.banks))} nm."


def _keyboard(name: str, path: str) -> str:
    try:
        keyboards.open_device(path).close()
    except OSError as error:
        raise BridgeError(keyboards.describe_fault(name, path, error)) from error
    return f"{path} opens."


def _server(path: Path) -> str:
    config = Config.load(path)
    with link.dial(config.server, protocol.STATION_PATH, config.credential, config.certificate):
        return f"{config.server} knows this station as {config.station}."
