"""What the two networks see. Training and inference both build their inputs here."""

from dataclasses import dataclass

import cv2
import numpy as np

from ml.arrays import Array, erode, masked_blur, median, sigmoid
from ml.engine.limb import Limb
from ml.engine.runtime import Network


def log_canvas(limb: Limb) -> Array:
    """In log intensity a vein has the same depth under strong and weak light."""
    return np.log(limb.canvas + np.float32(4))


def unet_input(limb: Limb) -> Array:
    """Two channels, zero off the limb: relative brightness, and detail of unit contrast."""
    log_image = log_canvas(limb)
    detail = log_image - masked_blur(log_image, limb.mask, 4)
    inner = erode(limb.mask, 4) > 0
    inner = inner if inner.any() else np.ones_like(inner)
    contrast = median(np.abs(detail[inner])) + np.float32(0.002)
    brightness = limb.canvas / (median(limb.canvas[inner]) + np.float32(1))
    channels = [np.minimum(brightness, 2), np.arcsinh(detail / (2 * contrast))]
    return np.stack([channel * limb.mask for channel in channels], axis=-1)


@dataclass(frozen=True)
class Segmentation:
    """The U-Net's reading of a limb. `veins` and `skin` are maps on its canvas, from 0 to 1."""

    detail: Array
    veins: Array
    skin: Array
    blurred: float


def segment(limb: Limb, unet: Network) -> Segmentation:
    seen = unet_input(limb)
    chances = sigmoid(unet(seen)["logits"]) * limb.mask[..., None]
    veins, skin, blurred = cv2.split(chances)
    skin = np.clip(2.5 * skin - 0.75, 0, 1)
    return Segmentation(seen[..., 1], veins * skin, skin, blurred.sum() / (limb.mask.sum() + 1))


def siamese_input(segmentation: Segmentation) -> Array:
    """Three channels, zero off the skin: detail, the vein map and the skin mask."""
    skin = segmentation.skin
    return cv2.merge([segmentation.detail * skin, segmentation.veins, skin])
