"""Kill a site's processes at random while it is in use, and check what is left."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from benchmarks.measure import table
from benchmarks.ordeal.alerts import Listeners
from benchmarks.ordeal.caller import Caller
from benchmarks.ordeal.door import SimulatedDoor
from benchmarks.ordeal.traffic import DoorTraffic
from benchmarks.ordeal.uploads import Uploads
from benchmarks.receiver import Receiver, http_receiver
from benchmarks.running_site import RunningSite, running_site
from benchmarks.services import Service, eventually, running_postgres


def run(kills: int) -> None:
    """`kills` is for each kind of process."""
    columns = []
    with running_postgres() as postgres:
        for url in ("", postgres.new_database()):
            with (
                http_receiver() as receiver,
                running_site(url, servers=2 if url else 1, workers=2 if url else 0) as site,
            ):
                ordeal = Ordeal(site, receiver, seed=0)
                killed = ", ".join(f"{n} {kind}" for kind, n in ordeal.run(kills).items())
                faults = "; ".join(ordeal.faults()) or "None"
                columns.append({"Kills": killed, **ordeal.figures(), "Faults found": faults})
    row = table("", "Embedded", "Scaled out")
    for name in columns[0]:
        row(name, *(column[name] for column in columns))


class Ordeal:
    def __init__(self, site: RunningSite, receiver: Receiver, seed: int) -> None:
        self._site, self._random, self._is_over = site, random.Random(seed), threading.Event()
        self._caller = Caller(site)
        self._listeners = Listeners(site, self._caller, receiver)
        self._traffic = DoorTraffic(site, self._caller, seed)
        self._uploads = Uploads(site, self._caller)

    def run(self, kills: int) -> Counter[str]:
        site, traffic, door = self._site, self._traffic, self._traffic.door
        victims: dict[str, list[Service | SimulatedDoor]] = {
            "server": [*site.servers],
            "worker": [*site.workers],
            "bridge": [door],
            "Redis": [site.redis] if site.redis else [],
        }
        order = [kind for kind in victims if victims[kind]] * kills
        killed = Counter(order)
        self._random.shuffle(order)
        pauses = {
            self._uploads.verify: 0.1,
            self._uploads.enrol: 2,
            traffic.visit: 0.1,
            traffic.work_an_input: 0.1,
            traffic.unlock_by_hand: 3,
            traffic.lock_down: 6,
        }
        eventually(door.is_online, 120)
        with ThreadPoolExecutor(len(pauses)) as pool:
            clients = [pool.submit(self._repeat, *each) for each in pauses.items()]
            try:
                for kind in order:
                    time.sleep(self._random.uniform(0.5, 4))
                    victim = self._random.choice(victims[kind])
                    victim.kill()
                    victim.start()
                    # Most kills should hit a door at work, and the others a site that is starting.
                    if self._random.random() < 0.75:
                        self._await_pulse(clients)
                self._await_pulse(clients)
            finally:
                self._is_over.set()
        for client in clients:
            client.result()
        return killed

    def faults(self) -> list[str]:
        door, every = self._traffic.door, self._caller.all
        self._site.await_ready()
        eventually(lambda: not door.unreported_events(), 120)
        door.kill()
        eventually(lambda: all(row["progress"] == "done" for row in every("attempts/")), 120)
        checks = self._uploads.checks() | self._listeners.checks() | self._traffic.checks()
        problems = self._site.api.get("audit/verify/").json()["problems"]
        checks["the audit chain is broken"] = not problems
        return [fault for fault, holds in checks.items() if not holds]

    def figures(self) -> dict[str, object]:
        log = self._caller.all("door-events/")
        confirmed = Counter(row["kind"] for row in log if row["is_confirmed"])
        inputs = sum(confirmed[kind] for kind in ("forced", "closed", "exit", "fire", "fire_ended"))
        return {
            "Enrolments": len(self._uploads.enrolments),
            "Verifies": len(self._uploads.attempts),
            "Captures over REST": len(self._traffic.captures),
            "Entries on card and wrist": confirmed["unlock"],
            "Entries on card and PIN": confirmed["card_and_pin"],
            "Refused cards and PINs": sum(row["kind"] == "refused_entry" for row in log),
            "Unlocks by hand": confirmed["manual_unlock"],
            "Holds": confirmed["timed_unlock"],
            "Events of the door's inputs": inputs,
            "Lockdowns": len(self._traffic.lockdowns),
            "Longest still unlocked in one": f"{self._traffic.seconds_open_in_lockdown():.1f} s",
            "Incidents told": self._listeners.told().total(),
        }

    def _await_pulse(self, clients: list[Future[None]]) -> None:
        """Wait until the door opens again, or a client has failed."""
        noted = self._traffic.door.noted
        before = len(noted("pulse"))
        eventually(lambda: len(noted("pulse")) > before or any(map(Future.done, clients)), 300)

    def _repeat(self, step: Callable[[], None], pause: float) -> None:
        step()
        while not self._is_over.wait(pause):
            step()
