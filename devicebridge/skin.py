"""Measure how the veins' contrast changes with the wavelength.

Blood absorbs differently under each bank of LEDs, and toner does not. The measure is a ratio of
contrasts, so neither the skin's tone nor the LEDs' strength moves it. The server judges it.
"""

import cv2
import numpy as np

from devicebridge.cameras.base import Camera, Frame
from devicebridge.capture import Shot
from devicebridge.exposure import (
    USABLE,
    correct_exposure,
    linear,
    right_exposure,
    skin_level,
    skin_of,
)
from devicebridge.lights import Lights

_EXPOSURE_STEPS = 5
# Daylight is subtracted, but more of it than this would leave too large an error.
_MOST_DAYLIGHT = 1 / 3
_BURNT_OUT = 250
# Lengths are in pixels of a frame that is shrunk to this width. A vein is two to five wide.
_WIDTH = 160
_FINEST, _COARSEST = 1.0, 3.0
_MARGIN = 6
_FARTHEST_DRIFT = 16
_TILE = 14
# A tile counts if it shows this much contrast, in log light, and the same pattern under both banks.
_LEAST_CONTRAST, _LEAST_LIKENESS = 0.005, 0.95
_FEWEST_TILES = 5


class SkinMeter:
    def __init__(self, camera: Camera, lights: Lights) -> None:
        self._camera, self._lights = camera, lights
        # Remembered, so that the next wrist needs no search for the exposure.
        self._exposure_ratios: dict[tuple[int, int], float] = {}

    def measure(self, shot: Shot, banks: tuple[int, ...]) -> dict[int, float]:
        """The contrast under each bank, over that in the shot that was just taken.

        A bank under which it cannot be measured is left out.
        """
        ratios = {}
        for bank in banks:
            if shot.dark is not None and bank != self._lights.bank and bank in self._lights.banks:
                frame, exposure_ratio = self._take_under(bank, shot)
                if ratio := contrast_ratio(shot.lit, frame, shot.dark, exposure_ratio):
                    ratios[bank] = ratio
        return ratios

    def _take_under(self, bank: int, shot: Shot) -> tuple[Frame, float]:
        """Returns a frame, and its exposure over the shot's."""
        camera, lights = self._camera, self._lights
        usual_bank, usual_exposure = lights.bank, camera.exposure
        right = right_exposure(camera, skin_level(shot.lit))
        guess = right * self._exposure_ratios.get((usual_bank, bank), 1)
        # A change takes several frames, so the usual exposure stays if it will do.
        if not 0.9 < guess / usual_exposure < 1.5:
            camera.exposure = float(np.clip(guess, *camera.exposure_range))
        try:
            lights.select(bank)
            for _ in range(_EXPOSURE_STEPS):
                lights.switch(True)
                frame = camera.frame(since=lights.steady_since)
                ratio = camera.exposure / usual_exposure
                level = skin_level(frame)
                self._exposure_ratios[usual_bank, bank] = right_exposure(camera, level) / right
                if not correct_exposure(camera, level, USABLE):
                    break
        finally:
            lights.select(usual_bank)
            camera.exposure = usual_exposure
        return frame, ratio


def contrast_ratio(first: Frame, second: Frame, dark: Frame, exposure_ratio: float) -> float | None:
    """The contrast of the detail in `second` over that in `first`: the median of many tiles.

    `dark` shows the daylight at the first frame's exposure, and the second frame's exposure is
    `exposure_ratio` times that. None if too little of the same detail is in both.
    """
    skin = _inner_skin(first)
    if not skin.any():
        return None
    lights = []
    for frame, daylight in ((first, linear(dark)), (second, linear(dark) * exposure_ratio)):
        light = linear(frame)
        if _shrunk(daylight)[skin].sum() > _MOST_DAYLIGHT * _shrunk(light)[skin].sum():
            return None
        lights.append(light - daylight)
    detail = _detail(lights[0])
    movement = _movement(_on_limb(detail, first), _on_limb(_detail(lights[1]), second))
    if movement is None:
        return None
    movement[:, 2] *= first.shape[1] / _WIDTH

    def put_back(image: Frame) -> Frame:
        # At full size: interpolating the shrunk frame would blur it, and lower its contrast.
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, movement, first.shape[::-1], flags=flags)

    skin &= _inner_skin(put_back(second))
    return _median_ratio(detail, _detail(put_back(lights[1])), skin)


def _shrunk(image: Frame) -> Frame:
    height = max(1, round(_WIDTH * image.shape[0] / image.shape[1]))
    return cv2.resize(image, (_WIDTH, height), interpolation=cv2.INTER_AREA)


def _limb(small: Frame) -> Frame:
    """The bright part, with its veins filled in."""
    return cv2.morphologyEx(skin_of(small).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((7, 7)))


def _inner_skin(frame: Frame) -> Frame:
    """Away from the outline and from burnt-out patches, whose contrast is not the veins'."""
    small = _shrunk(frame)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _MARGIN + 1,) * 2)
    usable = _limb(small) * (small <= _BURNT_OUT)
    return np.asarray(cv2.erode(usable, disc, borderValue=(0,)) > 0)


def _detail(light: Frame) -> Frame:
    """Finer than the limb's shading and coarser than hair. In logarithms, to lose brightness."""
    logarithm = np.log(np.maximum(_shrunk(light), np.float32(1e-4)))
    fine, coarse = (cv2.GaussianBlur(logarithm, (0, 0), size) for size in (_FINEST, _COARSEST))
    return np.asarray(fine - coarse)


def _on_limb(detail: Frame, frame: Frame) -> Frame:
    """The background stays put while the limb moves, and one hard edge must not outvote veins."""
    return np.asarray(np.clip(detail, -0.1, 0.1) * _limb(_shrunk(frame)))


def _movement(first: Frame, second: Frame) -> Frame | None:
    """The affine map from the first image to the second."""
    agreement = cv2.matchTemplate(np.pad(second, _FARTHEST_DRIFT), first, cv2.TM_CCORR)
    x, y = np.subtract(cv2.minMaxLoc(agreement)[3], _FARTHEST_DRIFT)
    guess = np.array([[1, 0, x], [0, 1, y]], np.float32)
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-5)
    try:
        return cv2.findTransformECC(first, second, guess, cv2.MOTION_AFFINE, stop)[1]
    except cv2.error:
        return None


def _median_ratio(first: Frame, second: Frame, skin: Frame) -> float | None:
    def tile_means(image: Frame) -> Frame:
        step = _TILE // 2
        return cv2.blur((image * skin).astype(np.float32), (_TILE, _TILE))[step::step, step::step]

    is_skin = tile_means(np.ones_like(first)) > 0.7
    powers, other_powers, products = (
        tile_means(a * b)[is_skin] for a, b in ((first, first), (second, second), (first, second))
    )
    has_detail = powers > _LEAST_CONTRAST**2
    # Noise, blur and movement change the contrast too, but they also change the pattern.
    counts = has_detail & (products > _LEAST_LIKENESS * np.sqrt(powers * other_powers))
    if counts.sum() < max(_FEWEST_TILES, has_detail.sum() / 2):
        return None
    return float(np.sqrt(np.median(other_powers[counts] / powers[counts])))
