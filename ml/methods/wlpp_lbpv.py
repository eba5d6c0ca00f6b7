"""Palm veins by matched filter, WLPP and LBPV-LPP, with the two distances fused.

A score is 1 less the fused distance to the nearest sample, where 1 is the mean distance among
the samples that the method was fitted on.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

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


@dataclass(eq=False)
class WlppLbpv(Method[PalmFeatures]):
    """`weight` is the share of the wavelets' distance. The three switches leave a part out."""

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
    def load(cls, folder: Path, distance: str) -> "WlppLbpv":
        with np.load(folder / "wlpp-lbpv.npz") as stored:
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

    def extract(self, frame: Array) -> PalmFeatures:
        return features_of(self._enhanced(frame))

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

    def compare(self, probe: PalmFeatures, enrolment: Sequence[PalmFeatures]) -> float:
        return float(self.compare_all([probe], [enrolment])[0, 0])

    def compare_all(
        self, probes: Sequence[PalmFeatures], enrolments: Sequence[Sequence[PalmFeatures]]
    ) -> Array:
        samples = [sample for enrolment in enrolments for sample in enrolment]
        wavelets, patterns = (
            best_of_each(1 - distances / scale, enrolments)
            for distances, scale in zip(self._distances(probes, samples), self.scales, strict=True)
        )
        return np.asarray(self.weight * wavelets + (1 - self.weight) * patterns)

    def fitted_to(self, enrolments: Sequence[Sequence[PalmFeatures]]) -> Self:
        if not self.refits:
            return self
        fitting = (
            "The projections were fitted on the enrolment images, as in the paper, and never on "
            "the probes. The fusion's weight and the threshold come from the training people."
        )
        return replace(self._fitted(enrolments), fitting=fitting)

    def trained_on(
        self, extraction: Extraction[PalmFeatures], weights: Sequence[float] = WEIGHTS
    ) -> Self:
        """The weight with the lowest equal error rate, and the threshold at that rate."""
        fitted = self._fitted(extraction.enrolments)
        wavelets, patterns = (
            extraction.table(replace(fitted, weight=weight).compare_all) for weight in (1, 0)
        )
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

    def _fitted(self, enrolments: Sequence[Sequence[PalmFeatures]]) -> Self:
        samples = [sample for enrolment in enrolments for sample in enrolment]
        if len(samples) < 2:
            raise DataSetError(f"{self.name} needs two usable images or more to fit on.")
        vectors = _stacked(samples) if self.uses_lpp else []
        fitted = replace(self, projections=tuple(map(fit_lpp, vectors)))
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


def train_wlpp_lbpv(images: Sequence[LabelledImage], folder: Path) -> None:
    extraction = Extraction(WlppLbpv().extract, plan_for(images))
    stored: dict[str, Array] = {}
    for distance in DISTANCES:
        trained = WlppLbpv(distance).trained_on(extraction)
        stored[distance] = np.array([trained.weight, trained.threshold, *trained.scales])
    for vector, projection in zip(_VECTORS, trained.projections, strict=True):
        stored[f"{vector} mean"] = projection.mean.astype(np.float32)
        stored[f"{vector} axes"] = projection.axes.astype(np.float32)
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / "wlpp-lbpv.npz", allow_pickle=False, fitting=trained.fitting, **stored)


def _stacked(samples: Sequence[PalmFeatures]) -> list[Array]:
    return [np.stack([getattr(sample, vector) for sample in samples]) for vector in _VECTORS]
