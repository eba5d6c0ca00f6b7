import re
from pathlib import Path

from devicebridge.cameras.base import Camera
from devicebridge.cameras.folder import FolderCamera
from devicebridge.cameras.pi import PiCamera
from devicebridge.cameras.simulator import SimulatedCamera
from devicebridge.cameras.supervised import SupervisedCamera
from devicebridge.cameras.usb import UsbCamera
from devicebridge.errors import CameraError
from devicebridge.lights import Lights
from devicebridge.wiring import Wiring


def is_physical(source: str) -> bool:
    return bool(re.fullmatch("pi|usb:[0-9]{1,3}", source))


def open_camera(source: str, lights: Lights, wiring: Wiring) -> Camera:
    kind, _, place = source.partition(":")
    if is_physical(source):
        return SupervisedCamera(lambda: UsbCamera(int(place)) if place else PiCamera(wiring))
    if kind == "folder" and place:
        return FolderCamera(Path(place).expanduser(), lights)
    if kind == "simulator" and place:
        return SimulatedCamera(Path(place).expanduser(), lights)
    raise CameraError(f"There is no camera '{source}'. Use pi, usb:N, folder:DIR or simulator:DIR.")
