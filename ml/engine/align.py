"""Lay a probe over the best sample of an enrolment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ml.arrays import Array, resize
from ml.engine.agreement import Overlap
from ml.engine.coarse import CoarseSearch
from ml.engine.cylinder import Cylinder
from ml.engine.fine import Fit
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
_MORE_ALIGNMENTS = 6
# Unrefined, the worst of the training hands has a rough merit of 2.1 against its own enrolment.
_WORTH_REFINING = 1.5
# Strangers reach a rough merit of about 4. From this one up, no better pose is looked for.
_BEYOND_DOUBT = 5.2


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
    """`reference` is the place of the sample that the probe fits best.

    `rough` is their fit at half size. It is finished only when `warp` or `overlap` is asked for.
    """

    reference: int
    probe: Pattern
    sample: Pattern
    rough: Fit

    @property
    def rough_merit(self) -> float:
        return self.rough.overlap.rough_merit

    @property
    def has_crop(self) -> bool:
        return self.probe.is_crop or self.sample.is_crop

    @property
    def warp(self) -> Warp:
        return self._finished.warp

    @property
    def overlap(self) -> Overlap:
        return self._finished.overlap

    @cached_property
    def _finished(self) -> Fit:
        fit = self.rough.refined().refined()
        return Fit(self.probe, self.sample, fit.coarse, fit.warp).refined()


def align(probe: Pattern, references: Sequence[Pattern]) -> Alignment:
    candidates = []
    for candidate in _candidates(probe, references):
        candidates.append(candidate)
        if candidate.rough_merit > _BEYOND_DOUBT:
            break
    return max(candidates, key=lambda candidate: candidate.rough_merit)


def more_alignments(probe: Pattern, references: Sequence[Pattern]) -> list[Alignment]:
    """The likeliest few when each sample is searched apart, which takes several times as long."""
    found = [
        replace(candidate, reference=place)
        for place, reference in enumerate(references)
        for candidate in _candidates(probe, [reference])
    ]
    return sorted(found, key=lambda candidate: -candidate.rough_merit)[:_MORE_ALIGNMENTS]


def _candidates(probe: Pattern, references: Sequence[Pattern]) -> Iterator[Alignment]:
    spectra = np.concatenate([reference.as_reference for reference in references], axis=-1)
    for grids, count in _CANDIDATES.items():
        for pose, place, shift in _COARSE.best_placements(probe.as_probe(grids), spectra, count):
            coarse = Warp.posed(grids.poses[pose], probe.cylinder, shift)
            fit = Fit(probe.half_size, references[place].half_size, coarse, coarse)
            is_promising = fit.overlap.rough_merit > _WORTH_REFINING
            yield Alignment(place, probe, references[place], fit.refined() if is_promising else fit)
