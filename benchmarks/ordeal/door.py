"""A simulated door with its bridge, and a record of what its relay really did."""

import json
import re
import sys
import time
from contextlib import suppress
from typing import Any

import httpx
from websockets.exceptions import WebSocketException

from benchmarks.ordeal.uploads import png
from benchmarks.running_site import RunningSite
from devicebridge import link

STRANGER = "A stranger"
_WIRING = "relay = 26\nrelay_seconds = 1\ndoor_contact = 22\nexit_button = 23\nfire_input = 24"


class SimulatedDoor:
    """It asks for a card or a PIN. What is done to it while a process is down is simply missed."""

    def __init__(self, site: RunningSite, group: str, wrists: dict[str, int]) -> None:
        self._site, api = site, site.api
        self.id = api.post("stations/", json={"name": "Door"}).json()["id"]
        self.path = f"stations/{self.id}/"
        api.patch(self.path, json={"is_unattended": True, "allowed_groups": [group]})
        self._kiosk = api.post(f"{self.path}kiosk/").json()["link"].split("/")[-2]
        code = api.post(f"{self.path}pair/").json()["code"]
        link.pair(site.addresses[-1], code).save(config := site.folder / "station.json")
        self._journal = config.with_suffix(".events.json")
        (site.folder / "wiring.toml").write_text(_WIRING)
        # A bridge starts with the first in view.
        for name, wrist in ({STRANGER: 77} | wrists).items():
            (folder := site.folder / "wrists" / name).mkdir(parents=True)
            (folder / "0.png").write_bytes(png(wrist, 2))
        site.admin.get("/")
        command = [sys.executable, "-m", "benchmarks.ordeal.logged_bridge", "run"]
        options = ["--config", config, "--camera", f"simulator:{site.folder}/wrists"]
        self._bridge = site.start("bridge", command + options)
        self._written_down: set[str] = set()

    def kill(self) -> None:
        self._bridge.kill()
        self._written_down |= self.unreported_events()
        with self._bridge.log.open("a") as log:
            print(json.dumps([time.time(), "released_by", []]), file=log)

    def start(self) -> None:
        self._bridge.start()

    def is_online(self) -> bool:
        with suppress(httpx.TransportError):
            return bool(self._site.api.get(self.path).json().get("is_online"))
        return False

    def hold_up(self, subject: str) -> None:
        self._submit("hold/", subject=subject)

    def show_card(self, number: str) -> None:
        self._submit("card/", number=number)

    def switch(self, name: str, *, is_active: bool) -> None:
        self._submit(f"simulate/{name}/", **({"is_active": "on"} if is_active else {}))

    def type_pin(self, pin: str) -> None:
        with (
            suppress(OSError, WebSocketException),
            self._site.admin.open_socket(f"ws/v1/kiosk/{self._kiosk}/") as kiosk,
        ):
            kiosk.recv(10)
            kiosk.send(f"PIN {pin}")
            kiosk.recv(10)

    def noted(self, what: str) -> list[tuple[float, Any]]:
        """What the bridge has printed under this name, each with its time."""
        lines = map(json.loads, re.findall(r"^\[\d.*\]$", self._bridge.log.read_text(), re.M))
        return [(at, value) for at, name, value in lines if name == what]

    def unreported_events(self) -> set[str]:
        is_kept = self._journal.exists()
        return set(json.loads(self._journal.read_bytes())["entries"]) if is_kept else set()

    def events(self) -> set[str]:
        """The ids of the events that the bridge had written down or sent."""
        return self._written_down | {event for _, event in self.noted("sent")}

    def _submit(self, path: str, **fields: str) -> None:
        with suppress(httpx.TransportError):
            self._site.admin.submit(f"/{self.path}{path}", **fields)
