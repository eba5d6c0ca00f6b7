"""Untrained stand-ins for the two networks.

They label and register real frames for training, and show what each network adds.
"""

import cv2
import numpy as np

from ml.arrays import Array, blur, erode, masked_blur
from ml.engine.align import Pattern
from ml.engine.inputs import log_canvas
from ml.engine.limb import Limb


def hessian(image: Array, mask: Array, sigma: float) -> tuple[Array, Array]:
    """The trace, and the rest as a complex number that turns twice as fast as the image."""
    smooth = masked_blur(image, mask, sigma)
    xx, yy, xy = (
        cv2.Sobel(smooth, cv2.CV_32F, *order, scale=sigma**2 / 4)
        for order in ((2, 0), (0, 2), (1, 1))
    )
    return xx + yy, (xx - yy + 2j * xy).astype(np.complex64)


def filtered_veins(log_image: Array, mask: Array, zoom: float = 1) -> Array:
    """A soft vein map, from 0 to 1: valleys of the image that are deep for this frame."""
    valley = np.zeros_like(log_image)
    for sigma in (1.2, 1.8):
        trace, shear = hessian(log_image, mask, sigma * zoom)
        valley += np.maximum(0, 0.65 * trace + 0.35 * np.abs(shear))
    inner = erode(mask, round(2 * zoom))
    if not inner.any():
        return inner
    strong = max(float(np.percentile(valley[inner > 0], 94)), 0.008)
    return np.asarray(np.clip((valley / strong - 0.18) / 0.36, 0, 1) * inner, np.float32)


def filtered_descriptors(image: Array, mask: Array) -> Array:
    """Hessians at two scales with local contrast removed, laid out as the Siamese network's."""
    fine_trace, fine_shear = hessian(image, mask, 1.3)
    wide_trace, wide_shear = hessian(image, mask, 2.2)
    planes = [fine_trace + 1j * wide_trace, np.zeros_like(fine_shear), fine_shear, wide_shear]
    inner = erode(mask, 3)[..., None]
    descriptors = np.stack(planes, axis=-1).astype(np.complex64).view(np.float32) * inner
    descriptors -= blur(descriptors, 7) / (blur(inner, 7)[..., None] + 1e-4) * inner
    energy = masked_blur((descriptors**2).mean(axis=-1), inner[..., 0], 7)
    descriptors /= np.sqrt(energy + 0.3 * energy.mean() + 1e-12)[..., None]
    return np.asarray((descriptors[::2, ::2] + descriptors[1::2, 1::2]) / 2)


def filtered_pattern(limb: Limb) -> Pattern:
    mask = erode(limb.mask, 3)[::2, ::2].copy()
    return Pattern(filtered_descriptors(log_canvas(limb), limb.mask) * mask[..., None], mask)
