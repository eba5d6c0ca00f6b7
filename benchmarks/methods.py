"""Every method on every set that fits it, and the papers' own figures."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import SETS, stopwatch, table
from ml.arrays import resize
from ml.evaluation import evaluate
from ml.evaluation.datasets import LabelledImage, read_data_set
from ml.evaluation.protocol import Extraction, plan_for
from ml.methods import SHIPPED, load_method
from ml.methods.masks import generated_label
from ml.methods.unet_matchers import Segmenter
from ml.methods.wlpp_lbpv import DISTANCES, WEIGHTS, PublishedWlppLbpv

_FITTING_SETS = {
    **dict.fromkeys(["unet-siamese", "unet-cnn", "wlpp-lbpv", "wlpp-lbpv:aligned"], SETS),
    **dict.fromkeys(["mcmt", "mcmt:aligned", "carpus:thermal"], ("thermal",)),
}
_PARTS_LEFT_OUT: dict[str, tuple[dict[str, Any], tuple[float, ...]]] = {
    "Nothing": ({}, WEIGHTS),
    "The matched filter": ({"uses_filter": False}, WEIGHTS),
    "LPP": ({"uses_lpp": False}, WEIGHTS),
    "The local vector": ({}, (1,)),
    "The global vector": ({}, (0,)),
}


def run(data: Path, split: str) -> None:
    crops = read_data_set(data / "crops" / split)
    _dice(crops)
    _leave_one_part_out(read_data_set(data / "crops/train"), crops)
    row = table("Method", "Set", "EER", "FNMR", "Accuracy", "F1")
    for name, sets in _FITTING_SETS.items():
        for each in sets:
            found = evaluate(load_method(name), read_data_set(data / each / split))
            eer, fnmr, *_, accuracy, f1 = found.rates.values()
            others = ("too few" if r.shortfall else f"{r.value:.1%}" for r in (fnmr, accuracy, f1))
            row(f"`{name}`", f"`{each}`", f"{eer.value:.2%}", *others)


def run_times(data: Path, split: str) -> None:
    row = table(
        "Method", "Extracting", "Extracting at 3280x2464", "Comparing a pair", "Template size"
    )
    for name, sets in {"carpus": SETS, **_FITTING_SETS}.items():
        images = read_data_set(data / sets[0] / split)[:42]
        found, large = evaluate(method := load_method(name), images), list[float]()
        for image in images[:7]:
            frame = resize(image.read(), 3280, 2464)
            with stopwatch(large):
                method.extract(frame)
        row(
            f"`{name}`",
            *(f"{time:.1f} ms" for time in (found.extraction_milliseconds, np.median(large))),
            f"{1000 * found.comparisons.seconds_a_pair:.2f} ms",
            f"{found.template_bytes:,} bytes",
        )


def _dice(images: list[LabelledImage]) -> None:
    segment = Segmenter((SHIPPED / "unet.tflite").read_bytes())
    frames = [image.read() for image in images]
    found = np.array([segment(frame).veins for frame in frames])
    labels = np.array([generated_label(frame, segment.size) for frame in frames])
    dice = 2 * (found & labels).sum() / (found.sum() + labels.sum())
    print(f"The U-Net on crops: Dice {dice:.3f}, pixel accuracy {(found == labels).mean():.1%}\n")


def _leave_one_part_out(training: list[LabelledImage], images: list[LabelledImage]) -> None:
    row = table("Left out", *(f"{name.title()}: enrolled, others" for name in DISTANCES))
    for label, (switches, weights) in _PARTS_LEFT_OUT.items():
        extraction = Extraction(PublishedWlppLbpv(**switches).extract, plan_for(training))
        cells = []
        for distance in DISTANCES:
            trained = PublishedWlppLbpv(distance, **switches).trained_on(extraction, weights)
            both = (evaluate(replace(trained, refits=refits), images) for refits in (True, False))
            cells.append(", ".join(f"{each.curve.equal_error()[0]:.1%}" for each in both))
        row(label, *cells)
    print()
