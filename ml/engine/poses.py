"""The poses in which a probe is tried: turned, scaled and rolled."""

from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from ml.arrays import Array
from ml.engine.cylinder import Cylinder
from ml.engine.limb import FLAT
from ml.engine.surface import CHANNELS, Surface, steer
from ml.engine.warp import Warp


def poses(*families: tuple[Sequence[float], Sequence[float], Sequence[float]]) -> Array:
    """Rows of an angle, a scale and a roll, from families of degrees, scales and degrees.

    A forearm has no obvious up, so each pose is also there end for end.
    """
    return np.array(
        [
            (np.radians(angle + turn), scale, np.radians(roll))
            for angles, scales, rolls in families
            for roll, turn, angle, scale in product(rolls, (0, 180), angles, scales)
        ]
    )


class PosedGrids:
    """Samples a map in many poses at once. Poses of one roll must be next to each other."""

    def __init__(self, size: int, poses: Array) -> None:
        self.poses, self._size = poses, size
        self._grids: dict[float, Array] = {}
        for roll in dict.fromkeys(poses[:, 2].tolist()):
            unrolled = poses[poses[:, 2] == roll] * (1, 1, 0)
            grids = [Warp.posed(pose, FLAT).on_grid(size) for pose in unrolled]
            self._grids[roll] = np.stack(grids, axis=2).reshape(size * size, -1, 2)

    def sample(self, surface: Surface, cylinder: Cylinder) -> Array:
        """Size x size x poses x channels."""
        points = cv2.hconcat([cylinder.rolled(grid, roll) for roll, grid in self._grids.items()])
        posed = surface.descriptors_at(points).reshape(self._size, self._size, -1, CHANNELS)
        return steer(posed, -self.poses[:, :1])
