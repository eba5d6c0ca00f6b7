"""Lay a probe over the best sample of an enrolment, and measure how well they agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ml.arrays import Array
from ml.engine.agreement import Overlap
from ml.engine.coarse import CoarseSearch
from ml.engine.fine import Warp, refine
from ml.engine.surface import Surface

_COARSE = CoarseSearch(size=20, source_size=30, step=2 / 3)
_COARSE_CANDIDATES = 3
_STEPS = 2
# Strangers reach a rough merit of about 4. From this one up, no better pose is looked for.
_BEYOND_DOUBT = 5.5
# A crop is magnified, so it holds few, large veins, on which strangers agree more often.
_CROP_DISCOUNT = 0.88


class Pattern(Surface):
    """A whole descriptor map, which keeps the spectra that it needs as probe or as reference."""

    def __init__(self, descriptors: Array, mask: Array, is_crop: bool = False) -> None:
        super().__init__(descriptors, mask)
        self.is_crop = is_crop

    @cached_property
    def as_probe(self) -> Array:
        return _COARSE.probe_spectra(self)

    @cached_property
    def as_reference(self) -> Array:
        return _COARSE.reference_spectra(self.shrunk(_COARSE.size).descriptors[None])


@dataclass(frozen=True)
class Alignment:
    """`merit` is the raw score: higher for more alike, and not yet calibrated."""

    warp: Warp
    merit: float

    @property
    def reference(self) -> int:
        return self.warp.placement.reference


def align(probe: Pattern, references: Sequence[Pattern]) -> Alignment:
    spectra = np.concatenate([reference.as_reference for reference in references], axis=-1)
    candidates = []
    for placement in _COARSE.best_placements(probe.as_probe, spectra, _COARSE_CANDIDATES):
        small = references[placement.reference].half_size
        candidates.append(_settle(Warp.rigid(placement), probe.half_size, small))
        if candidates[-1][1].rough_merit > _BEYOND_DOUBT:
            break
    warp, _ = max(candidates, key=lambda candidate: candidate[1].rough_merit)
    reference = references[warp.placement.reference]
    warp, overlap = _settle(warp, probe, reference)
    discount = _CROP_DISCOUNT if probe.is_crop or reference.is_crop else 1
    return Alignment(warp, discount * overlap.merit)


def _settle(warp: Warp, probe: Surface, reference: Surface) -> tuple[Warp, Overlap]:
    warp = refine(warp, probe, reference, _STEPS)
    return warp, Overlap(Surface(*warp.pull(probe)), reference)
