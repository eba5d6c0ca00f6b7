"""Pages, calls and commands on an embedded site of two sizes."""

import subprocess
import sys
from collections import defaultdict
from datetime import date, timedelta
from functools import partial

from benchmarks.measure import slowest_median, table
from benchmarks.running_site import RunningSite, megabytes, new_site
from ml.images import encode_png
from ml.synthetic import synthetic_frame

_SIZES = (10_000, 100_000)


def run() -> None:
    found: dict[str, list[str]] = defaultdict(list)
    for size in _SIZES:
        with new_site() as site:
            fill = [sys.executable, "-m", "benchmarks.filling", str(size)]
            subprocess.run(fill, env=site.variables(), check=True, stderr=subprocess.DEVNULL)
            for label, figure in _measure(site, size).items():
                found[label].append(figure)
    row = table("What", *(f"{size:,} people, {10 * size:,} attempts" for size in _SIZES))
    for label, figures in found.items():
        row(label, *figures)


def _measure(site: RunningSite, size: int) -> dict[str, str]:
    def start() -> None:
        site.add_server()
        site.await_ready()

    def pages(*paths: str) -> str:
        return slowest_median(
            *(partial(lambda p: site.admin.get(p).raise_for_status(), p) for p in paths)
        )

    def calls(*paths: str) -> str:
        return slowest_median(
            *(partial(lambda p: site.api.get(p).raise_for_status(), p) for p in paths)
        )

    figures = {"`serve`, until it is ready": slowest_median(start, times=1)}
    frames = [encode_png(synthetic_frame(12, capture)) for capture in range(4)]
    ada = site.api.add("Ada")
    figures["Enrol three images"] = slowest_median(
        lambda: site.api.enrol(ada, *frames[:3]).raise_for_status()
    )
    figures["Verify"] = slowest_median(lambda: site.api.verify(ada, frames[3]).raise_for_status())
    latest = site.api.get("attempts/").json()["results"]
    station, day = latest[-1]["station"], date.today() - timedelta(5)
    filters = (
        *("", "page=200", "decision=denied", f"station={station}&decision=denied", "flagged=on"),
        *(f"person={ada}", f"person={ada}&decision=match&station={station}"),
        *("q=jose", "q=E4711", "q=nobody", f"since={day}&until={day}"),
    )
    figures |= {
        "Dashboard": pages("/dashboard/"),
        "People and Verify, the slowest search": pages(
            *(
                f"/{page}/?q={query}"
                for page in ("people", "verify")
                for query in ("", "jose", "zzz")
            )
        ),
        "Match log, the slowest filter": pages(*(f"/logs/attempts/?{each}" for each in filters)),
        "Other pages, the slowest": pages(
            *(f"/people/{ada}/", f"/logs/attempts/{latest[0]['id']}/", "/identify/", "/stations/"),
            *(
                "/logs/audit/",
                "/logs/audit/?action=site.founded",
                "/settings/site/",
                "/logs/doors/",
            ),
        ),
        "Lists over REST, the slowest": calls(
            "people/?q=jose", "attempts/", "audit/", "dashboard/"
        ),
        "Metrics": calls(f"{site.addresses[0]}/metrics"),
    }
    before = megabytes(site.servers[0])
    figures["Export the whole match log"] = slowest_median(partial(_download, site), times=1)
    figures["Server memory before and after that export"] = (
        f"{before:.0f}, {megabytes(site.servers[0]):.0f} MB"
    )
    for label, once in {
        "Erase a person": lambda: site.api.delete(f"people/{ada}/").raise_for_status(),
        "`audit verify`, with one event for each person": lambda: site.carpus("audit", "verify"),
        "`backup`": lambda: site.carpus(
            "backup", site.folder / "backup", CARPUS_BACKUP_PASSPHRASE="for a benchmark"
        ),
    }.items():
        figures[label] = slowest_median(once, times=1)
    return figures


def _download(site: RunningSite) -> None:
    with site.api.stream("GET", "attempts/export/") as export:
        for _ in export.raise_for_status().iter_bytes():
            pass
