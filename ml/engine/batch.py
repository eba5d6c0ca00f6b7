"""Compare many probes with many enrolments, on all the processor's cores."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from loky import ProcessPoolExecutor, cpu_count

from ml.arrays import Array
from ml.engine.runtime import limit_threads
from ml.engine.template import Template
from ml.progress import tracked

Compare = Callable[[Template, Sequence[Template]], float]

# A worker prepares one block at a time, which bounds its memory whatever the data set's size.
_BLOCK = 48


def compare_in_blocks(
    compare: Compare, probes: Sequence[Template], enrolments: Sequence[Sequence[Template]]
) -> Array:
    """Probes x enrolments."""
    blocks = list(product(_blocks(len(probes)), _blocks(len(enrolments))))
    results = np.empty((len(probes), len(enrolments)))
    work = partial(_compare_block, compare)
    parts = ([probes[rows] for rows, _ in blocks], [enrolments[columns] for _, columns in blocks])
    workers = min(len(blocks), cpu_count())
    # Unlike the standard pool, loky's does not run the caller's script again in each worker.
    with ProcessPoolExecutor(max(1, workers), initializer=limit_threads, initargs=(1,)) as pool:
        done = pool.map(work, *parts) if workers > 1 else map(work, *parts)
        for block, result in zip(blocks, tracked(done, "Comparing", len(blocks)), strict=True):
            results[block] = result
    return results


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, count, _BLOCK)]


def _compare_block(
    compare: Compare, probes: Sequence[Template], enrolments: Sequence[Sequence[Template]]
) -> Array:
    # Copies, so that what is prepared for a comparison is let go afterwards.
    enrolments = [[replace(sample) for sample in enrolment] for enrolment in enrolments]
    return np.array(
        [[compare(probe, each) for each in enrolments] for probe in map(replace, probes)]
    )
