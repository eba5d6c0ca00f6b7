"""Palm veins by matched filter, WLPP and LBPV-LPP, with the two distances fused.

A score is 1 less the fused distance to the nearest sample, where 1 is the mean distance among
the samples that the method was fitted on.
"""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Self, TypeVar

import numpy as np
import pywt
from scipy.spatial.distance import cdist

from ml.arrays import Array, stretched
from ml.errors import DataSetError
from ml.evaluation.datasets import LabelledImage
from ml.evaluation.metrics import ErrorCurve
from ml.evaluation.protocol import Extraction, plan_for
from ml.method import Method, best_of_each
from ml.methods import palm_features
from ml.methods.lpp import Projection, fit_lpp
from ml.methods.palm_features import PalmFeatures, features_of, matched_filter
from ml.methods.region import region_of_interest

DISTANCES = {"euclidean": "euclidean", "cosine": "cosine", "manhattan": "cityblock"}
WEIGHTS = tuple(np.linspace(0, 1, 21))
_VECTORS = ("wavelets", "patterns")
_MOST_FOR_SCALE = 500
_Features = TypeVar("_Features", bound=PalmFeatures)


@dataclass(eq=False)
class WlppLbpv(Method[_Features]):
    """`weight` is the share of the wavelets' distance. The three switches leave a part out."""

    variance_kept: ClassVar[float] = 0.8
    file: ClassVar[str] = "wlpp-lbpv.npz"

    distance: str = "euclidean"
    uses_filter: bool = True
    uses_lpp: bool = True
    refits: bool = True
    weight: float = 0.5
    threshold: float = 0.5
    fitting: str = ""
    projections: tuple[Projection, ...] = ()
    scales: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        self.name = f"wlpp-lbpv:{self.distance}".removesuffix(":euclidean")

    @classmethod
    def load(cls, folder: Path, distance: str) -> Self:
        with np.load(folder / cls.file) as stored:
            weight, threshold, *scales = stored[distance].tolist()
            return cls(
                distance,
                weight=weight,
                threshold=threshold,
                fitting=str(stored["fitting"]),
                projections=tuple(
                    Projection(stored[f"{vector} mean"], stored[f"{vector} axes"])
                    for vector in _VECTORS
                ),
                scales=tuple(scales),
            )

    @classmethod
    def train(cls, images: Sequence[LabelledImage], folder: Path, distances: Iterable[str]) -> None:
        """Write the file that `load` reads."""
        extraction = Extraction(cls().extract, plan_for(images))
        stored: dict[str, Array] = {}
        for distance in distances:
            trained = cls(distance).trained_on(extraction)
            stored[distance] = np.array([trained.weight, trained.threshold, *trained.scales])
        for vector, projection in zip(_VECTORS, trained.projections, strict=True):
            stored[f"{vector} mean"] = projection.mean.astype(np.float32)
            stored[f"{vector} axes"] = projection.axes.astype(np.float32)
        folder.mkdir(parents=True, exist_ok=True)
        np.savez(folder / cls.file, allow_pickle=False, fitting=trained.fitting, **stored)

    @abstractmethod
    def nearest_distances(
        self, probes: Sequence[_Features], enrolments: Sequence[Sequence[_Features]]
    ) -> list[Array]:
        """Probes x enrolments, for the global vector and for the local one."""

    def stages(self, frame: Array) -> dict[str, Array]:
        enhanced = self._enhanced(frame)
        coarse, *details = pywt.wavedec2(
            enhanced, palm_features.WAVELETS[0], "periodization", palm_features.LEVEL
        )
        bands = [stretched(coarse), *(tuple(map(stretched, level)) for level in details)]
        return {
            "Matched filter": stretched(enhanced),
            "Wavelet bands": pywt.coeffs_to_array(bands)[0],
            "Local binary patterns": stretched(palm_features.binary_patterns(enhanced)),
        }

    def compare(self, probe: _Features, enrolment: Sequence[_Features]) -> float:
        return float(self.compare_all([probe], [enrolment])[0, 0])

    def compare_all(
        self, probes: Sequence[_Features], enrolments: Sequence[Sequence[_Features]]
    ) -> Array:
        wavelets, patterns = self._scores(probes, enrolments)
        return np.asarray(self.weight * wavelets + (1 - self.weight) * patterns)

    def fitted_to(self, enrolments: Sequence[Sequence[_Features]]) -> Self:
        if not self.refits:
            return self
        fitting = (
            "The projections were fitted on the enrolment images, as in the paper, and never on "
            "the probes. The fusion's weight and the threshold come from the training people."
        )
        return replace(self._fitted(enrolments), fitting=fitting)

    def trained_on(
        self, extraction: Extraction[_Features], weights: Sequence[float] = WEIGHTS
    ) -> Self:
        """The weight with the lowest equal error rate, and the threshold at that rate."""
        fitted = self._fitted(extraction.enrolments)
        if not extraction.probes:
            raise DataSetError(f"{self.name} needs a usable second image of a hand to train on.")
        scores = fitted._scores(extraction.probes, extraction.enrolments)
        wavelets, patterns = map(extraction.with_refusals, scores)
        mated = extraction.plan.mated
        (_, threshold), weight = min(
            (ErrorCurve(weight * wavelets + (1 - weight) * patterns, mated).equal_error(), weight)
            for weight in weights
        )
        fitting = (
            f"The projections, the fusion's weight and the threshold were fitted on "
            f"{len(extraction.enrolments)} training hands, and not on these images."
        )
        return replace(fitted, weight=weight, threshold=threshold, fitting=fitting)

    def _scores(
        self, probes: Sequence[_Features], enrolments: Sequence[Sequence[_Features]]
    ) -> list[Array]:
        distances = self.nearest_distances(probes, enrolments)
        return [1 - each / scale for each, scale in zip(distances, self.scales, strict=True)]

    def _fitted(self, enrolments: Sequence[Sequence[PalmFeatures]]) -> Self:
        samples = [sample for enrolment in enrolments for sample in enrolment]
        if len(samples) < 2:
            raise DataSetError(f"{self.name} needs two usable images or more to fit on.")
        vectors = _stacked(samples) if self.uses_lpp else []
        fitted = replace(self, projections=tuple(fit_lpp(v, self.variance_kept) for v in vectors))
        some = samples[:: len(samples) // _MOST_FOR_SCALE + 1]
        return replace(fitted, scales=tuple(d.mean() + 1e-9 for d in fitted._distances(some, some)))

    def _distances(
        self, probes: Sequence[PalmFeatures], samples: Sequence[PalmFeatures]
    ) -> list[Array]:
        pairs = list(zip(_stacked(probes), _stacked(samples), strict=True))
        for number, project in enumerate(self.projections):
            pairs[number] = (project(pairs[number][0]), project(pairs[number][1]))
        return [np.nan_to_num(cdist(*pair, DISTANCES[self.distance]), nan=1) for pair in pairs]

    def _enhanced(self, frame: Array) -> Array:
        region = region_of_interest(frame, palm_features.SIZE)
        return matched_filter(region) if self.uses_filter else region.astype(np.float32)


class PublishedWlppLbpv(WlppLbpv[PalmFeatures]):
    def extract(self, frame: Array) -> PalmFeatures:
        return features_of(self._enhanced(frame))

    def nearest_distances(
        self, probes: Sequence[PalmFeatures], enrolments: Sequence[Sequence[PalmFeatures]]
    ) -> list[Array]:
        samples = [sample for enrolment in enrolments for sample in enrolment]
        return [-best_of_each(-each, enrolments) for each in self._distances(probes, samples)]


def _stacked(samples: Sequence[PalmFeatures]) -> list[Array]:
    return [np.stack([getattr(sample, vector) for sample in samples]) for vector in _VECTORS]
