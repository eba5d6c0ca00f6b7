"""A descriptor map that can be turned, and the copies of it that alignment works on.

Its eight channels are four complex numbers. When the image turns by an angle, each number turns
by that angle times its spin, so one pass of the network serves every pose.
"""

from functools import cached_property

import cv2
import numpy as np

from ml.arrays import Array, resize
from ml.engine.limb import CANVAS

GRID = CANVAS // 2
SPINS = np.array([0, 1, 2, 2])
CHANNELS = 2 * len(SPINS)
_ONES = np.ones(CHANNELS, np.float32)
_REAL_AND_IMAGINARY = np.kron(np.eye(len(SPINS)), [[1], [1j]]).astype(np.complex64)


def steer(descriptors: Array, angle: float | Array) -> Array:
    """The values that descriptors take when their image turns by `angle`."""
    phases = np.exp(1j * SPINS * angle).astype(np.complex64)
    if phases.ndim == 1:
        # As a matrix product, since numpy is slow to broadcast along so short an axis.
        turn = (_REAL_AND_IMAGINARY * phases).view(np.float32)
        return np.asarray(descriptors.reshape(-1, CHANNELS) @ turn).reshape(descriptors.shape)
    return np.asarray(descriptors.view(np.complex64) * phases).view(np.float32)


def unit_grid(size: int) -> Array:
    """The x and y of each cell's centre, on a canvas that runs from -1 to 1."""
    centres = ((np.arange(size) + 0.5) * 2 / size - 1).astype(np.float32)
    return np.dstack(np.meshgrid(centres, centres))


def dot_channels(first: Array, second: Array) -> Array:
    """The dot product in each cell. A matrix product sums so short an axis fastest."""
    products = first * second
    return np.asarray(products.reshape(-1, CHANNELS) @ _ONES).reshape(products.shape[:-1])


class Surface:
    def __init__(self, descriptors: Array, mask: Array) -> None:
        self.size: int = mask.shape[0]
        self.mask = mask
        self.descriptors = descriptors

    def shrunk(self, size: int) -> "Surface":
        """`size` must divide this one's: OpenCV averages eight channels only in whole cells."""
        return Surface(resize(self.descriptors, size, size), resize(self.mask, size, size))

    def sample(self, points: Array) -> tuple[Array, Array]:
        """Descriptors and mask at an image of points on the unit canvas; zero beyond it."""
        cells = self._cells(points)
        return (
            cv2.remap(self.descriptors, cells, None, cv2.INTER_LINEAR),
            cv2.remap(self.mask, cells, None, cv2.INTER_LINEAR),
        )

    def descriptors_at(self, points: Array) -> Array:
        return cv2.remap(self.descriptors, self._cells(points), None, cv2.INTER_LINEAR)

    def _cells(self, points: Array) -> Array:
        return np.asarray((points + np.float32(1 - 1 / self.size)) * np.float32(self.size / 2))

    @cached_property
    def half_size(self) -> "Surface":
        return self.shrunk(self.size // 2)

    @cached_property
    def gradients(self) -> Array:
        """Along x and y of the unit canvas: 2 x cells x channels."""
        along = [
            cv2.Sobel(self.descriptors, cv2.CV_32F, *order, ksize=1, scale=self.size / 4)
            for order in ((1, 0), (0, 1))
        ]
        return np.stack(along).reshape(2, -1, CHANNELS)

    @cached_property
    def gradient_products(self) -> Array:
        """The structure tensor of each cell: 4 x cells."""
        return dot_channels(self.gradients[:, None], self.gradients).reshape(4, -1)
