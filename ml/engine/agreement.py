"""How well two aligned maps agree, allowing for how easily strangers agree on so little."""

import math

import cv2
import numpy as np

from ml.arrays import Array, blur
from ml.engine.surface import Surface

# Strangers' correlation falls with about this power of the number of independent details.
_POWER = 0.33
# Below this many details few strangers were ever seen, so the merit falls faster.
_FEW_DETAILS = 60


class Overlap:
    def __init__(self, first: Surface, second: Surface) -> None:
        self._first = first.descriptors * second.mask[..., None]
        self._second = second.descriptors * first.mask[..., None]
        self._cells = float(np.vdot(first.mask, second.mask))
        norm = np.vdot(self._first, self._first) * np.vdot(self._second, self._second)
        self.correlation = float(np.vdot(self._first, self._second) / (np.sqrt(norm) + 1e-6))

    @property
    def rough_merit(self) -> float:
        """Cheap, and enough to choose between poses."""
        return self.correlation * math.pow(self._cells, _POWER)

    @property
    def merit(self) -> float:
        details = self.independent_details
        weight = math.pow(details, _POWER) * math.pow(min(1, details / _FEW_DETAILS), 0.3)
        return math.atanh(max(-0.98, min(0.98, self.correlation))) * weight

    @property
    def independent_details(self) -> float:
        """Bartlett's effective sample size, from the two power spectra.

        Little skin, a blurred picture and parallel lines each make it small.
        """
        first, second = _power(self._first), _power(self._second)
        shared = np.vdot(first, second) * first.size + 1e-6
        return float(self._cells * first.sum() * second.sum() / shared)


def _power(descriptors: Array) -> Array:
    """Each complex channel's power spectrum, centred and smoothed."""
    planes = np.moveaxis(descriptors.view(np.complex64), -1, 0).copy()
    spectra = [cv2.dft(plane[..., None].view(np.float32)).view(np.complex64) for plane in planes]
    power = np.abs(np.concatenate(spectra, axis=-1)) ** 2
    return blur(np.fft.fftshift(power, axes=(0, 1)), 1.5)
