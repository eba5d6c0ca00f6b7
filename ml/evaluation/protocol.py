"""Enrol each hand from its first session, and compare every later image with every hand."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from ml.arrays import Array
from ml.errors import DataSetError, Flaw, PoorFrameError
from ml.evaluation.datasets import LabelledImage, by_identity
from ml.method import Features, Method
from ml.progress import tracked


@dataclass(frozen=True)
class Plan:
    enrolments: dict[str, list[LabelledImage]]
    probes: list[LabelledImage]
    is_single_session: bool

    @property
    def mated(self) -> Array:
        """Probes x enrolments."""
        identities = np.array([probe.identity for probe in self.probes])
        return np.asarray(identities[:, None] == np.array(list(self.enrolments)))

    def balanced_pairs(self, rng: np.random.Generator) -> list[tuple[LabelledImage, LabelledImage]]:
        """Each probe with one image of its own hand, and then with one of another hand."""
        identities = list(self.enrolments)
        places = {identity: place for place, identity in enumerate(identities)}
        pairs = []
        for probe in self.probes:
            other = (places[probe.identity] + rng.integers(1, len(places))) % len(places)
            for identity in (probe.identity, identities[other]):
                images = self.enrolments[identity]
                pairs.append((probe, images[rng.integers(len(images))]))
        return pairs


def plan_for(images: Sequence[LabelledImage]) -> Plan:
    hands = by_identity(images)
    is_single_session = all(len({image.session for image in own}) == 1 for own in hands.values())
    enrolments, probes = {}, []
    for identity, own in hands.items():
        own = sorted(own, key=lambda image: image.session)
        first_session = sum(image.session == own[0].session for image in own)
        count = math.ceil(len(own) / 2) if is_single_session else first_session
        enrolments[identity] = own[:count]
        probes += own[count:]
    if len(enrolments) < 2 or not probes:
        raise DataSetError("An evaluation needs two hands or more, and one with a second image.")
    return Plan(enrolments, probes, is_single_session)


class Extraction(Generic[Features]):
    """The features of a plan's images, and why the others were refused."""

    def __init__(self, extract: Callable[[Array], Features], plan: Plan) -> None:
        self.plan = plan
        self.features: dict[LabelledImage, Features] = {}
        self.refusals: dict[LabelledImage, str] = {}
        self.seconds: list[float] = []
        enrolled = [image for images in plan.enrolments.values() for image in images]
        images = dict.fromkeys(enrolled + plan.probes)
        for image in tracked(images, "Extracting", len(images)):
            frame, start = image.read(), time.perf_counter()
            try:
                self.features[image] = extract(frame)
            except PoorFrameError as error:
                self.refusals[image] = str(error.flaw)
            self.seconds.append(time.perf_counter() - start)
        self._all_enrolments = [self._usable(images) for images in plan.enrolments.values()]
        self.enrolments = [enrolment for enrolment in self._all_enrolments if enrolment]
        self.probes = self._usable(plan.probes)

    def table(self, compare: Callable[[list[Features], list[list[Features]]], Array]) -> Array:
        """Probes x enrolments, with NaN where either side was refused."""
        can_compare = self.probes and self.enrolments
        return self.with_refusals(compare(self.probes, self.enrolments) if can_compare else np.nan)

    def with_refusals(self, scores: Array | float) -> Array:
        """From the scores of the usable probes and enrolments, to the whole table."""
        rows = np.array([probe in self.features for probe in self.plan.probes])
        columns = np.array([bool(enrolment) for enrolment in self._all_enrolments])
        table = np.full((len(rows), len(columns)), np.nan)
        table[np.ix_(rows, columns)] = scores
        return table

    def _usable(self, images: list[LabelledImage]) -> list[Features]:
        return [self.features[image] for image in images if image in self.features]


@dataclass(frozen=True)
class Comparisons:
    """`pair_scores` has a row for each probe: its true pair, then its false one."""

    method: Method[Any]
    extraction: Extraction[Any]
    scores: Array
    pair_scores: Array
    seconds_a_pair: float


def compare_all(method: Method[Features], plan: Plan) -> Comparisons:
    extraction = Extraction(method.extract, plan)
    if not extraction.enrolments:
        flaw = next(iter(extraction.refusals.values()))
        raise DataSetError(f"It refused every image to enrol. For the first: {Flaw(flaw).advice}")
    method, features = method.fitted_to(extraction.enrolments), extraction.features
    start = time.perf_counter()
    pair_scores = [
        method.compare(features[probe], [features[other]])
        if probe in features and other in features
        else np.nan
        for probe, other in plan.balanced_pairs(np.random.default_rng(0))
    ]
    seconds_a_pair = (time.perf_counter() - start) / len(pair_scores)
    scores = extraction.table(method.compare_all)
    return Comparisons(method, extraction, scores, np.reshape(pair_scores, (-1, 2)), seconds_a_pair)
