"""The Siamese network's head, which turns a descriptor map into 128 numbers for the long list."""

import numpy as np

from ml.arrays import Array, resize, to_signed_bytes
from ml.engine.align import Pattern
from ml.engine.poses import PosedGrids, poses
from ml.engine.runtime import Network

SIZE = 20
# The head forgives small moves. Rolls, and slides of these many cells, cover the large ones.
_ROLLS = (0, -11, 11, -22, 22)
_SLIDES = (-2, 2, -4, 4)
_GRIDS = PosedGrids(SIZE, poses(((0,), (1,), _ROLLS)))


def embed(descriptors: Array, head: Network) -> Array:
    return to_signed_bytes(head(resize(descriptors, SIZE, SIZE))["embedding"])


def embed_poses(probe: Pattern, head: Network) -> Array:
    """Unit embeddings of the probe rolled and slid along the limb, each both ways up."""
    maps = list(np.moveaxis(_GRIDS.sample(probe.shrunk(SIZE), probe.cylinder), 2, 0).copy())
    margin = max(_SLIDES)
    for unrolled in maps[:2]:
        padded = np.pad(unrolled, ((margin, margin), (0, 0), (0, 0)))
        maps += [padded[margin + slide :][:SIZE] for slide in _SLIDES]
    embeddings = np.stack([head(each)["embedding"] for each in maps])
    return np.asarray(embeddings / (np.linalg.norm(embeddings, axis=1, keepdims=True) + 1e-9))
