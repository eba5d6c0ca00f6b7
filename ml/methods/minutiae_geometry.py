"""A minutiae tree that keeps its geometry, and how well two of them agree once aligned.

A point is a complex number, x + iy, so that a turn is a product.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ml.arrays import Array, blur
from ml.methods.minutiae_tree import spanning_edges

MOST_MINUTIAE = 250
_MIDDLE = 59.5 + 59.5j
_DIRECTIONS = 128
_STROKE_RADIUS = 4
_TURNS = np.exp(1j * np.radians(np.arange(-12, 13, 4)))
_REACH = 12
# How far, in pixels, a minutia strays between two captures.
_SPREAD = 1.5
# How firmly the fit is held to a plain turn, in units of minutiae x pixels squared.
_STIFFNESS = np.diag([2000, 0, 2000])
# Noise turns an end into a branch, and back.
_OTHER_KIND = 0.3
_SHARE_OF_EDGES = 0.25


@dataclass(frozen=True, eq=False)
class PlacedTree:
    """Four bytes for each minutia, in pre-order: x, y, its direction and kind, and its parent.

    The third byte is twice the direction in 128ths of a turn, plus 1 for an end.
    """

    rows: Array

    def to_bytes(self) -> bytes:
        return self.rows.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "PlacedTree":
        return cls(np.frombuffer(data, np.uint8).reshape(-1, 4))

    @cached_property
    def points(self) -> Array:
        return np.asarray(self.rows[:, 0] + 1j * self.rows[:, 1] - _MIDDLE)

    @cached_property
    def directions(self) -> Array:
        return np.asarray(np.exp(2j * np.pi * (self.rows[:, 2] // 2) / _DIRECTIONS))

    @property
    def are_ends(self) -> Array:
        return np.asarray(self.rows[:, 2] % 2 == 1)

    @property
    def parents(self) -> Array:
        return self.rows[:, 3]


def placed_tree(skeleton: Array, minutiae: Array) -> PlacedTree:
    """Of more minutiae than a card takes, those nearest the middle are kept."""
    from_middle = np.abs(minutiae @ (1j, 1) - _MIDDLE)
    edges = spanning_edges(minutiae[np.argsort(from_middle, kind="stable")[:MOST_MINUTIAE]])
    points = np.array([edges[0][0], *(child for _, child in edges)])
    numbers = {tuple(point): number for number, point in enumerate(points)}
    parents = [0, *(numbers[tuple(parent)] for parent, _ in edges)]
    rows = np.column_stack([points[:, ::-1], _directions_and_kinds(skeleton, points), parents])
    return PlacedTree(rows.astype(np.uint8))


def _directions_and_kinds(skeleton: Array, points: Array) -> Array:
    """An end points along its vein. A branch has the axis along which its veins mostly run."""
    radius = _STROKE_RADIUS
    around = sliding_window_view(np.pad(skeleton, radius), (2 * radius + 1,) * 2)[tuple(points.T)]
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    distances = np.hypot(x, y)
    bearings = (x + 1j * y) / np.maximum(distances, 1) * (distances < radius + 0.3)
    are_ends = around[:, distances < 1.5].sum(axis=1) == 2
    along, axis = (np.angle((around * bearings**n).sum(axis=(1, 2))) / n for n in (1, 2))
    steps = np.rint(np.where(are_ends, along, axis) * _DIRECTIONS / (2 * np.pi)) % _DIRECTIONS
    return np.asarray(2 * steps + are_ends)


def agreement(probe: PlacedTree, reference: PlacedTree) -> float:
    """From 0 to 1: the share of minutiae, and of edges, that have a counterpart in their place."""
    turn, shift = _vote(probe, reference)
    likeness = _likeness(probe, reference, turn)
    moved = _fit(probe.points, reference.points, likeness, turn, shift)
    nearness = _nearness(moved, reference.points, _SPREAD)
    # An edge joins a minutia to its parent, and the other tree may run along it either way.
    own, theirs = probe.parents[1:], reference.parents[1:]
    same_way = nearness[1:, 1:] * nearness[own][:, theirs]
    other_way = nearness[1:, theirs] * nearness[own, 1:]
    edges = _share_matched(np.sqrt(np.maximum(same_way, other_way)))
    return (1 - _SHARE_OF_EDGES) * _share_matched(likeness * nearness) + _SHARE_OF_EDGES * edges


def _likeness(probe: PlacedTree, reference: PlacedTree, turn: complex) -> Array:
    """For each two minutiae, from 0 to 1, by their kinds and directions."""
    cosine = (turn * probe.directions[:, None] * reference.directions.conj()).real
    of_same_kind = np.where(reference.are_ends, np.maximum(cosine, 0), cosine) ** 2
    of_other_kind = _OTHER_KIND * np.maximum(2 * cosine**2 - 1, 0)
    return np.where(probe.are_ends[:, None] == reference.are_ends, of_same_kind, of_other_kind)


def _vote(probe: PlacedTree, reference: PlacedTree) -> tuple[complex, complex]:
    """The turn and the shift that the most pairs of like minutiae call for."""
    likeness, side = _likeness(probe, reference, 1), 2 * _REACH + 1
    tallies = []
    for turn in _TURNS:
        shifts = reference.points - turn * probe.points[:, None] + _REACH * (1 + 1j)
        columns, rows = np.rint(shifts.real), np.rint(shifts.imag)
        near = (columns >= 0) & (columns < side) & (rows >= 0) & (rows < side)
        votes = np.bincount((rows * side + columns)[near].astype(int), likeness[near], side**2)
        tallies.append(blur(votes.reshape(side, side).astype(np.float32), 1.3))
    best, row, column = np.unravel_index(np.argmax(tallies), (len(_TURNS), side, side))
    return complex(_TURNS[best]), complex(column - _REACH, row - _REACH)


def _fit(points: Array, targets: Array, likeness: Array, turn: complex, shift: complex) -> Array:
    """The points after an affine fit to their likely counterparts, since a head also nods."""
    terms = np.column_stack([points, np.ones_like(points), points.conj()])
    start = np.array([turn, shift, 0])
    moved: Array = terms @ start
    for spread in (2, _SPREAD, _SPREAD):
        weights = likeness * _nearness(moved, targets, spread)
        held = _STIFFNESS + 1e-6 * np.eye(3)
        normal = terms.conj().T @ (weights.sum(axis=1)[:, None] * terms) + held
        moved = terms @ np.linalg.solve(normal, terms.conj().T @ (weights @ targets) + held @ start)
    return moved


def _nearness(points: Array, targets: Array, spread: float) -> Array:
    offsets = points[:, None] - targets
    # Without the cap, far points give subnormal numbers, which are slow.
    squares = np.minimum(offsets.real**2 + offsets.imag**2, 200)
    return np.asarray(np.exp(-squares / (2 * spread**2)))


def _share_matched(pairs: Array) -> float:
    return float((pairs.max(axis=0).sum() + pairs.max(axis=1).sum()) / (2 * np.sqrt(pairs.size)))
