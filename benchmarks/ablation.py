"""The error rates with each network replaced by untrained filters. Nothing is trained again."""

from pathlib import Path

from benchmarks.measure import table
from ml import Engine
from ml.arrays import Array
from ml.engine.align import Alignment
from ml.engine.filters import filtered_descriptors, filtered_veins
from ml.engine.inputs import Segmentation, log_canvas, unet_input
from ml.engine.limb import Limb
from ml.engine.silhouette import locate_silhouette
from ml.evaluation import evaluate
from ml.evaluation.datasets import read_data_set

# Forearms before a desk, on which every network has work to do.
_SET = "backdrop"


class WithoutLocator(Engine):
    def locate(self, frame: Array) -> Limb:
        return locate_silhouette(frame)


class WithoutUNet(Engine):
    def segment(self, limb: Limb) -> Segmentation:
        veins = filtered_veins(log_canvas(limb), limb.mask)
        return Segmentation(unet_input(limb)[..., 1], veins, limb.mask, blurred=0)


class WithoutComparator(Engine):
    def merit(self, alignment: Alignment) -> float:
        return alignment.overlap.merit


class WithoutSiamese(WithoutComparator):
    def describe(self, limb: Limb, segmentation: Segmentation) -> Array:
        return filtered_descriptors(segmentation.veins, segmentation.skin)


def run(engine: Engine, data: Path, split: str) -> None:
    row = table("Taken out", "Refused", "EER", "FNMR at FMR 0.01%")
    images = read_data_set(data / _SET / split)
    variants = {
        "Locator": WithoutLocator,
        "U-Net": WithoutUNet,
        "Comparator": WithoutComparator,
        "Whole Siamese network": WithoutSiamese,
    }
    for label, variant in variants.items():
        rates = evaluate(variant(engine.model), images).rates
        row(label, *(f"{rates[name].value:.1%}" for name in ("FTA", "EER", "FNMR at FMR 0.01%")))
