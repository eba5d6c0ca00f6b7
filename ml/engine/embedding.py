"""The Siamese network's head, which turns a descriptor map into 128 numbers for the long list."""

import numpy as np

from ml.arrays import Array
from ml.engine.runtime import Network
from ml.engine.surface import Surface, steer

SIZE = 20
# In cells. The head forgives a small slide along the limb; these cover a large one.
_SLIDES = (0, -2, 2, -4, 4)


def embed(surface: Surface, head: Network) -> Array:
    return to_signed_bytes(head(surface.shrunk(SIZE).descriptors)["embedding"])


def embed_poses(surface: Surface, head: Network) -> Array:
    """Unit embeddings of the probe slid along the limb, each both ways up."""
    upright = surface.shrunk(SIZE).descriptors
    margin = max(_SLIDES)
    embeddings = np.stack(
        [
            head(np.pad(end, ((margin, margin), (0, 0), (0, 0)))[margin + slide :][:SIZE])[
                "embedding"
            ]
            for end in (upright, steer(np.ascontiguousarray(upright[::-1, ::-1]), np.pi))
            for slide in _SLIDES
        ]
    )
    return np.asarray(embeddings / (np.linalg.norm(embeddings, axis=1, keepdims=True) + 1e-9))


def to_signed_bytes(values: Array) -> Array:
    """Keeps the direction and drops the length."""
    return np.asarray(np.rint(values * (127 / (np.abs(values).max() + 1e-9))), np.int8)
