from pathlib import Path

from devicebridge.cameras.base import Camera
from devicebridge.cameras.folder import FolderCamera
from devicebridge.cameras.simulator import SimulatedCamera
from devicebridge.errors import CameraError
from devicebridge.lights import Lights


def open_camera(source: str, lights: Lights) -> Camera:
    kind, _, folder = source.partition(":")
    if kind == "folder" and folder:
        return FolderCamera(Path(folder).expanduser(), lights)
    if kind == "simulator" and folder:
        return SimulatedCamera(Path(folder).expanduser(), lights)
    raise CameraError(f"This version has no camera '{source}'. Use folder:DIR or simulator:DIR.")
