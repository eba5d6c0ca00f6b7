"""Kill a site's processes at random under load, and check what is left."""

import random
import re
import sys
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from typing import Any

import httpx

from benchmarks.measure import table
from benchmarks.running_site import RunningSite, running_site
from benchmarks.services import Service, eventually, running_postgres
from devicebridge import link
from devicebridge.cameras.simulator import NOBODY
from ml.images import encode_png
from ml.synthetic import synthetic_frame

_DOOR_SECONDS = 5


def run() -> None:
    row = table("Set-up", "Kills", "Enrolments", "Attempts", "Unlocks", "Faults found")
    with running_postgres() as postgres:
        for label, url, kills in (
            ("Embedded", "", 40),
            ("Scaled out", postgres.new_database(), 170),
        ):
            with running_site(url, servers=2 if url else 1, workers=2 if url else 0) as site:
                trial = Ordeal(site, seed=0)
                killed = ", ".join(f"{n} {kind}" for kind, n in trial.run(kills).items())
                faults = trial.faults() or "None"
                row(
                    label, killed, len(trial.enrolments), len(trial.attempts), trial.unlocks, faults
                )


class Ordeal:
    """Clients repeat each request under its Idempotency-Key until it is answered."""

    def __init__(self, site: RunningSite, seed: int) -> None:
        self._site, self._random, self._is_over = site, random.Random(seed), threading.Event()
        self._apis = [site.api_at(number) for number in range(len(site.servers))]
        self._frames = [encode_png(synthetic_frame(12, capture)) for capture in range(3)]
        self._ada = site.api.enrolled("Ada", *self._frames[:2])
        self._station, self._bridge = self._start_door()
        self.attempts: list[str] = []
        self.enrolments: dict[str, str] = {}
        self.unlocks = 0

    def run(self, kills: int) -> Counter[str]:
        site, killed = self._site, Counter[str]()
        kinds = {"server": site.servers, "worker": site.workers, "bridge": [self._bridge]}
        kinds["Redis"] = [site.redis] if site.redis else []
        order = ([kind for kind in kinds if kinds[kind]] * kills)[:kills]
        self._random.shuffle(order)
        with ThreadPoolExecutor() as pool:
            steps = (self._verify, self._verify, self._enrol, self._come_to_the_door)
            clients = [pool.submit(self._repeat, step) for step in steps]
            try:
                for kind in order:
                    time.sleep(self._random.uniform(0.5, 4))
                    victim = self._random.choice(kinds[kind])
                    victim.kill()
                    victim.start()
                    killed[kind] += 1
                site.await_ready()
                unlocks = len(self._unlock_times())
                eventually(lambda: len(self._unlock_times()) > unlocks, 120)
            finally:
                self._is_over.set()
        for client in clients:
            client.result()
        return killed

    def faults(self) -> list[str]:
        api = self._site.api
        self._bridge.kill()
        eventually(lambda: all(row["progress"] == "done" for row in self._all("attempts/")), 120)
        attempts = self._all("attempts/")
        sent = [row for row in attempts if not row["station"]]
        at_door = [
            datetime.fromisoformat(row["created_at"]).timestamp()
            for row in attempts
            if row["station"] and row["decision"] == "match"
        ]
        self.unlocks = len(unlocks := self._unlock_times())
        people = {row["id"] for row in self._all("people/")} - {self._ada}
        stored = {
            person: [
                (row["id"], row["samples"]) for row in self._all(f"people/{person}/enrolments/")
            ]
            for person in people
        }
        audited = api.get("audit/", params={"action": "enrolment.added"}).json()["count"]
        checks = {
            "attempts were lost or doubled": sorted(r["id"] for r in sent) == sorted(self.attempts),
            "an attempt went wrong": all(row["decision"] == "match" for row in sent),
            "enrolments were lost, doubled or half written": stored
            == {person: [(enrolment, 2)] for person, enrolment in self.enrolments.items()},
            "enrolments and audit events differ": audited == len(self.enrolments) + 1,
            "the audit chain is broken": not api.get("audit/verify/").json()["problems"],
            "a door opened twice": len(unlocks) <= len(at_door),
            "a door opened late": all(
                any(0 <= unlock - start <= _DOOR_SECONDS for start in at_door) for unlock in unlocks
            ),
        }
        return [fault for fault, holds in checks.items() if not holds]

    def _start_door(self) -> tuple[str, Service]:
        site, api = self._site, self._site.api
        group = api.post("groups/", json={"name": "Lab"}).json()["id"]
        api.patch(f"people/{self._ada}/", json={"groups": [group]})
        station = api.post("stations/", json={"name": "Door"}).json()["id"]
        door = {"is_unattended": True, "asks_for": "wrist_alone", "allowed_groups": [group]}
        api.patch(f"stations/{station}/", json=door)
        code = api.post(f"stations/{station}/pair/").json()["code"]
        link.pair(site.addresses[-1], code).save(config := site.folder / "station.json")
        (site.folder / "wiring.toml").write_text("relay = 26")
        (site.folder / "wrists/Ada").mkdir(parents=True)
        (site.folder / "wrists/Ada/0.png").write_bytes(self._frames[2])
        site.admin.get("/")
        command = [sys.executable, "-m", "devicebridge", "run", "--config", config]
        camera = f"simulator:{site.folder}/wrists"
        return station, site.start("bridge", [*command, "--camera", camera])

    def _repeat(self, step: Callable[[], None]) -> None:
        while not self._is_over.wait(0.1):
            step()

    def _verify(self) -> None:
        form = {"data": {"person": self._ada}, "files": {"image": self._frames[2]}}
        self.attempts.append(self._insist("verify/", **form)["id"])

    def _enrol(self) -> None:
        wrist = 5000 + len(self.enrolments)
        images = [("images", encode_png(synthetic_frame(wrist, capture))) for capture in (0, 1)]
        details = {"external_id": str(wrist), "name": str(wrist), "consent": True}
        person = self._insist("people/", json=details)["id"]
        path = f"people/{person}/enrolments/"
        self.enrolments[person] = self._insist(path, data={"side": "left"}, files=images)["id"]
        self._is_over.wait(1)

    def _come_to_the_door(self) -> None:
        for subject in (NOBODY, "Ada"):
            with suppress(httpx.TransportError):
                self._site.admin.submit(f"/stations/{self._station}/hold/", subject=subject)
            self._is_over.wait(1.6)

    def _insist(self, path: str, **body: Any) -> Any:
        headers = {"Idempotency-Key": uuid.uuid4().hex}

        def answer() -> Any:
            with suppress(httpx.TransportError):
                response = random.choice(self._apis).post(path, headers=headers, **body)
                if response.status_code not in (202, 503):
                    return response.raise_for_status().json()
            time.sleep(0.2)
            return None

        return eventually(answer, 600)

    def _unlock_times(self) -> list[float]:
        times = re.findall(r"^(.*) bridge: Relay", self._bridge.log.read_text(), re.MULTILINE)
        return [datetime.fromisoformat(time).timestamp() for time in times]

    def _all(self, path: str | None) -> list[Any]:
        rows: list[Any] = []
        while path:
            page = self._site.api.get(path).raise_for_status().json()
            rows, path = [*rows, *page["results"]], page["next"]
        return rows
