"""Thermal faces: cutting one out, and what the engine's alignment makes of it."""

import cv2
import numpy as np

from ml.arrays import Array, erode, fit_within, masked_blur, similarity
from ml.engine import quality
from ml.engine.align import Alignment
from ml.engine.engine import Engine, Survey
from ml.engine.filters import filtered_descriptors, filtered_veins
from ml.engine.inputs import Segmentation, log_canvas
from ml.engine.limb import CANVAS, Limb
from ml.engine.model import Model
from ml.engine.silhouette import largest_piece
from ml.errors import Flaw, PoorFrameError


def find_face(frame: Array) -> Limb:
    """The warmest large thing, centred on 120x120 pixels and scaled by its area."""
    quality.check_frame(frame)
    small = fit_within(frame, 2 * CANVAS)
    try:
        mask = largest_piece(cv2.threshold(small, 0, 1, cv2.THRESH_OTSU)[1])
    except PoorFrameError:
        raise PoorFrameError(Flaw.NO_FACE) from None
    rows, columns = np.nonzero(mask)
    middle, scale = (CANVAS - 1) / 2, 0.72 * CANVAS / np.sqrt(len(rows))
    matrix = similarity((columns.mean(), rows.mean()), (middle, middle), 0, scale)
    filled = masked_blur(small.astype(np.float32), mask.astype(np.float32), 0.6)
    canvas, inside = (
        cv2.warpAffine(layer, matrix[:2], (CANVAS, CANVAS))
        for layer in (filled, mask.astype(np.float32))
    )
    return Limb(canvas, erode((inside > 0.99).astype(np.float32), 1), matrix, is_crop=False)


class ThermalEngine(Engine):
    """The engine's alignment and score, with filters in place of networks that know only hands.

    The calibration is for hands, so a score is no evidence here. The threshold is the point of
    equal errors on the training faces.
    """

    name = "carpus:thermal"
    threshold = 6.9
    # Faces come registered, so all of them agree in place.
    minds_dirt = False

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.fitting = "Only the threshold was fitted, on the training faces."

    def survey(self, frame: Array) -> Survey:
        face = find_face(frame)
        # Veins are warm, so they are bright. The engine looks for dark ones.
        detail = -log_canvas(face)
        veins = filtered_veins(detail, face.mask)
        return Survey(None, face, Segmentation(detail, veins, face.mask, blurred=0))

    def describe(self, limb: Limb, segmentation: Segmentation) -> Array:
        return filtered_descriptors(segmentation.detail, limb.mask)

    def merit(self, alignment: Alignment) -> float:
        return alignment.overlap.merit

    def search_threshold(self, hands: int) -> float:
        return self.threshold
