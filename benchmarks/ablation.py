"""The error rates with each network replaced by untrained filters. Nothing is trained again."""

from pathlib import Path

from benchmarks.measure import table
from ml import Engine
from ml.arrays import Array
from ml.engine.filters import filtered_descriptors, filtered_veins
from ml.engine.inputs import Segmentation, log_canvas, unet_input
from ml.engine.locate import Limb
from ml.evaluation import evaluate
from ml.evaluation.datasets import read_data_set

# The two sets that leave room to differ.
_SETS = ("wrists", "crops")


class WithoutUNet(Engine):
    def segment(self, limb: Limb) -> Segmentation:
        veins = filtered_veins(log_canvas(limb), limb.mask)
        return Segmentation(unet_input(limb)[..., 1], veins, limb.mask, blurred=0)


class WithoutSiamese(Engine):
    def describe(self, limb: Limb, segmentation: Segmentation) -> Array:
        return filtered_descriptors(segmentation.veins, segmentation.skin)


def run(engine: Engine, data: Path, split: str) -> None:
    row = table("Taken out", *(f"`{name}`" for name in _SETS))
    sets = [read_data_set(data / name / split) for name in _SETS]
    variants = {"U-Net": WithoutUNet, "Siamese network": WithoutSiamese}
    for label, variant in variants.items():
        rates = (evaluate(variant(engine.model), images).rates.values() for images in sets)
        row(label, *(f"{eer.value:.2%}, {fnmr.value:.1%}" for eer, fnmr, *_ in rates))
