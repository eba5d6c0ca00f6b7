"""A camera that shows whichever wrist the operator chooses, held a little unsteadily."""

import time
from pathlib import Path

import cv2
import numpy as np

from devicebridge.cameras.base import Camera, Frame
from devicebridge.cameras.folder import FolderCamera
from devicebridge.errors import CameraError
from devicebridge.lights import Lights

NOBODY = "Nobody"


class SimulatedCamera(Camera):
    """Each folder inside `folder` holds the frames of one wrist."""

    def __init__(self, folder: Path, lights: Lights) -> None:
        self._wrists = {path.name: FolderCamera(path, lights) for path in sorted(folder.glob("*/"))}
        if not self._wrists:
            raise CameraError(f"{folder} needs a folder of images for each wrist.")
        self.subjects = (*self._wrists, NOBODY)
        self.held = self.subjects[0]
        self._rng = np.random.default_rng()

    def preview(self) -> Frame:
        wrist = self._wrists.get(self.held)
        return self._film(wrist.preview() if wrist else None)

    def capture(self) -> Frame:
        wrist = self._wrists.get(self.held)
        return self._film(wrist.capture() if wrist else None)

    def _film(self, scene: Frame | None) -> Frame:
        if scene is None:
            scene = np.full((480, 640), 6, np.uint8)
        height, width = scene.shape
        sway = np.sin(time.monotonic() * np.array([0.9, 0.7, 1.3]))
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), 1.2 * sway[0], 1.04)
        matrix[:, 2] += 4 * sway[1:]
        frame = cv2.warpAffine(scene, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
        return cv2.add(frame, self._rng.integers(0, 3, frame.shape, np.uint8))
