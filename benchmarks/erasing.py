"""Erase one person on a site that holds a month of frames, of which one in ten matched nobody."""

import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from uuid import UUID

from benchmarks.measure import table
from benchmarks.running_site import RunningSite, running_site
from benchmarks.services import eventually
from ml.images import encode_jpeg, encode_png
from ml.synthetic import synthetic_frame
from webapp.cli.site import open_database

# The larger is 300 people who each pass a door twice a day.
_FRAMES = (1_800, 18_000)
_ERASED, _COLLEAGUE = 200, 201
# The erased person's own wrist is among those that were missed.
_MISSED_WRISTS = (_ERASED, *range(300, 319))


def run() -> None:
    row = table("Frames", "Matched nobody", "Answered in", "Searched in", "Theirs", "Deleted")
    for frames in _FRAMES:
        with running_site() as site:
            erased, colleague = (
                site.api.enrolled(
                    str(wrist), *(encode_png(synthetic_frame(wrist, n)) for n in (1, 2, 3))
                )
                for wrist in (_ERASED, _COLLEAGUE)
            )
            fill = [sys.executable, "-m", "benchmarks.erasing", colleague, str(frames)]
            subprocess.run(fill, env=site.variables(), check=True)
            start = time.monotonic()
            site.api.delete(f"people/{erased}/").raise_for_status()
            answered = time.monotonic() - start
            eventually(lambda: not _count(site, "matching_pendingerasure"), 600)
            row(
                f"{frames:,}",
                f"{frames // 10:,}",
                f"{1000 * answered:.0f} ms",
                f"{time.monotonic() - start:.1f} s",
                frames // 10 // len(_MISSED_WRISTS),
                frames - _count(site, "matching_probe"),
            )


def _count(site: RunningSite, rows: str) -> int:
    with closing(sqlite3.connect(site.folder / "first/site/carpus.sqlite3")) as database:
        return int(database.execute(f"SELECT count(*) FROM {rows}").fetchone()[0])


def _fill(colleague: UUID, frames: int) -> None:
    from webapp.attempts.models import Attempt, Probe
    from webapp.core.database import write_transaction
    from webapp.enrolments.models import Sample

    sample = Sample.objects.filter(person=colleague)[0]
    own, *missed = (
        encode_jpeg(synthetic_frame(wrist, 0)) for wrist in (_COLLEAGUE, *_MISSED_WRISTS)
    )
    with write_transaction():
        for number in range(frames):
            attempt = Attempt(kind="identify", progress="done", decision="no_match")
            if number % 10:
                attempt.decision, attempt.person, attempt.reference = "match", sample.person, sample
            attempt.save()
            probe = Probe(attempt=attempt)
            probe.seal("image", own if number % 10 else missed[number // 10 % len(missed)])
            probe.save(force_insert=True)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "webapp.settings"
    open_database()
    _fill(UUID(sys.argv[1]), int(sys.argv[2]))
