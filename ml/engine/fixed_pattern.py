"""Leave out what stays in the frame while the people change, such as dirt on a station's window.

Such a pattern can only help an alignment that leaves it where it is in the frame. Then other
people's templates are laid on the probe, each as it lay in its own frame, to see what they share.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from ml.arrays import blur
from ml.engine.align import Alignment, Pattern
from ml.engine.surface import CHANNELS, GRID, Surface, dot_channels, steer, unit_grid
from ml.engine.template import Template

# How many other people's templates are worth fetching.
WITNESSES = 16
_CELLS = unit_grid(GRID)
# Descriptors that lie further apart than this many cells no longer agree.
_REACH = 2.0
_LEAST_UNMOVED_SHARE = 0.15
# Between strangers laid on each other with no search, the sum of products varies by about this
# much for each root of a cell.
_CHANCE = 1.7
_SIGNIFICANT = 4.0


def is_unmoved(probe: Template, reference: Template, alignment: Alignment) -> bool:
    """Whether the alignment joins points that are at the same place in both frames."""
    cell = np.linalg.norm(reference.to_frame[:, 0]) * 2 / GRID
    in_probe = cv2.transform(alignment.warp.on_grid(GRID), probe.to_frame)
    moved = cv2.magnitude(*cv2.split(in_probe - cv2.transform(_CELLS, reference.to_frame)))
    unmoved = alignment.overlap.mask[moved < _REACH * cell].sum()
    return bool(unmoved > _LEAST_UNMOVED_SHARE * alignment.overlap.cells)


def without_fixed_pattern(probe: Template, witnesses: Sequence[Template]) -> Pattern | None:
    """The probe without the cells that other people's frames share. None if they share none."""
    pattern = probe.pattern
    laid = [_as_framed(each, probe) for each in witnesses if each.to_frame.any()]
    if not laid:
        return None
    products = np.stack([dot_channels(each.descriptors, pattern.descriptors) for each in laid])
    masks = np.stack([each.mask * pattern.mask for each in laid])
    deviations = products.sum(axis=(1, 2)) / (
        _CHANCE * CHANNELS * np.sqrt(masks.sum(axis=(1, 2)) + 1)
    )
    # On a site with several stations, only some of the witnesses came through this window.
    order = np.argsort(-deviations)
    together = np.cumsum(deviations[order]) / np.sqrt(np.arange(1, len(order) + 1))
    if together.max() < _SIGNIFICANT + 0.3 * np.sqrt(len(order) - 1):
        return None
    sharing = order[: together.argmax() + 1]
    seen = blur(masks[sharing].sum(axis=0), 1.5)
    shared = blur(products[sharing].sum(axis=0), 1.5) / (CHANNELS * seen + 1e-6)
    # The fewer the witnesses, the more plainly they must differ from the probe to clear a cell.
    clean = ((shared < 0.13 - 0.4 / len(sharing)) & (seen > 0.3)).astype(np.float32)
    return Pattern(
        pattern.descriptors * clean[..., None],
        pattern.mask * clean,
        pattern.is_crop,
        pattern.cylinder,
    )


def _as_framed(witness: Template, probe: Template) -> Surface:
    """The witness on the probe's canvas, with their frames laid on each other."""
    matrix = cv2.invertAffineTransform(witness.to_frame) @ np.vstack([probe.to_frame, (0, 0, 1)])
    descriptors, mask = witness.pattern.sample(cv2.transform(_CELLS, matrix))
    return Surface(steer(descriptors, -np.arctan2(matrix[1, 0], matrix[0, 0])), mask)
