"""Compare many probes with many enrolments, on all the processor's cores."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product

import numpy as np
from loky import ProcessPoolExecutor, cpu_count

from ml.arrays import Array
from ml.engine.fixed_pattern import WITNESSES
from ml.engine.runtime import limit_threads
from ml.engine.template import Template
from ml.progress import tracked

Compare = Callable[[Template, Sequence[Template], list[Template]], float]

# A worker prepares one block at a time, which bounds its memory whatever the data set's size.
_BLOCK = 48


def compare_in_blocks(
    compare: Compare, probes: Sequence[Template], enrolments: Sequence[Sequence[Template]]
) -> Array:
    """Probes x enrolments. `compare` also gets a sample of each enrolment made next to that one."""
    blocks = list(product(_blocks(len(probes)), _blocks(len(enrolments))))
    results = np.empty((len(probes), len(enrolments)))
    work = partial(_compare_block, compare)
    witnesses = [_neighbours(enrolments, place) for place in range(len(enrolments))]
    parts = (
        [probes[rows] for rows, _ in blocks],
        [enrolments[columns] for _, columns in blocks],
        [witnesses[columns] for _, columns in blocks],
    )
    workers = min(len(blocks), cpu_count())
    # Unlike the standard pool, loky's does not run the caller's script again in each worker.
    with ProcessPoolExecutor(max(1, workers), initializer=limit_threads, initargs=(1,)) as pool:
        done = pool.map(work, *parts) if workers > 1 else map(work, *parts)
        for block, result in zip(blocks, tracked(done, "Comparing", len(blocks)), strict=True):
            results[block] = result
    return results


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, count, _BLOCK)]


def _neighbours(enrolments: Sequence[Sequence[Template]], place: int) -> list[Template]:
    start = max(0, min(place - WITNESSES // 2, len(enrolments) - WITNESSES - 1))
    places = range(start, min(start + WITNESSES + 1, len(enrolments)))
    return [enrolments[other][0] for other in places if other != place]


def _compare_block(
    compare: Compare,
    probes: Sequence[Template],
    enrolments: Sequence[Sequence[Template]],
    witnesses: Sequence[Sequence[Template]],
) -> Array:
    # Copies, so that what is prepared for a comparison is let go afterwards.
    copy = cache(replace)
    columns = [
        (list(map(copy, enrolment)), list(map(copy, others)))
        for enrolment, others in zip(enrolments, witnesses, strict=True)
    ]
    return np.array([[compare(probe, *each) for each in columns] for probe in map(replace, probes)])
