"""Lay a probe over the best sample of an enrolment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ml.arrays import Array, resize
from ml.engine.agreement import Overlap
from ml.engine.coarse import CoarseSearch
from ml.engine.cylinder import Cylinder
from ml.engine.fine import refine
from ml.engine.limb import FLAT
from ml.engine.poses import PosedGrids, poses
from ml.engine.surface import Surface
from ml.engine.warp import Warp

_COARSE = CoarseSearch(size=20, step=2 / 3)
_SCALES = (0.89, 1, 1.125)
# The locator stands most wrists upright, so those poses come first. The rest are turned or rolled.
_UPRIGHT = PosedGrids(_COARSE.size, poses(((0,), _SCALES, (0,))))
_ASKEW = PosedGrids(
    _COARSE.size, poses(((-20, -10, 10, 20), _SCALES, (0,)), ((-5, 5), (0.94, 1.065), (-18, 18)))
)
_CANDIDATES = {_UPRIGHT: 1, _ASKEW: 2}
_HALF_SIZE_STEPS, _FULL_SIZE_STEPS = 2, 1
# Strangers reach a rough merit of about 4. From this one up, no better pose is looked for.
_BEYOND_DOUBT = 5.5


class Pattern(Surface):
    """A whole descriptor map, which keeps the spectra that it needs as probe or as reference."""

    def __init__(
        self, descriptors: Array, mask: Array, is_crop: bool = False, cylinder: Cylinder = FLAT
    ) -> None:
        super().__init__(descriptors, mask)
        self.is_crop, self.cylinder = is_crop, cylinder
        self._as_probe: dict[PosedGrids, Array] = {}

    def as_probe(self, grids: PosedGrids) -> Array:
        if grids not in self._as_probe:
            posed = grids.sample(self.half_size, self.cylinder)
            self._as_probe[grids] = _COARSE.probe_spectra(posed)
        return self._as_probe[grids]

    @cached_property
    def as_reference(self) -> Array:
        return _COARSE.reference_spectra(resize(self.descriptors, _COARSE.size, _COARSE.size)[None])


@dataclass(frozen=True)
class Alignment:
    """`reference` is the place of the sample that the probe fits best."""

    reference: int
    warp: Warp
    overlap: Overlap
    has_crop: bool


@dataclass(frozen=True)
class _Candidate:
    reference: int
    coarse: Warp
    refined: Warp
    rough_merit: float


def align(probe: Pattern, references: Sequence[Pattern]) -> Alignment:
    candidates = []
    for candidate in _candidates(probe, references):
        candidates.append(candidate)
        if candidate.rough_merit > _BEYOND_DOUBT:
            break
    best = max(candidates, key=lambda candidate: candidate.rough_merit)
    reference = references[best.reference]
    warp = refine(best.refined, best.coarse, probe, reference, _FULL_SIZE_STEPS)
    overlap = Overlap(warp.pull(probe), reference)
    return Alignment(best.reference, warp, overlap, probe.is_crop or reference.is_crop)


def _candidates(probe: Pattern, references: Sequence[Pattern]) -> Iterator[_Candidate]:
    spectra = np.concatenate([reference.as_reference for reference in references], axis=-1)
    for grids, count in _CANDIDATES.items():
        for pose, place, shift in _COARSE.best_placements(probe.as_probe(grids), spectra, count):
            coarse = Warp.posed(grids.poses[pose], probe.cylinder, shift)
            small = references[place].half_size
            warp = refine(coarse, coarse, probe.half_size, small, _HALF_SIZE_STEPS)
            yield _Candidate(
                place, coarse, warp, Overlap(warp.pull(probe.half_size), small).rough_merit
            )
