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

_PEOPLE = 40


def run() -> None:
    times: dict[str, list[float]] = defaultdict(list)
    wrists = [[encode_png(synthetic_frame(200 + w, c)) for c in range(4)] for w in range(_PEOPLE)]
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
        people = [site.api.add(str(number)) for number in range(_PEOPLE)]
        for person, (_, *samples) in zip(people, wrists, strict=True):
            with stopwatch(times["Enrol three images, with the duplicate check"]):
                site.api.enrol(person, *samples).raise_for_status()
        for person, (probe, *_) in zip(people, wrists, strict=True):
            with stopwatch(times["Verify"]):
                site.api.verify(person, probe).raise_for_status()
            with stopwatch(times[f"Identify among {_PEOPLE}"]):
                site.api.identify(probe).raise_for_status()
        site.servers[0].kill()
        with closing(sqlite3.connect(site.folder / "first/site/carpus.sqlite3")) as database:
            for rows in ("matching_sample", "matching_enrolment"):
                database.executescript(f"UPDATE {rows} SET model_version = 'older'")
        site.servers[0].start()
        site.await_ready()
        with stopwatch(times[f"Rebuild {_PEOPLE} enrolments for a new model"]):
            metrics = f"{site.addresses[0]}/metrics"
            eventually(lambda: "to_rebuild 0" in site.api.get(metrics).text)
    row = table("What", "Median")
    for label, taken in times.items():
        row(label, f"{np.median(taken):.0f} ms")
