"""How well two aligned maps agree, allowing for how easily strangers agree on so little."""

import math

import cv2
import numpy as np

from ml.arrays import Array, blur
from ml.engine.surface import Surface

# Strangers' correlation falls with about this power of the number of independent details.
_POWER = 0.38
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
    size = len(descriptors)
    planes = descriptors.view(np.complex64)
    spectra = [cv2.dft(descriptors[..., 2 * k : 2 * k + 2].copy()) for k in range(planes.shape[-1])]
    power = cv2.merge([cv2.magnitude(*cv2.split(spectrum)) for spectrum in spectra]) ** 2
    return blur(np.roll(power, (size // 2, size // 2), (0, 1)), 1.5)
