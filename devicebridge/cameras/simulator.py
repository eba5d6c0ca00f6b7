"""A camera that shows whichever wrist the operator chooses, held a little unsteadily."""

import time
from pathlib import Path

import cv2
import numpy as np

from devicebridge.cameras.base import HEIGHT, WIDTH, Camera, Frame
from devicebridge.cameras.folder import FolderCamera
from devicebridge.errors import CameraError
from devicebridge.lights import Lights

NOBODY = "Nobody"
SCREEN = "A screen"
_SHARPEST_BANK = 860


class SimulatedCamera(Camera):
    """Each folder inside `folder` holds the frames of one wrist."""

    is_replay = True

    def __init__(self, folder: Path, lights: Lights) -> None:
        self._wrists = {path.name: FolderCamera(path, lights) for path in sorted(folder.glob("*/"))}
        if not self._wrists:
            raise CameraError(f"{folder} needs a folder of images for each wrist.")
        self.subjects = (*self._wrists, SCREEN, NOBODY)
        self.held = self.subjects[0]
        self._lights = lights
        self._rng = np.random.default_rng()

    def frame(self, *, since: float = 0) -> Frame:
        scene = self._scene()
        height, width = scene.shape
        sway = np.sin(time.monotonic() * np.array([0.9, 0.7, 1.3]))
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), 1.2 * sway[0], 1.04)
        matrix[:, 2] += 4 * sway[1:]
        frame = cv2.warpAffine(scene, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
        grain = np.frombuffer(self._rng.bytes(frame.size), np.uint8).reshape(frame.shape) >> 6
        return cv2.add(frame, grain)

    def move_on(self) -> None:
        if self.held in self._wrists:
            self._wrists[self.held].move_on()

    def _scene(self) -> Frame:
        if self.held == NOBODY:
            return np.full((HEIGHT, WIDTH), 5, np.uint8)
        if self.held == SCREEN:
            return self._wrists[self.subjects[0]].image
        scene = self._wrists[self.held].frame()
        # Invented, so that the banks can be told apart: veins fade away from one wavelength.
        fade = min(0.6, abs(self._lights.bank - _SHARPEST_BANK) / 200)
        return (
            cv2.addWeighted(scene, 1 - fade, cv2.blur(scene, (25, 25)), fade, 0) if fade else scene
        )
