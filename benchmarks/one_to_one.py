"""A frame against an enrolment of four, on one core, taking turns with the peer."""

import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.measure import enrol_all, stopwatch, table
from ml import Engine, Template
from ml.arrays import Array, resize
from ml.engine.silhouette import locate_silhouette

_SIZES = ((376, 280), (640, 480), (3280, 2464))
_PEER = "bob.bio.vein, on a limb already located at 96x96"


def run(engine: Engine, data: Path, split: str, peer_python: Path | None) -> None:
    if peer_python is None:
        sys.exit("Pass --peer-python, or run `make bench`, which installs the peer.")
    plan, enrolments = enrol_all(engine, data / "hands" / split)
    times: dict[str, list[float]] = defaultdict(list)
    with (
        tempfile.NamedTemporaryFile(suffix=".npy") as file,
        subprocess.Popen(
            [peer_python, "-P", Path(__file__).with_name("peer.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        ) as peer,
    ):
        assert peer.stdin
        assert peer.stdout
        for probe in plan.probes[::3]:
            images = (probe, *plan.enrolments[probe.identity])
            np.save(file.name, [_for_peer(image.read()) for image in images])
            print(file.name, file=peer.stdin, flush=True)
            times[_PEER].append(float(peer.stdout.readline()))
            stored = [template.to_bytes() for template in enrolments[probe.identity]]
            for width, height in _SIZES:
                frame = resize(probe.read(), width, height)
                with stopwatch(times[f"Carpus, {width}x{height}"]):
                    enrolment = [Template.from_bytes(template) for template in stored]
                    engine.compare(engine.extract(frame), enrolment)
    row = table("Extraction and comparison", "Median", "Against the peer")
    for label, taken in times.items():
        row(
            label,
            f"{np.median(taken):.1f} ms",
            f"{np.median(times[_PEER]) / np.median(taken):.1f}x",
        )


def _for_peer(frame: Array) -> list[Array]:
    limb = locate_silhouette(frame)
    return [resize(layer, 96, 96).astype(np.float64) for layer in (limb.canvas, limb.mask)]
