"""A webhook and a recipient, who must hear of everything in the door log that raises an alert."""

from collections import Counter
from contextlib import suppress
from typing import Any

from benchmarks.ordeal.caller import Caller
from benchmarks.receiver import Receiver
from benchmarks.running_site import RunningSite
from benchmarks.services import eventually

_ALERT_OF_LINE = {
    "forced": "door.forced",
    "held_open": "door.held_open",
    "fire": "door.fire_alarm",
    "manual_unlock": "door.unlocked_by_hand",
    "timed_unlock": "door.unlocked_by_hand",
    "lockdown": "lockdown.started",
    "lockdown_lifted": "lockdown.lifted",
}
_END_THE_QUIET = "Alert.objects.update(quiet_until='2000-01-01T00:00Z')"


class Listeners:
    def __init__(self, site: RunningSite, caller: Caller, receiver: Receiver) -> None:
        self._site, self._caller, self._posts = site, caller, receiver.posts
        kinds = sorted(set(_ALERT_OF_LINE.values()))
        caller.post("webhooks/", json={"url": f"{receiver.url}hook", "events": kinds})
        phone = {"name": "Phone", "url": f"ntfy://{receiver.address}/doors", "kinds": kinds}
        caller.post("recipients/", json=phone)

    def told(self) -> Counter[str]:
        """The incidents of each type that the webhook has heard of."""
        counts = Counter[str]()
        for alert in self._alerts():
            counts[alert["type"]] += alert["data"]["count"]
        return counts

    def checks(self) -> dict[str, bool]:
        # Repeats would otherwise be held back for five minutes.
        self._site.carpus("shell", "-c", _END_THE_QUIET)
        happened = Counter(
            _ALERT_OF_LINE[row["kind"]]
            for row in self._caller.all("door-events/")
            if row["kind"] in _ALERT_OF_LINE
            and (row["is_confirmed"] or "unlock" not in row["kind"])
        )
        # A sender that was killed keeps its claim for half a minute.
        with suppress(AssertionError):
            eventually(lambda: self.told() == happened and self._has_recipient_heard(), 90)
        return {
            "a webhook's alerts were lost or doubled": self.told() == happened,
            "a recipient's alerts were lost": self._has_recipient_heard(),
        }

    def _alerts(self) -> list[Any]:
        """Each once, since a delivery may be repeated under its id."""
        hooked = (post for post in list(self._posts) if post.path == "/hook")
        return list({post.headers["webhook-id"]: post.json for post in hooked}.values())

    def _has_recipient_heard(self) -> bool:
        heard = "".join(post.json.get("message", "") for post in list(self._posts))
        return all(alert["data"]["message"] in heard for alert in self._alerts())
