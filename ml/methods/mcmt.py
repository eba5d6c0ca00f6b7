"""Thermal faces by "Face Veins Based MCMT Technique for Personal Identification", 2015.

As published, a score is the share of the longer string's edges that agree within 5 pixels. Aligned,
it is the share of minutiae and edges that agree in place. Both run from 0 to 1.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from skimage.morphology import remove_small_objects, thin

from ml.arrays import Array, erode, stretched, to_bytes
from ml.engine.limb import Limb
from ml.errors import Flaw, PoorFrameError
from ml.method import Features, Method
from ml.methods.minutiae_geometry import PlacedTree, agreement, placed_tree
from ml.methods.minutiae_tree import (
    IdentificationString,
    find_minutiae,
    identification_string,
    spanning_edges,
)
from ml.methods.thermal import find_face

_TOLERANCE = 5
_DIFFUSION_STEPS, _DIFFUSION_RATE, _EDGE_STRENGTH = 8, 0.15, 4.0
_TOP_HAT = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
_VEIN_SHARE = 0.25
_PICTURE_ZOOM = 4


class _OnSkeleton(Method[Features]):
    def stages(self, frame: Array) -> dict[str, Array]:
        face = find_face(frame)
        diffused = _diffused(face)
        top_hat = _top_hat(diffused, face)
        skeleton = _skeleton(top_hat, face)
        return {
            "After diffusion": stretched(np.maximum(diffused, diffused[face.mask > 0].min())),
            "Top-hat": stretched(top_hat),
            "Skeleton": to_bytes(skeleton),
            "Minutiae tree": _tree_picture(skeleton),
        }


class Mcmt(_OnSkeleton[IdentificationString]):
    name = "mcmt"
    threshold = 0.8
    fitting = "Nothing was fitted. The threshold is the paper's."

    def extract(self, frame: Array) -> IdentificationString:
        return identification_string(_minutiae(_skeleton_in(frame)))

    def compare(
        self, probe: IdentificationString, enrolment: Sequence[IdentificationString]
    ) -> float:
        return max(
            int((np.abs(probe.lengths[:, None] - sample.lengths) <= _TOLERANCE).trace())
            / max(len(probe.lengths), len(sample.lengths))
            for sample in enrolment
        )


class AlignedMcmt(_OnSkeleton[PlacedTree]):
    name = "mcmt:aligned"
    threshold = 0.14
    fitting = "Its tolerances and its threshold were chosen on the training faces."

    def extract(self, frame: Array) -> PlacedTree:
        skeleton = _skeleton_in(frame)
        return placed_tree(skeleton, _minutiae(skeleton))

    def compare(self, probe: PlacedTree, enrolment: Sequence[PlacedTree]) -> float:
        return max(agreement(probe, sample) for sample in enrolment)


def _skeleton_in(frame: Array) -> Array:
    face = find_face(frame)
    return _skeleton(_top_hat(_diffused(face), face), face)


def _diffused(face: Limb) -> Array:
    """Perona and Malik's diffusion, with nothing flowing across the face's outline."""
    image = face.canvas * face.mask
    for _ in range(_DIFFUSION_STEPS):
        change = np.zeros_like(image)
        for axis in (0, 1):
            step = (np.roll(image, -1, axis) - image) * face.mask * np.roll(face.mask, -1, axis)
            flow = step * np.exp(-((step / _EDGE_STRENGTH) ** 2))
            change += flow - np.roll(flow, 1, axis)
        image += _DIFFUSION_RATE * change
    return np.asarray(image)


def _top_hat(diffused: Array, face: Limb) -> Array:
    return np.asarray(cv2.morphologyEx(diffused, cv2.MORPH_TOPHAT, _TOP_HAT) * erode(face.mask, 3))


def _skeleton(top_hat: Array, face: Limb) -> Array:
    veins = top_hat > max(0.01, np.quantile(top_hat[face.mask > 0], 1 - _VEIN_SHARE))
    return np.asarray(thin(remove_small_objects(veins, connectivity=2, max_size=5)))


def _minutiae(skeleton: Array) -> Array:
    points = find_minutiae(skeleton)
    if len(points) < 2:
        raise PoorFrameError(Flaw.FEW_VEINS)
    return points


def _tree_picture(skeleton: Array) -> Array:
    grey: Array = np.kron(skeleton, np.full((_PICTURE_ZOOM, _PICTURE_ZOOM), 60, np.uint8))
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    for edge in spanning_edges(_minutiae(skeleton)):
        parent, child = ((point[::-1] * _PICTURE_ZOOM + 2).tolist() for point in edge)
        cv2.line(picture, parent, child, (40, 160, 255), 1, cv2.LINE_AA)
        cv2.circle(picture, child, 3, (240, 140, 20), cv2.FILLED, cv2.LINE_AA)
    return picture
