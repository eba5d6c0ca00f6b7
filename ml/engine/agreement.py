"""How well two aligned maps agree, allowing for how easily strangers agree on so little."""

import math
from functools import cached_property

import cv2
import numpy as np

from ml.arrays import Array, blur
from ml.engine.surface import CHANNELS, Surface

# Strangers' correlation falls with about this power of the number of independent details.
_POWER = 0.33
# Below this many details few strangers were ever seen, so the merit falls faster.
_FEW_DETAILS = 60


class Overlap:
    """`first` and `second` are the two maps' descriptors, where both show skin."""

    def __init__(self, first: Surface, second: Surface) -> None:
        self.first = first.descriptors * _per_channel(second.mask)
        self.second = second.descriptors * _per_channel(first.mask)
        self.mask = first.mask * second.mask
        self.cells = float(self.mask.sum())
        norm = np.vdot(self.first, self.first) * np.vdot(self.second, self.second)
        self.correlation = float(np.vdot(self.first, self.second) / (np.sqrt(norm) + 1e-6))

    @property
    def rough_merit(self) -> float:
        """Cheap, and enough to choose between poses."""
        return self.correlation * math.pow(self.cells, _POWER)

    @property
    def merit(self) -> float:
        return math.atanh(max(-0.98, min(0.98, self.correlation))) * self.weight

    @property
    def weight(self) -> float:
        details = self.independent_details
        return math.pow(details, _POWER) * math.pow(min(1, details / _FEW_DETAILS), 0.3)

    @cached_property
    def independent_details(self) -> float:
        """Bartlett's effective sample size, from the two power spectra.

        Little skin, a blurred picture and parallel lines each make it small.
        """
        first, second = _power(self.first), _power(self.second)
        shared = np.vdot(first, second) * first.size + 1e-6
        return float(self.cells * first.sum() * second.sum() / shared)


def _per_channel(mask: Array) -> Array:
    """Numpy is slow to broadcast along so short an axis."""
    return cv2.merge([mask] * CHANNELS)


def _power(descriptors: Array) -> Array:
    """Each complex channel's power spectrum, centred and smoothed."""
    planes = np.moveaxis(descriptors.view(np.complex64), -1, 0).copy()
    spectra = [cv2.dft(plane[..., None].view(np.float32)).view(np.complex64) for plane in planes]
    power = np.abs(np.concatenate(spectra, axis=-1)) ** 2
    return blur(np.fft.fftshift(power, axes=(0, 1)), 1.5)
