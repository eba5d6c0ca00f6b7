"""Search for real hands among up to 100,000, the rest being distractors made from `train`."""

import os
import resource
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from tqdm import trange

from benchmarks.measure import enrol_all, stopwatch, table
from ml import Engine, Gallery, PoorFrameError, Template
from ml.engine.gallery import summarise
from ml.evaluation.datasets import read_data_set
from ml.synthetic.distractors import Distractors

_SIZES = (10_000, 100_000)
_SAMPLES = 4
# For each set, the `train` set and the share of its rows that show the same stretch of the limb.
_PARENTS = {"hands": ("hands", 1.0), "wrists": ("wrists", 1.0), "rolled": ("hands", 0.6)}


def run(engine: Engine, data: Path, split: str) -> None:
    row = table(
        "Set",
        "Hands",
        "Median",
        "95th percentile",
        "Missed",
        "Missed when comparing with all",
        "False identifications",
        "Memory",
    )
    for name, (source, share) in _PARENTS.items():
        if (data / name / split).exists():
            distractors = Distractors(
                engine, list(_parents(engine, data / source / "train", share))
            )
            for cells in _searches(engine, data / name / split, distractors):
                row(f"`{name}`", *cells)


def _parents(engine: Engine, folder: Path, share: float) -> Iterator[Template]:
    for image in read_data_set(folder)[::3]:
        frame = image.read()
        frame = frame[: round(share * len(frame))]
        with suppress(PoorFrameError):
            yield from (engine.extract(frame), engine.extract(frame[:, ::-1]))


def _searches(engine: Engine, folder: Path, distractors: Distractors) -> Iterator[tuple[str, ...]]:
    plan, real = enrol_all(engine, folder)
    gallery: Gallery[str | int] = Gallery()
    stored = {key: [template.to_bytes() for template in own] for key, own in real.items()}
    for key, templates in real.items():
        gallery.put(key, summarise(templates))
    size_of_one = len(distractors[0].to_bytes())
    with tempfile.TemporaryFile() as disk:

        def fetch(keys: Sequence[str | int]) -> dict[str | int, list[Template]]:
            """Read from disk, as a site does. A distractor costs four samples too."""
            return {
                key: [
                    Template.from_bytes(template)
                    for template in (
                        stored[key]
                        if isinstance(key, str)
                        else [os.pread(disk.fileno(), size_of_one, key * size_of_one)] * _SAMPLES
                    )
                ]
                for key in keys
            }

        for size in _SIZES:
            for number in trange(len(gallery) - len(real), size - len(real), disable=None):
                distractor = distractors[number]
                os.pwrite(disk.fileno(), distractor.to_bytes(), number * size_of_one)
                gallery.put(number, summarise([distractor]))
            times: list[float] = []
            found = findable = false = 0
            threshold, count = engine.search_threshold(size), len(plan.probes)
            for image in plan.probes:
                frame, owner = image.read(), image.identity
                with suppress(PoorFrameError):
                    with stopwatch(times):
                        probe = engine.extract(frame)
                        ranked = gallery.search(engine, probe, fetch)
                    found += ranked[0][0] == owner and ranked[0][1].score >= threshold
                    false += any(key != owner and match.score >= threshold for key, match in ranked)
                    # Comparing with all finds no more than those whose own hand scores enough.
                    findable += engine.compare(probe, real[owner]) >= threshold
            yield (
                f"{size:,}",
                *(f"{time:.0f} ms" for time in np.percentile(times, [50, 95])),
                *(f"{1 - each / count:.1%}" for each in (found, findable)),
                f"{false} of {count}",
                f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB",
            )
