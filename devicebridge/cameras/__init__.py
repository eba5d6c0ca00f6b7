import re
from pathlib import Path

from gpiozero import PinUnknownPi
from gpiozero.pins import local

from devicebridge.cameras.base import Camera
from devicebridge.cameras.folder import FolderCamera
from devicebridge.cameras.pi import PiCamera
from devicebridge.cameras.simulator import NOBODY, SimulatedCamera
from devicebridge.cameras.supervised import SupervisedCamera
from devicebridge.cameras.usb import UsbCamera
from devicebridge.errors import CameraError
from devicebridge.lights import Lights
from devicebridge.wiring import Wiring


def is_physical(source: str) -> bool:
    return bool(re.fullmatch("pi|usb:[0-9]{1,3}", source))


def has_own_lamp(source: str, wiring: Wiring) -> bool:
    """Only a Raspberry Pi has pins to switch LEDs with."""
    return source.startswith("usb:") and (wiring.own_lamp or not _is_raspberry_pi())


def _is_raspberry_pi() -> bool:
    try:
        local.get_pi_revision()
    except (PinUnknownPi, FileNotFoundError):
        return False
    return True


def open_camera(source: str, lights: Lights, wiring: Wiring) -> Camera:
    kind, _, place = source.partition(":")
    if is_physical(source):
        own_lamp = has_own_lamp(source, wiring)
        return SupervisedCamera(
            lambda: UsbCamera(int(place), own_lamp) if place else PiCamera(wiring), own_lamp
        )
    if kind == "folder" and place:
        return FolderCamera(Path(place).expanduser(), lights)
    if kind == "simulator" and place:
        camera = SimulatedCamera(Path(place).expanduser(), lights)
        if wiring.door_contact is not None:
            # A door would try the first wrist at once.
            camera.hold(NOBODY)
        return camera
    raise CameraError(f"There is no camera '{source}'. Use pi, usb:N, folder:DIR or simulator:DIR.")
