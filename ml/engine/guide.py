"""Follow a live preview: outline the wrist, find its veins, and say what to change."""

from dataclasses import dataclass

import cv2
import numpy as np

from ml.arrays import Array, blur, scaling, to_bytes
from ml.engine.engine import Engine
from ml.errors import Flaw

_VEIN_MAP_WIDTH = 320
# Two vein maps of a wrist that is held still correlate at least this well.
_STEADY = 0.9
_STEADY_FRAMES = 2


@dataclass(frozen=True)
class Guidance:
    """`outline` has x and y as shares of the frame. `veins` is an 8-bit map of the whole frame."""

    flaw: Flaw | None
    is_ready: bool = False
    outline: Array | None = None
    veins: Array | None = None

    @property
    def advice(self) -> str:
        if self.flaw:
            return self.flaw.advice
        return "Good. Ready to capture." if self.is_ready else "Hold still."


class Guide:
    """Give it a few frames a second from one camera."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._last_veins: Array | None = None
        self._steady_frames = 0

    def look(self, frame: Array) -> Guidance:
        survey = self._engine.survey(frame)
        last, self._last_veins = self._last_veins, None
        steady_frames, self._steady_frames = self._steady_frames, 0
        if survey.limb is None or survey.flaw == Flaw.NO_WRIST:
            return Guidance(survey.flaw)
        to_frame = np.linalg.inv(survey.limb.matrix)
        outline = _outline(survey.limb.mask, to_frame) / frame.shape[::-1]
        if survey.flaw or survey.segmentation is None:
            return Guidance(survey.flaw, outline=outline)

        shrink = _VEIN_MAP_WIDTH / frame.shape[1]
        size = (_VEIN_MAP_WIDTH, round(frame.shape[0] * shrink))
        veins = cv2.warpAffine(
            survey.segmentation.veins, (scaling(shrink, shrink) @ to_frame)[:2], size
        )
        # The veins, not the outline, because a forearm can slide along itself.
        self._last_veins = now = blur(veins, 1.5)
        if last is not None and last.shape == now.shape:
            likeness = np.vdot(now, last) / (np.linalg.norm(now) * np.linalg.norm(last) + 1e-6)
            self._steady_frames = steady_frames + 1 if likeness > _STEADY else 0
        return Guidance(None, self._steady_frames >= _STEADY_FRAMES, outline, to_bytes(veins))


def _outline(mask: Array, to_frame: Array) -> Array:
    # A band cuts the skin in two, and the wrist on both its sides counts.
    smooth = blur(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((31, 1), np.uint8)), 2)
    inside = (smooth >= smooth.max() / 2).astype(np.uint8)
    contours, _ = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    corners = cv2.approxPolyDP(max(contours, key=cv2.contourArea), 1.3, closed=True)
    return cv2.transform(corners.astype(np.float32), to_frame[:2])[:, 0]
