"""Two captures of one hand as the Siamese encoder sees them, and which cell is which."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ml.arrays import Array, pixel_grid, resize
from ml.engine.inputs import Segmentation, segment, siamese_input
from ml.engine.limb import Limb
from ml.engine.quality import check_segmentation
from ml.engine.runtime import Network
from ml.engine.surface import GRID
from ml.errors import Flaw, PoorFrameError
from ml.training.degrade import Framing
from ml.training.hands import Hand
from ml.training.material import Material
from ml.training.views import Frame, View

_SHOTS = {"wide": 0.06, "close": 0.42, "strip": 0.32, "crop": 0.2}
_CELLS = pixel_grid(GRID, GRID)
_FEWEST_SHARED_CELLS = 420


@dataclass(frozen=True)
class Pair:
    """Two inputs of the encoder. `sources` is where each cell of the second lies on the first.

    `kind` is the same for pairs that are framed alike, and so make hard strangers for each other.
    """

    first: Array
    second: Array
    sources: Array
    limbs: tuple[Limb, Limb]
    hand: int
    kind: tuple[bool, str]


def capture_pairs(
    material: Material, locator: Network, unet: Network, rng: np.random.Generator
) -> Iterator[Pair]:
    return material.examples(lambda hand: _pair(hand, locator, unet, rng), rng, real_share=0.8)


def _pair(hand: Hand, locator: Network, unet: Network, rng: np.random.Generator) -> Pair:
    shot, views = _capture_views(hand, locator, rng)
    first, second = (siamese_input(_checked_segmentation(view.limb, unet)) for view in views)
    return Pair(
        first,
        second,
        sources_between(*views),
        (views[0].limb, views[1].limb),
        hand=id(hand),
        kind=(hand.is_synthetic, shot),
    )


def _checked_segmentation(limb: Limb, unet: Network) -> Segmentation:
    segmentation = segment(limb, unet)
    check_segmentation(limb, segmentation)
    return segmentation


def _capture_views(
    hand: Hand, locator: Network, rng: np.random.Generator
) -> tuple[str, tuple[View, View]]:
    """The kind of shot, and two degraded captures that share some skin.

    The hand may be mirrored, which makes a new one of it, and the two may be framed differently.
    """
    framing = other = Framing.draw(rng, _SHOTS, is_whole_arm=hand.is_synthetic)
    if rng.random() < 0.5:
        framing = other = replace(framing, reshape=np.diag([-1, 1, 1]) @ framing.reshape)
    if framing.shot != "crop" and rng.random() < 0.2:
        other = Framing.draw(rng, {"close": 0.6, "strip": 0.4}, is_whole_arm=hand.is_synthetic)
        other = replace(other, reshape=framing.reshape)
    # Among poor frames alone, the encoder would never learn to use the faint detail of good ones.
    is_sharp = rng.random() < 0.5
    first, second = (
        Frame.draw(limb, each, rng, is_sharp=is_sharp).located(locator)
        for limb, each in zip(
            hand.two_captures(rng), (other.shifted(rng), framing.shifted(rng)), strict=True
        )
    )
    if (
        overlap_of(first.limb.mask, second.limb.mask, sources_between(first, second)).sum()
        < _FEWEST_SHARED_CELLS
    ):
        raise PoorFrameError(Flaw.OFF_CENTRE)
    return framing.shot, (first, second)


def sources_between(first: View, second: View) -> Array:
    """Where each cell of the second one's grid lies on the first one's."""
    return (first.from_skin(second.to_skin(2 * _CELLS + 0.5)) - 0.5) / 2


def turn_of(sources: Array, overlap: Array) -> float:
    """How far the first of a pair is turned."""
    weight = overlap.reshape(-1, 1) + 1e-3
    cells = _CELLS.reshape(-1, 2)
    cells = cells - (weight * cells).sum(axis=0) / weight.sum()
    (xx, xy), (yx, yy) = np.linalg.solve(
        (weight * cells).T @ cells, (weight * cells).T @ sources.reshape(-1, 2)
    )
    return float(np.arctan2(xy - yx, xx + yy))


def overlap_of(first_skin: Array, second_skin: Array, sources: Array) -> Array:
    first, second = (resize(skin, GRID, GRID) for skin in (first_skin, second_skin))
    return np.asarray(cv2.remap(first, sources, None, cv2.INTER_LINEAR) * second)
