"""The Siamese network's last step, which weighs each patch of two aligned maps.

It has learnt on which patterns strangers agree, and takes that from the plain merit.
"""

import cv2
import numpy as np

from ml.arrays import Array, resize
from ml.engine.align import Alignment
from ml.engine.runtime import Network
from ml.engine.surface import CHANNELS, GRID

PATCHES, PATCH_FEATURES, SIZE_FEATURES = 20, 22, 5
# In full, the correction flattens ordinary strangers and leaves the rare look-alike standing out.
# At this share their merits still thin out exponentially, as the calibration assumes.
_SHARE_OF_CORRECTION = 0.5
# A crop is magnified, so it holds few, large veins, on which strangers agree more often. This line
# lays the tail of their merits on that of narrow wrists, so that one calibration suits both.
_CROP_OFFSET, _CROP_SLOPE = 0.76, 0.55
# Four strangers in five stay under this rough merit, and no finer alignment lifts one to a score
# that matters. They get the merit that is usual for it, which halves the time of a search.
_HOPELESS, _MERIT_PER_ROUGH_MERIT = 1.9, 0.65
# Adds the real and the imaginary part of each complex channel.
_PAIR_SUMS = np.repeat(np.eye(CHANNELS // 2, dtype=np.float32), 2, axis=0) / 2


def merit_of(alignment: Alignment, comparator: Network) -> float:
    """The raw score: higher for more alike, and not yet calibrated."""
    if alignment.rough_merit < _HOPELESS:
        merit = _MERIT_PER_ROUGH_MERIT * alignment.rough_merit
    else:
        patches, sizes = comparator_input(alignment)
        correction = float(comparator(patches, sizes=sizes)["correction"][0])
        merit = alignment.overlap.merit + _SHARE_OF_CORRECTION * correction
    return _CROP_OFFSET + _CROP_SLOPE * merit if alignment.has_crop else merit


def comparator_input(alignment: Alignment) -> tuple[Array, Array]:
    """What each patch shows and how well it agrees, and how large the overlap and the warp are."""
    overlap, warp = alignment.overlap, alignment.warp
    first, second = overlap.first, overlap.second
    products = [
        (one * other).reshape(-1, CHANNELS) @ _PAIR_SUMS
        for one, other in ((first, second), (first, first), (second, second))
    ]
    layers = [*products, first + second, overlap.mask, warp.squeeze(GRID) * overlap.mask]
    pooled = [resize(layer.reshape(GRID, GRID, -1), PATCHES, PATCHES) for layer in layers]
    sizes = [
        np.log(overlap.cells / 1000 + 0.05),
        np.log(overlap.independent_details / 100 + 0.05),
        3 * abs(warp.roll),
        10 * np.linalg.norm(warp.coefficients[3:]),
        alignment.has_crop,
    ]
    return cv2.merge(pooled), np.array(sizes, np.float32)
