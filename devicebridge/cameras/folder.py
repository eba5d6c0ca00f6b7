"""A camera that holds up the images of a folder, one at a time, in the order of their names."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from devicebridge.cameras.base import Camera, Frame
from devicebridge.errors import CameraError
from devicebridge.lights import Lights

_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".webp"}


class FolderCamera(Camera):
    is_replay = True

    def __init__(self, folder: Path, lights: Lights) -> None:
        self._lights = lights
        self._paths = sorted(
            path
            for path in folder.rglob("*")
            if path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")
        )
        if not self._paths:
            raise CameraError(f"There are no images in {folder}. Name a folder that has some.")
        self._captures = 0

    @property
    def path(self) -> Path:
        return self._paths[self._captures % len(self._paths)]

    @property
    def image(self) -> Frame:
        return read_image(self.path)

    def frame(self, *, since: float = 0) -> Frame:
        return self.image if self._lights.are_on else np.zeros_like(self.image)

    def move_on(self) -> None:
        self._captures += 1


@lru_cache(maxsize=1)
def read_image(path: Path) -> Frame:
    try:
        frame = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH)
    except (OSError, cv2.error):
        frame = None
    if frame is None:
        raise CameraError(f"{path.name} cannot be read as an image.")
    # Like a sensor's own output stage, keep the top eight of the bits in use.
    spare_bits = max(0, (int(frame.max()).bit_length() + 1) // 2 * 2 - 8)
    return np.asarray(frame // 2**spare_bits, np.uint8)
