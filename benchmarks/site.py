"""Whole commands and HTTP calls, on a new site and synthetic 640x480 frames."""

import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import httpx
import numpy as np

from benchmarks.measure import stopwatch, table
from benchmarks.running_site import CARPUS, running_site
from ml.images import encode_png
from ml.synthetic import synthetic_frame

_PEOPLE = 40


def run() -> None:
    times: dict[str, list[float]] = defaultdict(list)
    wrists = [[encode_png(synthetic_frame(200 + w, c)) for c in range(4)] for w in range(_PEOPLE)]
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.png") for number in (0, 1)]
        for file, png in zip(files, wrists[0], strict=False):
            file.write_bytes(png)
        for _ in range(5):
            with stopwatch(times["`carpus compare`, as a whole process"]):
                subprocess.run([CARPUS, "compare", *files], check=True, capture_output=True)

    with running_site() as site:
        times["`carpus serve`, until it answers"] = site.start_up
        _time_calls(site.api, wrists, times)
    row = table("What", "Median")
    for label, taken in times.items():
        row(label, f"{np.median(taken):.0f} ms")


def _time_calls(
    api: httpx.Client, wrists: list[list[bytes]], times: dict[str, list[float]]
) -> None:
    people = []
    for number, (_, *samples) in enumerate(wrists):
        details = {"external_id": str(number), "name": str(number), "consent": True}
        people.append(api.post("people/", json=details).json()["id"])
        with stopwatch(times["Enrol three images, with the duplicate check"]):
            images = [("images", sample) for sample in samples]
            path = f"people/{people[-1]}/enrolments/"
            api.post(path, data={"side": "left"}, files=images).raise_for_status()
    for person, (probe, *_) in zip(people, wrists, strict=True):
        for label, path in (("Verify", "verify/"), (f"Identify among {_PEOPLE}", "identify/")):
            with stopwatch(times[label]):
                api.post(path, data={"person": person}, files={"image": probe}).raise_for_status()
