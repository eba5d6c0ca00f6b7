"""Marattukalam et al., Sensors 23(6), 3132, 2023: a U-Net's masks, matched by a second network.

Scores are the matcher's probability, from 0 to 1, at its best over the enrolment.
"""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ml.arrays import Array, to_bytes
from ml.engine.runtime import Network
from ml.method import Features, Method, best_of_each
from ml.methods.masks import ZOOM, Mask, enhanced, generated_label, placed
from ml.methods.pair_network import PairNetwork
from ml.progress import tracked

UNET, SIAMESE_RECORD = "unet.tflite", "unet-siamese.json"


class Segmenter:
    def __init__(self, content: bytes) -> None:
        self._unet = Network(content)
        self.size = self._unet.input_size

    def __call__(self, frame: Array) -> Mask:
        image = enhanced(frame, self.size)[..., None] / np.float32(255)
        return Mask(self._unet(image)["veins"][..., 0] > 0.5)


class _OnMasks(Method[Features]):
    threshold = 0.5

    def __init__(self, name: str, fitting: str, unet: bytes) -> None:
        self.name, self.fitting = name, fitting
        self.segment = Segmenter(unet)

    def stages(self, frame: Array) -> dict[str, Array]:
        return {
            "Enhanced by CLAHE": enhanced(frame, self.segment.size),
            "Generated label": to_bytes(generated_label(frame, self.segment.size)),
            "U-Net's mask": to_bytes(self.segment(frame).veins),
        }


@dataclass(frozen=True, eq=False)
class Embedding:
    vector: Array

    def to_bytes(self) -> bytes:
        return self.vector.astype("<f4").tobytes()


class UNetSiamese(_OnMasks[Embedding]):
    def __init__(self, name: str, unet: bytes, arm: bytes, record: dict[str, Any]) -> None:
        super().__init__(name, record["fitting"], unet)
        self._arm = Network(arm)
        self._slope, self._offset = record["slope"], record["offset"]

    def extract(self, frame: Array) -> Embedding:
        mask = placed(self.segment(frame).veins, (self._arm.input_size,) * 2, ZOOM)
        return Embedding(self._arm(mask[..., None])["embedding"])

    def compare(self, probe: Embedding, enrolment: Sequence[Embedding]) -> float:
        distances = np.linalg.norm([each.vector - probe.vector for each in enrolment], axis=1)
        return float((0.5 + 0.5 * np.tanh((self._slope * distances + self._offset) / 2)).max())


class UNetPairs(_OnMasks[Mask]):
    """The matcher sees both masks at once, so nothing of a comparison can be prepared."""

    def __init__(self, name: str, fitting: str, unet: bytes, network: PairNetwork) -> None:
        super().__init__(name, fitting, unet)
        self._network = network

    def extract(self, frame: Array) -> Mask:
        return self.segment(frame)

    def compare(self, probe: Mask, enrolment: Sequence[Mask]) -> float:
        return max(self._against(probe, [self._input(mask, 1) for mask in enrolment]))

    def compare_all(self, probes: Sequence[Mask], enrolments: Sequence[Sequence[Mask]]) -> Array:
        references = [self._input(mask, 1) for enrolment in enrolments for mask in enrolment]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            rows = pool.map(lambda probe: self._against(probe, references), probes)
            scores = np.array(list(tracked(rows, "Comparing", len(probes))))
        return best_of_each(scores, enrolments)

    def _against(self, probe: Mask, references: list[Array]) -> list[float]:
        first = self._input(probe, 0)
        return [self._network(first, second) for second in references]

    def _input(self, mask: Mask, side: int) -> Array:
        return placed(mask.veins, self._network.shapes[side], ZOOM)


def load_unet_matcher(name: str, weights: Path) -> Method[Any]:
    record = json.loads((weights / f"{name}.json").read_text())
    unet, matcher = ((weights / file).read_bytes() for file in (UNET, f"{name}.tflite"))
    if name == "unet-siamese":
        return UNetSiamese(name, unet, matcher, record)
    return UNetPairs(name, record["fitting"], unet, PairNetwork(matcher))
