"""Leave out what stays in the frame while the people change, such as dirt on a station's window.

Other people's templates, the witnesses, are laid on a template as they lay in their own frames.
What they share with it can help a stranger, and hides veins that would help its owner.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from ml.arrays import Array, blur
from ml.engine.agreement import Overlap
from ml.engine.align import Alignment, Pattern
from ml.engine.surface import CHANNELS, GRID, Surface, dot_channels, steer, unit_grid
from ml.engine.template import Template

# How many other people's templates are worth fetching.
WITNESSES = 16
_CELLS = unit_grid(GRID)
# Shares of an alignment's agreement that is there already, with the two frames laid on each other.
# Dirt holds an alignment exactly in place, and a hand seldom returns so exactly.
_UNMOVED, _LOCKED = 0.5, 0.9
# A hand that does return so agrees all over, and dirt only where it lies.
_LEAST_LOCKED_CORRELATION = 0.85
# Dirt is also in place in the other samples, between which a hand moves a little.
_IN_EVERY_SAMPLE = 0.7
# Between strangers laid on each other with no search, the sum of products varies by about this
# much for each root of a cell.
_CHANCE = 1.7
_SIGNIFICANT = 4.0
# The mean of fewer is mostly their own veins.
_ENOUGH_TO_SUBTRACT = 8
_FADE = 1.5


def is_unmoved(probe: Template, reference: Template, alignment: Alignment) -> bool:
    """Whether the alignment joins points that are at about the same place in both frames."""
    return _in_place(probe, reference).rough_merit > _UNMOVED * alignment.overlap.rough_merit


def may_rest_on_dirt(probe: Template, enrolment: Sequence[Template], alignment: Alignment) -> bool:
    """What these frames alone can tell, when no witness has come through their window."""
    aligned, best = alignment.overlap, _in_place(probe, enrolment[alignment.reference])
    return (
        aligned.correlation < _LEAST_LOCKED_CORRELATION
        and best.rough_merit > _LOCKED * aligned.rough_merit
        and all(
            _in_place(probe, sample).correlation > _IN_EVERY_SAMPLE * best.correlation
            for sample in enrolment
        )
    )


def _in_place(probe: Template, reference: Template) -> Overlap:
    return Overlap(_as_framed(probe, reference), reference.pattern)


def without_fixed_pattern(
    template: Template, witnesses: Sequence[Template], *, may_mask: bool = True
) -> Pattern | None:
    """The template without what other people's frames share with it. None if they share nothing.

    What only a few share is masked. That may be chance, and costs a true probe much of its skin.
    """
    pattern = template.pattern
    sharing = _sharing(pattern, [_as_framed(w, template) for w in witnesses if w.to_frame.any()])
    if len(sharing) < (1 if may_mask else _ENOUGH_TO_SUBTRACT):
        return None
    total = np.sum([each.descriptors for each in sharing], axis=0)
    seen = np.sum([each.mask for each in sharing], axis=0)
    if len(sharing) >= _ENOUGH_TO_SUBTRACT:
        descriptors, mask = _subtracted(pattern, total, seen), pattern.mask
    else:
        mask = pattern.mask * _unshared_cells(pattern, total, seen, len(sharing))
        descriptors = pattern.descriptors
    return Pattern(descriptors * mask[..., None], mask, pattern.is_crop, pattern.cylinder)


def _sharing(pattern: Pattern, laid: list[Surface]) -> list[Surface]:
    """On a site with several stations, only some of the witnesses came through this window."""
    if not laid:
        return []
    deviations = np.array(
        [
            np.vdot(each.descriptors, pattern.descriptors)
            / (_CHANCE * CHANNELS * np.sqrt(np.vdot(each.mask, pattern.mask) + 1))
            for each in laid
        ]
    )
    order = np.argsort(-deviations)
    together = np.cumsum(deviations[order]) / np.sqrt(np.arange(1, len(order) + 1))
    if together.max() < _SIGNIFICANT + 0.3 * np.sqrt(len(order) - 1):
        return []
    return [laid[place] for place in order[: together.argmax() + 1]]


def _subtracted(pattern: Pattern, total: Array, seen: Array) -> Array:
    """Take the witnesses' mean away, and fade what is left where that mean is strong."""
    mean = total / (seen + 1)[..., None]
    by_chance = seen / (seen + 1) ** 2
    strength = np.maximum(blur(dot_channels(mean, mean) / CHANNELS - by_chance, 0.8), 0)
    trust = strength / (strength + 1 / (seen + 1))
    fade = np.clip(1 - _FADE * strength, 0, 1)
    return np.asarray((pattern.descriptors - mean * trust[..., None]) * fade[..., None])


def _unshared_cells(pattern: Pattern, total: Array, seen: Array, witnesses: int) -> Array:
    """The fewer the witnesses, the more plainly they must differ from a cell to clear it."""
    seen = blur(seen * pattern.mask, 1.5)
    shared = blur(dot_channels(total, pattern.descriptors), 1.5) / (CHANNELS * seen + 1e-6)
    return np.asarray((shared < 0.13 - 0.4 / witnesses) & (seen > 0.3), np.float32)


def _as_framed(witness: Template, probe: Template) -> Surface:
    """The witness on the probe's canvas, with their frames laid on each other."""
    matrix = cv2.invertAffineTransform(witness.to_frame) @ np.vstack([probe.to_frame, (0, 0, 1)])
    descriptors, mask = witness.pattern.sample(cv2.transform(_CELLS, matrix))
    return Surface(steer(descriptors, -np.arctan2(matrix[1, 0], matrix[0, 0])), mask)
