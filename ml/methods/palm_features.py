"""The two feature vectors of the WLPP and LBPV-LPP palm method, before their projection."""

from dataclasses import dataclass

import cv2
import numpy as np
import pywt
from skimage.feature import local_binary_pattern

from ml.arrays import Array

SIZE = 128
# These two have the same filter, so the halves that they give are equal. The paper uses both.
WAVELETS = ("db2", "sym2")
LEVEL = 3
_SIGMA, _LENGTH = 5.0, 21
_NEIGHBOURS, _RADIUS = 8, 1
PATTERNS = _NEIGHBOURS + 2


@dataclass(frozen=True, eq=False)
class PalmFeatures:
    wavelets: Array
    patterns: Array

    def to_bytes(self) -> bytes:
        return np.concatenate([self.wavelets, self.patterns]).astype("<f4").tobytes()


def _matched_kernel(angle: float) -> Array:
    """A dark line with a Gaussian profile, made zero-sum."""
    reach = int(np.hypot(3 * _SIGMA, _LENGTH / 2))
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    across, along = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    inside = (np.abs(across) <= 3 * _SIGMA + 1e-9) & (np.abs(along) <= _LENGTH / 2)
    profile = -np.exp(-(across**2) / (2 * _SIGMA**2))
    return np.asarray(np.where(inside, profile - profile[inside].mean(), 0) / inside.sum(), "f4")


_KERNELS = [_matched_kernel(step * np.pi / 6) for step in range(6)]


def matched_filter(region: Array) -> Array:
    return np.asarray(np.max([cv2.filter2D(region, cv2.CV_32F, k) for k in _KERNELS], axis=0))


def features_of(image: Array) -> PalmFeatures:
    approximations = [pywt.wavedec2(image, wavelet, level=LEVEL)[0] for wavelet in WAVELETS]
    return PalmFeatures(
        np.concatenate([_z_normalised(each.ravel()) for each in approximations]),
        np.concatenate([_z_normalised(lbpv(each)) for each in (image, *approximations)]),
    )


def binary_patterns(image: Array, kind: str = "uniform") -> Array:
    # Whole numbers, so that rounding noise does not decide which neighbour is the brighter.
    levels = np.rint(64 * image.astype(np.float64)).astype(np.int32)
    codes = local_binary_pattern(levels, _NEIGHBOURS, _RADIUS, kind)
    return np.asarray(np.nan_to_num(codes[_RADIUS:-_RADIUS, _RADIUS:-_RADIUS]))


def lbpv(image: Array) -> Array:
    """The histogram of rotation-invariant uniform patterns, each weighted by its local variance."""
    codes, variance = binary_patterns(image).astype(int), binary_patterns(image, "var")
    return np.bincount(codes.ravel(), variance.ravel(), PATTERNS)


def _z_normalised(values: Array) -> Array:
    return np.asarray((values - values.mean()) / (values.std() + 1e-9))
