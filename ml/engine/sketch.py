"""Sketches: descriptor maps so small that hundreds can be aligned roughly in a few milliseconds."""

import numpy as np

from ml.arrays import Array, to_signed_bytes
from ml.engine.align import Pattern
from ml.engine.coarse import CoarseSearch
from ml.engine.poses import PosedGrids, poses
from ml.engine.surface import CHANNELS, Surface

_POSES = poses(((-10, 0, 10), (0.9, 1, 1.11), (0,)), ((0,), (0.95, 1.05), (-18, 18)))
_SEARCH = CoarseSearch(size=15, step=1)
_GRIDS = PosedGrids(_SEARCH.size, _POSES)
SKETCH_SHAPE = (_SEARCH.size, _SEARCH.size, CHANNELS)
# Enough sketches at a time to keep the matrix products busy, and few enough to stay in the cache.
_CHUNK = 24


def sketch_of(surface: Surface) -> Array:
    return to_signed_bytes(surface.shrunk(_SEARCH.size).descriptors)


class Sketcher:
    """Compares one probe with sketches."""

    def __init__(self, probe: Pattern) -> None:
        self._poses = _SEARCH.probe_spectra(_GRIDS.sample(probe.shrunk(20), probe.cylinder))

    def agreement(self, sketches: Array) -> Array:
        """For each sketch, its correlation with the probe at the best pose and shift."""
        scores = [np.zeros(0, np.float32)]
        for start in range(0, len(sketches), _CHUNK):
            maps = sketches[start : start + _CHUNK].astype(np.float32)
            agreement = _SEARCH.agreement(self._poses, _SEARCH.reference_spectra(maps))
            norms = np.linalg.norm(maps.reshape(len(maps), -1), axis=1) + 1e-6
            scores.append(agreement.max(axis=0).max(axis=0) / norms)
        return np.concatenate(scores)
