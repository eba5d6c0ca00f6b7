"""The outline of a synthetic forearm and hand, open or closed."""

from dataclasses import dataclass

import cv2
import numpy as np

from ml.arrays import Array, blur
from ml.synthetic import sheet


@dataclass(frozen=True)
class Outline:
    """`body` is the skin without fingers and thumb. `left` and `right` are its edges in each row.

    `thumb_side` is 1 if the thumb is on the right, and -1 if it is on the left.
    """

    body: Array
    skin: Array
    left: Array
    right: Array
    wrist_width: float
    palm_length: float
    thumb_side: int


def grow_outline(rng: np.random.Generator, *, is_open: bool) -> Outline:
    half_wrist, thumb_side = rng.uniform(25, 32), int(rng.choice([-1, 1]))
    palm_length = half_wrist * rng.uniform(3.1, 4)
    breadth = rng.uniform(0.92, 1.22)
    thumb_edge, other_edge = _edges(rng, half_wrist, breadth, palm_length)
    left, right = (-other_edge, thumb_edge) if thumb_side > 0 else (-thumb_edge, other_edge)
    knuckles = np.abs(np.sin(sheet.X / rng.uniform(6, 7.5) + rng.uniform(0, np.pi)))
    tip = (sheet.X / 11 - 0.6 * thumb_side) ** 2 - palm_length - (0 if is_open else 5) * knuckles
    inside = (left[:, None] < sheet.X) & (right[:, None] > sheet.X) & (tip < sheet.Y)
    body = _rounded(inside.astype(np.uint8) * 255, 1.5)
    skin = body.copy()
    if is_open:
        _add_fingers(skin, rng, half_wrist * breadth, palm_length, thumb_side)
    return Outline(body, _rounded(skin, 1), left, right, 2 * half_wrist, palm_length, thumb_side)


def _edges(
    rng: np.random.Generator, half_wrist: float, breadth: float, palm_length: float
) -> list[Array]:
    """How far the thumb's edge and the other edge lie from the axis, in each row of the sheet."""
    y = [*(palm_length * np.array([-1.1, -0.8, -0.52, -0.27, -0.04])), 10, 60, 150, 210]
    flare = rng.uniform(0.1, 0.75)
    forearm = [1, 1, 1 + 0.3 * flare, 1 + flare, 1 + 1.1 * flare]
    thumb = [1.35, 1.5, rng.uniform(1.5, 2.1), rng.uniform(1.4, 2)]
    other = [1.2, 1.4, rng.uniform(1.35, 1.65), rng.uniform(1.1, 1.6)]
    edges = []
    for profile in (thumb, other):
        widths = rng.normal([*(breadth * np.array(profile)), *forearm], 0.03)
        edge = np.interp(sheet.Y[:, 0], y, half_wrist * widths)
        edge = blur(edge[:, None], rng.uniform(1.5, 6) * sheet.PIXELS_PER_MM)[:, 0]
        edges.append(edge + 0.35 * sheet.wander(rng, len(edge), 30))
    return edges


def _add_fingers(
    skin: Array, rng: np.random.Generator, half_wrist: float, palm_length: float, thumb_side: int
) -> None:
    def add(root: tuple[float, float], angle: float, length: float, widths: list[float]) -> None:
        headings = angle + rng.normal(0, 0.12) * np.linspace(-1, 1, 12)
        steps = np.column_stack([np.sin(headings), -np.cos(headings)]) * length / 12
        path = (root + np.cumsum(steps, axis=0)) * (thumb_side, 1)
        for joint, width in enumerate(np.interp(range(11), [0, 5, 10], widths)):
            sheet.stroke(skin, path[joint : joint + 2], width * half_wrist)

    spread, reach = rng.uniform(0, 0.28), palm_length * rng.uniform(0.6, 0.95)
    for place, length in zip((-1.5, -0.5, 0.5, 1.5), (0.85, 1, 1.05, 0.97), strict=True):
        root = ((0.7 * place + 0.06) * half_wrist, 3 * place**2 - 2 * place - 0.88 * palm_length)
        angle = spread * (place + rng.normal(0, 0.25))
        add(root, angle, reach * length, [0.66, 0.6, 0.5])
    root = (half_wrist * rng.uniform(0.7, 1), -0.2 * palm_length)
    add(root, rng.uniform(0.45, 1.35), palm_length * rng.uniform(0.8, 1), [1.3, 0.8, 0.62])


def _rounded(mask: Array, sigma_mm: float) -> Array:
    return cv2.threshold(blur(mask, sigma_mm * sheet.PIXELS_PER_MM), 127, 255, cv2.THRESH_BINARY)[1]
