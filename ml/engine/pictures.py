"""Pictures that explain a decision. Each is 8-bit RGB on a limb's canvas."""

import cv2
import numpy as np

from ml.arrays import Array, resize, to_bytes
from ml.engine.inputs import Segmentation
from ml.engine.limb import CANVAS
from ml.engine.surface import unit_grid
from ml.engine.warp import Warp

_SIDE = 4 * CANVAS
_SKIN = np.array([0.12, 0.14, 0.17], np.float32)
# Blue and orange stay apart for colour-blind eyes, and add up to white.
_PROBE = np.array([0.0, 0.5, 0.95], np.float32)
_REFERENCE = np.array([0.9, 0.45, 0.0], np.float32)


def vein_picture(segmentation: Segmentation) -> Array:
    veins, skin = _enlarged(segmentation)
    return to_bytes(skin * _SKIN + veins * (_PROBE + 0.15))


def overlay_picture(probe: Segmentation, reference: Segmentation, warp: Warp) -> Array:
    """The probe's veins in blue, laid over the reference's in orange."""
    points = (warp(unit_grid(_SIDE)) + 1) * (_SIDE / 2) - 0.5
    probe_veins, probe_skin = (
        cv2.remap(layer, points, None, cv2.INTER_LINEAR).reshape(layer.shape)
        for layer in _enlarged(probe)
    )
    veins, skin = _enlarged(reference)
    return to_bytes((skin + probe_skin) / 2 * _SKIN + probe_veins * _PROBE + veins * _REFERENCE)


def _enlarged(segmentation: Segmentation) -> list[Array]:
    layers = (segmentation.veins, segmentation.skin)
    return [np.clip(resize(layer, _SIDE, _SIDE), 0, 1)[..., None] for layer in layers]
