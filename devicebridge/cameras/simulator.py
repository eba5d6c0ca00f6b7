"""A camera that shows whichever wrist or print the operator chooses, held a little unsteadily."""

import time
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from devicebridge.cameras.base import HEIGHT, WIDTH, Camera, Frame
from devicebridge.cameras.folder import FolderCamera, read_image
from devicebridge.cameras.reflectance import Vein
from devicebridge.errors import CameraError
from devicebridge.lights import Lights

NOBODY = "Nobody"
SCREEN = "A screen"
FLAT_PRINT = "A flat print"
WRAPPED_PRINT = "A print round an arm"
# The folders' images are taken to show wrists under this bank.
_IMAGES_BANK = 860


class SimulatedCamera(Camera):
    """Each folder in `folder` holds one wrist's frames. Screens and prints show the first."""

    is_replay = True

    def __init__(self, folder: Path, lights: Lights) -> None:
        self._wrists = {path.name: FolderCamera(path, lights) for path in sorted(folder.glob("*/"))}
        if not self._wrists:
            raise CameraError(f"{folder} needs a folder of images for each wrist.")
        self.subjects = (*self._wrists, SCREEN, FLAT_PRINT, WRAPPED_PRINT, NOBODY)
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
        self._shown.move_on()

    @property
    def _shown(self) -> FolderCamera:
        return self._wrists.get(self.held, self._wrists[self.subjects[0]])

    def _scene(self) -> Frame:
        if self.held == NOBODY:
            return np.full((HEIGHT, WIDTH), 5, np.uint8)
        if self.held == SCREEN:
            return self._shown.image
        if not self._lights.are_on:
            return np.zeros_like(self._shown.image)
        return under_bank(self._shown.path, self.held, self._lights.bank)


@lru_cache(maxsize=4)
def under_bank(path: Path, subject: str, bank: int) -> Frame:
    """How the wrist in this file, or a print of it, looks under one bank."""
    if bank == _IMAGES_BANK:
        return read_image(path)
    image = np.log1p(read_image(path), dtype=np.float32)
    pixel = image.shape[1] / WIDTH
    if subject not in (FLAT_PRINT, WRAPPED_PRINT):
        # Veins are the dark lines that are wider than hair and narrower than the limb.
        smooth = cv2.GaussianBlur(image, (0, 0), 1.5 * pixel)
        brush = np.ones((2 * round(12 * pixel) + 1,) * 2, np.uint8)
        veins = cv2.morphologyEx(smooth, cv2.MORPH_BLACKHAT, brush)
        image += veins * (1 - Vein().contrast(bank) / Vein().contrast(_IMAGES_BANK))
    if subject != FLAT_PRINT:
        # Each bank stands at its own place round the lens, so it shades a round arm its own way.
        outline = cv2.GaussianBlur(image, (0, 0), 15 * pixel)
        image += 4 * pixel * np.cos(bank) * np.gradient(outline, axis=1)
    return cv2.convertScaleAbs(np.expm1(image))
