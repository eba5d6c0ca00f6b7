"""People who come to a door, staff who unlock it, and an admin who locks it down."""

import random
import time
import uuid
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import cycle, pairwise

from benchmarks.ordeal.caller import Caller, created_at
from benchmarks.ordeal.door import STRANGER, SimulatedDoor
from benchmarks.ordeal.uploads import png
from benchmarks.running_site import RunningSite
from devicebridge.cameras.simulator import NOBODY

# The longest that the manual allows an order, and a hold that is not renewed.
_ORDER_SECONDS, _LEASE_SECONDS = 5, 15
_PIN, _WRONG_PIN = "2580", "1470"
_WRISTS = {"Ada": 12, "Eve": 13, "Dee": 14}
_CARDS = {"Ada": "1001", "Cy": "1002", "Eve": "1003", "Fay": "1004", "Ben": "1005", "Dee": ""}
_BY_HAND = ("manual_unlock", "timed_unlock")
_ORDERS = ("unlock", "card_and_pin", *_BY_HAND)
_FROM_THE_BRIDGE = ("forced", "held_open", "closed", "exit", "fire", "fire_ended", "outage")


class DoorTraffic:
    """Ada may pass on card and wrist, and Cy on card and PIN.

    Eve's card comes with a stranger's wrist, Fay's with a wrong PIN, and Ben is in no group.
    A program verifies Dee at the door, which must not unlock it.
    """

    def __init__(self, site: RunningSite, caller: Caller, seed: int) -> None:
        api, self._caller, self._random = site.api, caller, random.Random(seed)
        group = api.post("groups/", json={"name": "Lab"}).json()["id"]
        for name, card in _CARDS.items():
            details = {"card_number": card, "groups": [] if name == "Ben" else [group]}
            person = api.add(name)
            if wrist := _WRISTS.get(name):
                api.enrol(person, png(wrist, 0), png(wrist, 1)).raise_for_status()
            exemption = {} if wrist else {"pin": _PIN, "is_wrist_exempt": True}
            api.patch(f"people/{person}/", json=details | exemption).raise_for_status()
        self.door = SimulatedDoor(site, group, _WRISTS)
        self._visits = cycle(("Ada", "Cy", "Dee", "Eve", "Ada", "Fay", "Cy", "Ben"))
        self._inputs = cycle(("contact", "exit", "contact", "fire"))
        self._orders = cycle(("unlock", "hold-open"))
        self._statuses: dict[str, int] = {}
        self._is_a_lockdown_lost = False
        self.captures: list[str] = []
        self.lockdowns: list[tuple[float, float]] = []

    def visit(self) -> None:
        if (name := next(self._visits)) == "Dee":
            self._capture_over_rest()
            return
        self.door.hold_up({"Ada": "Ada", "Eve": STRANGER}.get(name, NOBODY))
        self.door.show_card(_CARDS[name])
        if name not in ("Ada", "Eve"):
            self.door.type_pin(_WRONG_PIN if name == "Fay" else _PIN)
        time.sleep(1.5)

    def work_an_input(self) -> None:
        name = next(self._inputs)
        for is_active in (True, False):
            self.door.switch(name, is_active=is_active)
            time.sleep(0.3 if is_active else 2.5)

    def unlock_by_hand(self) -> None:
        order, body = next(self._orders), {"reason": uuid.uuid4().hex}
        if order == "hold-open":
            body["until"] = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
        path = f"{self.door.path}{order}/"
        self._statuses[body["reason"]] = self._caller.insist("POST", path, json=body).status_code
        time.sleep(self._random.uniform(1, 4))
        if order == "hold-open":
            self._caller.insist("DELETE", path).raise_for_status()

    def lock_down(self) -> None:
        """Lock down the door or the site. It counts from the answer until the request to lift."""
        scope = self._random.choice([{}, {"station": self.door.id}])
        self._caller.post("lockdown/", json=scope)
        since = time.time()
        time.sleep(self._random.uniform(1, 3))
        self._is_a_lockdown_lost |= self._caller.insist("GET", "lockdown/").json()["count"] != 1
        self.lockdowns.append((since, time.time()))
        self._caller.insist("DELETE", "lockdown/", params=scope).raise_for_status()

    def checks(self) -> dict[str, bool]:
        log = self._caller.all("door-events/")
        attempts = {row["id"]: row for row in self._caller.all(f"attempts/?station={self.door.id}")}
        orders = {row["id"]: row for row in log if row["kind"] in _ORDERS}
        releases = self.door.noted("pulse") + self.door.noted("hold")
        pulses = [order for _, order in self.door.noted("pulse")]
        released = {order for _, order in releases}
        confirmed = {order for order, row in orders.items() if row["is_confirmed"]}
        by_hand = [row for row in log if row["kind"] in _BY_HAND]
        kinds = Counter(row["kind"] for row in log)
        reported = {row["id"] for row in log if row["kind"] in _FROM_THE_BRIDGE}

        def is_rightful(order: str) -> bool:
            kind, name = orders[order]["kind"], orders[order]["name"]
            if kind == "unlock":
                is_match = attempts[order]["decision"] == "match"
                return bool(name == "Ada" and is_match)
            if kind == "card_and_pin":
                return bool(name == "Cy")
            return orders[order]["reason"].split()[-1] in self._statuses

        def is_logged_as_answered(reason: str, status: int) -> bool:
            lines = [row["is_confirmed"] for row in by_hand if row["reason"].endswith(reason)]
            return lines == [True] if status == 200 else len(lines) <= (status != 403)

        return {
            "a door opened with no line in its log": released <= orders.keys(),
            "the log says that a door opened, and it did not": confirmed <= released,
            "a door was ordered open without a right to it": all(map(is_rightful, orders)),
            "a door opened twice": len(pulses) == len(set(pulses)),
            "a door opened late": all(
                at - created_at(attempts.get(order) or orders[order]) <= _ORDER_SECONDS
                for at, order in self.door.noted("pulse")
                if order in orders
            ),
            "a door opened in a lockdown": not any(
                start < at < end for at, _ in releases for start, end in self.lockdowns
            ),
            "a door stayed open in a lockdown": self.seconds_open_in_lockdown() <= _LEASE_SECONDS,
            "lockdowns were lost or doubled": not self._is_a_lockdown_lost
            and kinds["lockdown"] == kinds["lockdown_lifted"] == len(self.lockdowns),
            "orders by hand were lost or doubled": all(
                is_logged_as_answered(*answer) for answer in self._statuses.items()
            ),
            "a hold has no end": kinds["timed_unlock"] == kinds["hold_ended"],
            "door events were lost or doubled": reported == self.door.events() - orders.keys(),
            "captures were lost or doubled": sorted(self.captures)
            == sorted(key for key, row in attempts.items() if row["claimed_external_id"] == "Dee"),
        }

    def seconds_open_in_lockdown(self) -> float:
        """The longest that an earlier order or hold kept the door unlocked in a lockdown."""
        overlaps = (
            min(until, end) - start
            for (since, causes), (until, _) in pairwise(self.door.noted("released_by"))
            for start, end in self.lockdowns
            if {"order", "hold"}.intersection(causes) and since < end
        )
        return max([0, *overlaps])

    def _capture_over_rest(self) -> None:
        body = {"external_id": "Dee", "station": self.door.id}
        answer = self._caller.insist("POST", "verify/", lambda: self.door.hold_up("Dee"), json=body)
        # The camera may have shown nobody, or too often the stranger.
        if answer.json().get("code") not in ("timed_out", "throttled"):
            self.captures.append(answer.raise_for_status().json()["id"])
