"""Align many probes with many enrolments, on all the processor's cores."""

import os
from collections.abc import Sequence
from itertools import product

import numpy as np
from loky import ProcessPoolExecutor

from ml.arrays import Array
from ml.engine.align import align
from ml.engine.runtime import limit_threads
from ml.engine.template import Template
from ml.progress import tracked

# A worker prepares one block at a time, which bounds its memory whatever the data set's size.
_BLOCK = 32


def align_all(probes: Sequence[Template | None], enrolments: Sequence[Sequence[Template]]) -> Array:
    """The merits of probes x enrolments. NaN where a probe is missing or an enrolment empty."""
    blocks = list(product(_blocks(len(probes)), _blocks(len(enrolments))))
    if len(blocks) < 2:
        return _align_block(probes, enrolments)
    merits = np.empty((len(probes), len(enrolments)))
    workers = min(len(blocks), os.cpu_count() or 1)
    # Unlike the standard pool, loky's does not run the caller's script again in each worker.
    with ProcessPoolExecutor(workers, initializer=limit_threads, initargs=(1,)) as pool:
        results = pool.map(
            _align_block, [probes[rows] for rows, _ in blocks], [enrolments[c] for _, c in blocks]
        )
        for block, result in zip(blocks, tracked(results, "Comparing", len(blocks)), strict=True):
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
