"""Grow a network of veins: trunks along the limb, links between them, and side branches."""

from dataclasses import dataclass

import numpy as np

from ml.arrays import Array
from ml.synthetic import sheet

# For each depth: how far tissue scatters the vein's shadow (mm), and how much of it is left.
_DEPTHS = ((0.6, 1.0), (0.9, 0.95), (1.3, 0.85))
_KNUCKLES = -105


@dataclass(frozen=True)
class _Vein:
    path: Array
    width: float
    depth: int


def grow_veins(rng: np.random.Generator, left: Array, right: Array) -> tuple[Array, Array]:
    """The veins' shadow (0 to 1) and their exact mask, between a limb's two edges."""
    trunks = _trunks(rng, left, right)
    veins = list(trunks)
    veins += [_link(rng, trunks, place) for place in _spread(rng, int(rng.integers(10, 22)))]
    for place in _spread(rng, int(rng.integers(14, 34))):
        stem, tip = _branch(rng, trunks[rng.integers(len(trunks))], place)
        veins += [stem, tip]
        if rng.random() < 0.3:
            veins += _branch(rng, stem, rng.random())

    shadow = np.zeros(sheet.SHAPE, np.float32)
    mask = sheet.blank()
    for depth, (scatter, strength) in enumerate(_DEPTHS):
        layer = sheet.blank()
        for vein in veins:
            if vein.depth == depth:
                sheet.stroke(layer, vein.path, vein.width)
        mask = np.maximum(mask, layer)
        shadow = np.maximum(shadow, strength * sheet.soften(layer, scatter))
    # A vein dives and surfaces along its course.
    shadow *= np.clip(1 + 0.25 * sheet.noise(rng, 18), 0.45, 1.4)
    return shadow, mask


def _spread(rng: np.random.Generator, count: int) -> Array:
    """Random places from 0 to 1 that do not bunch up."""
    return (np.arange(count) + rng.uniform(0.1, 0.9, count)) / count


def _trunks(rng: np.random.Generator, left: Array, right: Array) -> list[_Vein]:
    rows = np.flatnonzero(sheet.Y > _KNUCKLES)[:: round(sheet.PIXELS_PER_MM)]
    trunks = []
    for lane in _spread(rng, int(rng.integers(3, 6))):
        across = lane + 0.085 * sheet.wander(rng, len(rows), rng.uniform(28, 60))
        across += 0.012 * sheet.wander(rng, len(rows), 9)
        x = left[rows] + across * (right[rows] - left[rows])
        path = np.column_stack([x, sheet.Y[rows, 0]])
        trunks.append(_Vein(path, rng.uniform(1.4, 2.7), int(rng.integers(3))))
    return trunks


def _link(rng: np.random.Generator, trunks: list[_Vein], place: float) -> _Vein:
    index = rng.integers(len(trunks) - 1)
    first, second = trunks[index], trunks[index + 1]
    start = int(place * len(first.path))
    end = np.clip(start + rng.choice([-1, 1]) * rng.integers(6, 40), 0, len(second.path) - 1)
    path = np.linspace(first.path[start], second.path[end], 30)
    slack = 2.2 * np.sin(np.linspace(0, np.pi, 30))[:, None]
    path += slack * np.column_stack([sheet.wander(rng, 30, 20), sheet.wander(rng, 30, 20)])
    return _Vein(path, rng.uniform(0.6, 1.0) * first.width, first.depth)


def _branch(rng: np.random.Generator, parent: _Vein, place: float) -> tuple[_Vein, _Vein]:
    """A stem, and the thinner tip with which it dives out of sight."""
    fork = int(place * (len(parent.path) - 1))
    along_x, along_y = parent.path[fork + 1] - parent.path[fork]
    # Veins merge on their way to the heart, so most branches point to the hand.
    heading = np.arctan2(along_y, along_x) + (np.pi if rng.random() < 0.75 else 0)
    heading += rng.choice([-1, 1]) * rng.uniform(0.4, 1.1)
    length = int(rng.integers(14, 50))
    headings = heading + 0.35 * sheet.wander(rng, length, 14)
    steps = np.column_stack([np.cos(headings), np.sin(headings)])
    path = parent.path[fork] + np.cumsum(steps, axis=0) - steps[0]
    depth = int(np.clip(parent.depth + rng.integers(-1, 2), 0, 2))
    width = max(1.1, rng.uniform(0.55, 0.85) * parent.width)
    return _Vein(path[:-6], width, depth), _Vein(path[-7:], 0.8 * width, 2)
