"""Whole commands and HTTP calls, on a new site and synthetic 640x480 frames."""

import sqlite3
import subprocess
from collections import defaultdict
from contextlib import closing

import numpy as np

from benchmarks.measure import stopwatch, table
from benchmarks.running_site import CARPUS, new_site
from benchmarks.services import eventually
from ml.images import encode_png
from ml.synthetic import synthetic_frame

_SIZES = (40, 400)


def run() -> None:
    columns = [_medians(size) for size in _SIZES]
    row = table("What", *(f"{size} people" for size in _SIZES))
    for label in columns[0]:
        row(label, *(f"{column[label]:,.0f} ms" for column in columns))


def _medians(size: int) -> dict[str, float]:
    times: dict[str, list[float]] = defaultdict(list)
    wrists = [[encode_png(synthetic_frame(200 + w, c)) for c in range(4)] for w in range(size)]
    with new_site() as site:
        files = [site.folder / f"{number}.png" for number in (0, 1)]
        for file, png in zip(files, wrists[0], strict=False):
            file.write_bytes(png)
        for _ in range(5):
            with stopwatch(times["`carpus compare`, as a whole process"]):
                subprocess.run([CARPUS, "compare", *files], check=True, capture_output=True)
        with stopwatch(times["`carpus serve`, until it is ready"]):
            site.add_server()
            site.await_ready()
        people = [site.api.add(str(number)) for number in range(size)]
        for person, (_, *samples) in zip(people, wrists, strict=True):
            with stopwatch(times["Enrol three images, with the duplicate check"]):
                site.api.enrol(person, *samples).raise_for_status()
        for person, (probe, *_) in list(zip(people, wrists, strict=True))[-_SIZES[0] :]:
            with stopwatch(times["Verify"]):
                site.api.verify(person, probe).raise_for_status()
            with stopwatch(times["Identify"]):
                site.api.identify(probe).raise_for_status()
        site.servers[0].kill()
        with closing(sqlite3.connect(site.folder / "first/site/carpus.sqlite3")) as database:
            for rows in ("matching_sample", "matching_enrolment"):
                database.executescript(f"UPDATE {rows} SET model_version = 'older'")
        site.servers[0].start()
        site.await_ready()
        with stopwatch(times["Rebuild every enrolment, as after an upgrade"]):
            metrics = f"{site.addresses[0]}/metrics"
            eventually(lambda: "to_rebuild 0" in site.api.get(metrics).text, 300)
    return {label: float(np.median(taken)) for label, taken in times.items()}
