"""Previews and captures, with the simulator at 640x480 and every process on this machine."""

import re
import shutil
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.measure import stopwatch, table
from benchmarks.running_site import RunningSite, megabytes, running_site
from benchmarks.services import Service, eventually
from benchmarks.stamped_bridge import age_of
from ml.images import decode_image, encode_png
from ml.synthetic import synthetic_frame

_SECONDS = 20
_CLICK_TO_VERDICT = """() => new Promise(resolve => {
    // Other parts of the page refresh themselves too.
    document.querySelector("#outcome").addEventListener("htmx:afterSwap", () => {
        const verdict = document.querySelector(".verdict h2").textContent;
        requestAnimationFrame(() => resolve([Date.now(), verdict]));
    }, {once: true});
    document.querySelector("[data-capture]").click();
})"""


def run() -> None:
    row = table("What", "Measured")
    with running_site() as site:
        (site.folder / "wrists/Ada").mkdir(parents=True)
        pngs = [encode_png(synthetic_frame(12, capture)) for capture in range(7)]
        for number, png in enumerate(pngs[3:]):
            (site.folder / f"wrists/Ada/{number}.png").write_bytes(png)
        person = site.api.enrolled("Ada", *pngs[:3])

        with _bridge(site, "Alone", frames_a_second=30) as (station, bridge):
            row("One station", _summary([_watch(site, station)]))
            before = megabytes(site.servers[0])
            _stall(site, station)
            row(
                "Server memory, with a viewer that stops reading for 30 s",
                f"{before:.0f} MB before, {megabytes(site.servers[0]):.0f} MB after",
            )
            from_frame = _decide(site, person, bridge)
            row("From the captured frame to the decision on screen, in Chromium", _p95(from_frame))
            row("The bridge's memory", f"{megabytes(bridge):.0f} MB")

        with ExitStack() as bridges, ThreadPoolExecutor(8) as pool:
            stations = [bridges.enter_context(_bridge(site, f"S{n}", 15))[0] for n in range(8)]
            viewers = [pool.submit(_watch, site, station) for station in stations]
            verifies: list[float] = []
            while not viewers[0].done():
                time.sleep(0.2)
                with stopwatch(verifies):
                    site.api.verify(person, pngs[3]).raise_for_status()
            row(
                "Eight stations, set to 15 frames a second", _summary([v.result() for v in viewers])
            )
            row("A verify over HTTP while those eight stream", _p95(verifies))


@contextmanager
def _bridge(site: RunningSite, name: str, frames_a_second: int) -> Iterator[tuple[str, Service]]:
    station, config = site.admin.add_station(name)
    config.save(file := site.folder / f"{name}.json")
    command = [sys.executable, "-m", "benchmarks.stamped_bridge", frames_a_second, "run"]
    camera = f"simulator:{site.folder}/wrists"
    bridge = site.start(name, [*command, "--config", file, "--camera", camera])
    eventually(lambda: site.api.get(f"stations/{station}/").json()["is_online"])
    yield station, bridge
    bridge.kill()


def _watch(site: RunningSite, station: str) -> list[float]:
    """The age of each frame once it is decoded. The server guides this viewer like any other."""
    ages: list[float] = []
    with site.admin.watch(station) as viewer:
        start = renewed = time.monotonic()
        while (now := time.monotonic()) < start + _SECONDS:
            if now > renewed + 2:
                viewer.send('{"type": "watch"}')
                renewed = now
            if isinstance(message := viewer.recv(10), bytes):
                ages.append(age_of(decode_image(message)))
                viewer.send('{"type": "next"}')
    return ages


def _stall(site: RunningSite, station: str) -> None:
    """The worst case: it goes on asking for frames. Soon after this, a missed ping would end it."""
    with site.admin.watch(station) as viewer:
        for _ in range(15):
            viewer.send('{"type": "watch"}')
            for _ in range(60):
                viewer.send('{"type": "next"}')
                time.sleep(1 / 30)


def _decide(site: RunningSite, person: str, bridge: Service) -> list[float]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for name, value in site.admin.cookies.items():
            page.context.add_cookies([{"name": name, "value": value, "url": site.admin.address}])
        page.goto(f"{site.admin.address}/verify/{person}/")
        times: list[float] = []
        for _ in range(60):
            page.wait_for_timeout(500)
            page.wait_for_selector("[data-capture]:enabled")
            shown, verdict = page.evaluate(_CLICK_TO_VERDICT)
            assert verdict == "Match", verdict
            times.append(shown)
    captured = map(float, re.findall(r"Captured at (\S+)", bridge.log.read_text()))
    return [end - 1000 * start for start, end in zip(captured, times, strict=True)]


def _p95(milliseconds: list[float]) -> str:
    return f"{np.median(milliseconds):.0f} ms median, {np.percentile(milliseconds, 95):.0f} ms p95"


def _summary(viewers: list[list[float]]) -> str:
    rate = min(map(len, viewers)) / _SECONDS
    ages = [age for viewer in viewers for age in viewer]
    return f"{rate:.1f} frames a second; bridge to viewer {_p95(ages)}"
