"""Search for real hands among up to 100,000, the rest being distractors made from `train`."""

import os
import resource
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import trange

from benchmarks.measure import enrol_all, stopwatch, table
from ml import Engine, Gallery, Template
from ml.engine.batch import align_all
from ml.engine.gallery import summarise
from ml.evaluation.datasets import read_data_set
from ml.synthetic.distractors import Distractors

_SIZES = (1000, 10_000, 100_000)
_SAMPLES = 4


def run(engine: Engine, data: Path, split: str) -> None:
    plan, real = enrol_all(engine, data / "hands" / split)
    frames = [probe.read() for probe in plan.probes]
    owners = [probe.identity for probe in plan.probes]
    parents = [image.read() for image in read_data_set(data / "hands/train")[::3]]
    distractors = Distractors(engine, [engine.extract(f) for p in parents for f in (p, p[:, ::-1])])

    probes = [engine.extract(frame) for frame in frames]
    merits = align_all(probes, list(real.values()))
    found = np.array(list(real))[merits.argmax(axis=1)] == owners
    print(f"Rank 1 when comparing with all {len(real)} in full: {found.mean():.1%}\n")
    _compare_difficulty(
        engine, probes[::3], [own[0] for own in real.values()], distractors, owners[::3], list(real)
    )
    del probes

    row = table(
        "Hands", "Median", "95th percentile", "Rank 1", "Missed", "False identifications", "Memory"
    )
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
            first = missed = false = 0
            threshold = engine.search_threshold(size)
            for frame, owner in zip(frames, owners, strict=True):
                with stopwatch(times):
                    ranked = gallery.search(engine, engine.extract(frame), fetch)
                first += ranked[0][0] == owner
                missed += ranked[0][0] != owner or ranked[0][1].score < threshold
                false += any(key != owner and match.score >= threshold for key, match in ranked)
            row(
                f"{size:,}",
                *(f"{time:.0f} ms" for time in np.percentile(times, [50, 95])),
                f"{first / len(frames):.1%}",
                f"{missed / len(frames):.1%}",
                f"{false} of {len(frames)}",
                f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB",
            )


def _compare_difficulty(
    engine: Engine,
    probes: list[Template],
    real: list[Template],
    distractors: Distractors,
    owners: list[str],
    identities: list[str],
) -> None:
    is_stranger = np.array(owners)[:, None] != identities
    row = table(
        "Strangers", "Score: median, 99th, 99.9th percentile", "Embedding likeness: the same"
    )
    poses = np.stack([engine.posed_embeddings(probe) for probe in probes])
    for label, others in (
        ("Real", real),
        ("Distractors", [distractors[n] for n in range(len(real))]),
    ):
        scores = engine.model.calibration.evidence(align_all(probes, [[other] for other in others]))
        embeddings = np.stack(
            [other.embedding / np.linalg.norm(other.embedding) for other in others]
        )
        likeness = (poses @ embeddings.T).max(axis=1)
        percentiles = (np.percentile(v[is_stranger], [50, 99, 99.9]) for v in (scores, likeness))
        row(label, *(", ".join(f"{value:.2f}" for value in values) for values in percentiles))
    print()
