"""From a thinned image to its minutiae, their minimum-cost tree, and its identification string."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from ml.arrays import Array

_BITS = 2 ** np.arange(9, dtype=np.float32).reshape(3, 3)
# With their turns and mirror images, these make the paper's 24 branches and 8 ends.
_BRANCHES = ("001 110 001", "100 011 010", "000 111 010", "101 010 100", "010 111 100")
_ENDS = ("100 010 000", "010 010 000")


def _codes(patterns: tuple[str, ...]) -> list[int]:
    grids = [np.array([list(map(int, row)) for row in pattern.split()]) for pattern in patterns]
    forms = [np.rot90(side, turn) for grid in grids for side in (grid, grid.T) for turn in range(4)]
    return sorted({int((form * _BITS).sum()) for form in forms})


BRANCH_CODES, END_CODES = _codes(_BRANCHES), _codes(_ENDS)


@dataclass(frozen=True, eq=False)
class IdentificationString:
    """The length of the edge that leads to each vertex after the root, in pre-order."""

    lengths: Array

    def to_bytes(self) -> bytes:
        """Vertex 1, then each edge and the vertex it leads to, as big-endian 16-bit numbers.

        For n vertices that is 4n - 2 bytes.
        """
        numbers = np.empty(2 * len(self.lengths) + 1, ">u2")
        numbers[::2], numbers[1::2] = np.arange(len(self.lengths) + 1) + 1, self.lengths
        return numbers.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "IdentificationString":
        return cls(np.frombuffer(data, ">u2")[1::2].astype(int))


def find_minutiae(skeleton: Array) -> Array:
    """The row and column of each."""
    codes = cv2.filter2D(skeleton.astype(np.float32), -1, _BITS, borderType=cv2.BORDER_CONSTANT)
    return np.argwhere(np.isin(codes, BRANCH_CODES + END_CODES))


def spanning_edges(points: Array) -> list[tuple[Array, Array]]:
    """The tree's edges in pre-order, each as its parent's point and its child's.

    The root is the minutia nearest the middle of them all, and shorter edges come first.
    """
    points = points[_order_whatever_the_turn(points)]
    squares = cdist(points, points, "sqeuclidean")
    tree = minimum_spanning_tree(squares).toarray()
    tree += tree.T
    # In whole numbers, so that rounding cannot break a tie one way here and another way turned.
    root = int(((len(points) * points - points.sum(axis=0)) ** 2).sum(axis=1).argmin())
    edges, waiting = [], [(root, root)]
    while waiting:
        parent, vertex = waiting.pop()
        edges.append((points[parent], points[vertex]))
        children = [child for child in np.flatnonzero(tree[vertex]).tolist() if child != parent]
        children.sort(key=lambda child: (tree[vertex, child], child), reverse=True)
        waiting += [(vertex, child) for child in children]
    return edges[1:]


def identification_string(points: Array) -> IdentificationString:
    lengths = [np.hypot(*(child - parent)) for parent, child in spanning_edges(points)]
    return IdentificationString(np.rint(lengths).astype(int))


def _order_whatever_the_turn(points: Array) -> Array:
    """Ties are broken by this order: that of the quarter turn whose sorted points come first."""
    candidates = []
    for _ in range(4):
        points = points[:, ::-1] * (1, -1)
        order = np.lexsort(points.T)
        candidates.append(((points[order] - points.min(axis=0)).tolist(), order.tolist()))
    return np.array(min(candidates)[1])
