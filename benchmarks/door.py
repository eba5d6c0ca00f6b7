"""From a wrist's coming to rest to the relay, with the stand-in Pi and a real server."""

import json
import random
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import table
from benchmarks.running_site import RunningSite, clean_environment, new_site
from benchmarks.services import eventually
from devicebridge.cameras.simulator import FLAT_PRINT, WRAPPED_PRINT
from ml.images import encode_png
from ml.synthetic import synthetic_frame

_ENROLLED = 1000
_WRISTS = (12, 13, 14, 15)
_ENTRIES = 20
_WIRING = "relay = 26\nrelay_seconds = 0.1\nbanks = { 860 = 17, 740 = 22 }"
_SECONDS_AWAY = 0.65


class StandInDoor:
    """A bridge on the stand-in Pi. See tests/support/timed_door.py for what it can be asked."""

    def __init__(self, folder: Path) -> None:
        command = [sys.executable, "-m", "tests.support.timed_door", "run"]
        self._log = (folder / "bridge.log").open("w")
        self.process = subprocess.Popen(
            [*command, "--config", "station.json"],
            cwd=folder,
            env=clean_environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()
        self._log.close()

    def ask(self, name: str, **arguments: Any) -> Any:
        assert self.process.stdout
        print(json.dumps({"name": name, **arguments}), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


def run() -> None:
    with new_site() as site:
        crowd = [sys.executable, "-m", "benchmarks.crowd", str(_ENROLLED - len(_WRISTS))]
        subprocess.run(crowd, env=site.variables(), check=True)
        site.add_server()
        site.await_ready()
        group = site.api.post("groups/", json={"name": "Staff"}).json()["id"]
        images = [image for wrist in _WRISTS for image in _enrol(site, wrist, group)]
        station, config = site.admin.add_station("Door")
        config.save(site.folder / "station.json")
        (site.folder / "wiring.toml").write_text(_WIRING)
        with closing(StandInDoor(site.folder)) as door:
            eventually(lambda: site.api.get(f"stations/{station}/").json()["is_online"])
            site.api.patch(f"stations/{station}/", json={"allowed_groups": [group]})
            _measure(site, station, door, images)


def _enrol(site: RunningSite, wrist: int, group: int) -> list[str]:
    """Returns the files of further frames of this wrist."""
    files = [encode_png(synthetic_frame(wrist, capture)) for capture in range(8)]
    person = site.api.enrolled(f"Wrist {wrist}", *files[:3])
    site.api.patch(f"people/{person}/", json={"groups": [group]}).raise_for_status()
    paths = [site.folder / f"{wrist}-{number}.png" for number in range(5)]
    for path, file in zip(paths, files[3:], strict=True):
        path.write_bytes(file)
    return list(map(str, paths))


def _measure(site: RunningSite, station: str, door: StandInDoor, images: list[str]) -> None:
    def set_unattended(is_on: bool) -> None:
        change = {"is_unattended": is_on, "asks_for": "wrist_alone"}
        site.api.patch(f"stations/{station}/", json=change).raise_for_status()

    def time_entries(label: str, seconds_moving: float) -> None:
        rng, seconds = random.Random(0), []
        for image in rng.sample(images, _ENTRIES):
            time.sleep(_SECONDS_AWAY + rng.uniform(0, 0.1))
            brightness = 2 ** rng.uniform(-2, 2)
            wrist = {"image": image, "brightness": brightness, "seconds_moving": seconds_moving}
            seconds.append(door.ask("time_entry", **wrist))
        opened = [1000 * each for each in seconds if each is not None]
        median, p95 = np.percentile(opened, [50, 95])
        row(label, f"{median:.0f} ms", f"{p95:.0f} ms", f"{len(opened)} of {_ENTRIES}")

    set_unattended(True)
    lit_share = door.ask("lit_share", seconds=3)
    row = table("The wrist", "Median", "95th percentile", "Opened")
    time_entries("Comes in over a quarter of a second", 0.25)
    time_entries("Appears at once", 0)
    set_unattended(False)
    _switch_skin_check_on(site, station, door, images)
    set_unattended(True)
    time.sleep(1)
    time_entries("Appears at once, with the skin check", 0)
    print(f"\nWith nobody there, the LEDs were lit {lit_share:.1%} of the time.")


def _switch_skin_check_on(
    site: RunningSite, station: str, door: StandInDoor, images: list[str]
) -> None:
    trials = [("flat_print", FLAT_PRINT)] * 2 + [("wrapped_print", WRAPPED_PRINT)] * 2
    for (kind, subject), image in zip(trials + [("wrist", "skin")] * 5, images[::2], strict=False):
        door.ask("hold_up", image=image, subject=subject)
        site.admin.submit(f"/stations/{station}/skin/measure/", sample=kind)
    door.ask("take_away")
    site.admin.submit(f"/stations/{station}/skin/change/", action="on")
    assert site.api.get(f"stations/{station}/").json()["has_skin_check"]
