"""Enrol each hand from its first session, and compare every later image with every hand."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import product
from multiprocessing import get_context

import numpy as np
from tqdm import tqdm

from ml.arrays import Array
from ml.engine.align import align
from ml.engine.engine import Engine
from ml.engine.runtime import limit_threads
from ml.engine.template import Template
from ml.errors import DataSetError, PoorFrameError
from ml.evaluation.datasets import LabelledImage, by_identity

# A worker prepares one block at a time, which bounds its memory whatever the data set's size.
_BLOCK = 32


@dataclass(frozen=True)
class Plan:
    enrolments: dict[str, list[LabelledImage]]
    probes: list[LabelledImage]
    is_single_session: bool


@dataclass(frozen=True)
class Comparisons:
    """`merits` is probes x enrolments. It holds NaN where either side was refused."""

    plan: Plan
    merits: Array
    refusals: dict[LabelledImage, str]

    @property
    def mated(self) -> Array:
        identities = np.array([probe.identity for probe in self.plan.probes])
        return np.asarray(identities[:, None] == np.array(list(self.plan.enrolments)))


def plan_for(images: Sequence[LabelledImage]) -> Plan:
    is_single_session = len({image.session for image in images}) == 1
    enrolments, probes = {}, []
    for identity, own in by_identity(images).items():
        own = sorted(own, key=lambda image: image.session)
        first_session = sum(image.session == own[0].session for image in own)
        count = math.ceil(len(own) / 2) if is_single_session else first_session
        enrolments[identity] = own[:count]
        probes += own[count:]
    if len(enrolments) < 2 or not probes:
        raise DataSetError("An evaluation needs two hands or more, and one with a second image.")
    return Plan(enrolments, probes, is_single_session)


def compare_all(engine: Engine, plan: Plan, read: Callable[[LabelledImage], Array]) -> Comparisons:
    enrolled = [image for images in plan.enrolments.values() for image in images]
    templates, refusals = {}, {}
    for image in tqdm(dict.fromkeys(enrolled + plan.probes), "Extracting", disable=None):
        try:
            templates[image] = engine.extract(read(image))
        except PoorFrameError as error:
            refusals[image] = str(error.flaw)
    merits = align_all(
        [templates.get(probe) for probe in plan.probes],
        [[templates[i] for i in images if i in templates] for images in plan.enrolments.values()],
    )
    return Comparisons(plan, merits, refusals)


def align_all(probes: Sequence[Template | None], enrolments: Sequence[Sequence[Template]]) -> Array:
    """The merits of probes x enrolments, on all the processor's cores."""
    merits = np.empty((len(probes), len(enrolments)))
    blocks = list(product(_blocks(len(probes)), _blocks(len(enrolments))))
    workers = max(1, min(len(blocks), os.cpu_count() or 1))
    with ProcessPoolExecutor(workers, get_context("spawn"), limit_threads, (1,)) as pool:
        results = pool.map(
            _align_block, [probes[rows] for rows, _ in blocks], [enrolments[c] for _, c in blocks]
        )
        for block, result in zip(
            blocks, tqdm(results, "Comparing", len(blocks), disable=None), strict=True
        ):
            merits[block] = result
    return merits


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, count, _BLOCK)]


def _align_block(
    probes: Sequence[Template | None], enrolments: Sequence[Sequence[Template]]
) -> Array:
    merits = np.full((len(probes), len(enrolments)), np.nan)
    for (row, probe), (column, enrolment) in product(enumerate(probes), enumerate(enrolments)):
        if probe and enrolment:
            references = [template.pattern for template in enrolment]
            merits[row, column] = align(probe.pattern, references).merit
    return merits
