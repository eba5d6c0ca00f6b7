"""Open a station's hardware, and leave all of it off however the program ends."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from gpiozero import Button, DigitalInputDevice, Factory
from gpiozero.pins.mock import MockFactory

from devicebridge.cameras import has_own_lamp, is_physical, open_camera
from devicebridge.cameras.base import Camera
from devicebridge.door import Door
from devicebridge.errors import BridgeError
from devicebridge.lights import Lights
from devicebridge.wiring import Wiring


@dataclass(frozen=True)
class Pins:
    lights: Lights
    door: Door
    button: Button | None
    proximity: DigitalInputDevice | None


@contextmanager
def open_pins(source: str, wiring: Wiring) -> Iterator[Pins]:
    """Only a camera that is lit by the station's LEDs gets real pins, and so can open a door."""
    if wiring.relay is not None and has_own_lamp(source, wiring):
        raise BridgeError(
            "A USB camera that has its own lamp, or is not on a Raspberry Pi, cannot work a door. "
            "Take `relay` out of the wiring file."
        )
    with ExitStack() as opened:
        try:
            factory = opened.enter_context(closing(_factory(source, wiring)))
            lights = opened.enter_context(closing(Lights(wiring.banks, factory)))
            door = opened.enter_context(closing(Door(wiring, factory)))
            button = proximity = None
            if wiring.button is not None:
                button = opened.enter_context(Button(wiring.button, pin_factory=factory))
            if wiring.proximity is not None:
                proximity = DigitalInputDevice(wiring.proximity, pin_factory=factory)
                opened.enter_context(proximity)
        # lgpio's errors share no base with gpiozero's.
        except Exception as error:
            raise BridgeError(
                f"The GPIO pins do not open ({error}). Run `sudo apt install python3-lgpio`, add "
                "this user to the group `gpio`, and stop any other bridge."
            ) from error
        yield Pins(lights, door, button, proximity)


@contextmanager
def open_rig(source: str, wiring: Wiring) -> Iterator[tuple[Camera, Pins]]:
    with open_pins(source, wiring) as pins, open_camera_on(pins, source, wiring) as camera:
        yield camera, pins


@contextmanager
def open_camera_on(pins: Pins, source: str, wiring: Wiring) -> Iterator[Camera]:
    with closing(open_camera(source, pins.lights, wiring)) as camera:
        try:
            yield camera
        finally:
            # Before the camera closes, which can take seconds.
            pins.lights.switch(False)
            pins.door.lock()


def has_real_pins(source: str, wiring: Wiring) -> bool:
    return is_physical(source) and not has_own_lamp(source, wiring)


def _factory(source: str, wiring: Wiring) -> Factory:
    if not has_real_pins(source, wiring):
        return MockFactory()
    # By name, because gpiozero's default would silently fall back to another back end.
    from devicebridge.header import HeaderFactory

    return HeaderFactory()
