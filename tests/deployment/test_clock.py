"""Real processes whose clock is moved."""

from pathlib import Path

import pytest

from tests.deployment.sites import carpus, new_key, recognised, serving
from tests.support.frames import ADA, BEN, STRANGER, png
from tests.support.processes import eventually


class Clock:
    """The time of day of the processes that get its `variables`. It moves while they run."""

    def __init__(self, file):
        self._file = file
        self.set(hours=0)
        checkout = Path(__file__).parents[2]
        self.variables = {
            "PYTHONPATH": f"{checkout}/tests/support/moving_clock:{checkout}",
            "CLOCK_OFFSET_FILE": str(file),
        }

    def set(self, hours):
        (draft := self._file.with_suffix(".new")).write_text(str(3600 * hours))
        draft.replace(self._file)


@pytest.fixture
def clock(tmp_path):
    return Clock(tmp_path / "clock")


def test_a_clock_set_back_holds_up_no_door_and_no_webhook(tmp_path, new_database, clock, receiver):
    database = new_database()
    with serving(tmp_path, new_key(tmp_path, **database), **database, **clock.variables) as api:
        ada = api.enrolled("Ada", png(ADA, 0))
        api.post("webhooks/", json={"url": receiver.url})
        for _ in range(5):
            api.identify(png(STRANGER, 0)), api.verify(ada, png(STRANGER, 0))
        eventually(lambda: len(receiver.attempts()) == 10)
        # Only the scheduler sends this one again.
        receiver.statuses = [500]
        before = api.identify(png(STRANGER, 0)).json()
        eventually(lambda: not receiver.statuses)

        clock.set(hours=-1)
        after = api.identify(png(ADA, 2)).json()
        assert (after["decision"], after["created_at"] < before["created_at"]) == ("match", True)
        assert api.verify(ada, png(ADA, 2)).json()["decision"] == "match"
        eventually(
            lambda: (
                receiver.attempts().count(before["id"]) == 2 and after["id"] in receiver.attempts()
            )
        )


def test_one_run_a_year_ahead_deletes_nothing_and_spoils_no_restore(tmp_path, new_database, clock):
    database = new_database()
    key = new_key(tmp_path, **database)
    with serving(tmp_path, key, **database) as api:
        ada, ben = (api.enrolled(str(wrist), png(wrist, 0)) for wrist in (ADA, BEN))
        frame = f"attempts/{api.identify(png(ADA, 2)).json()['id']}/pictures/frame/"
    clock.set(hours=366 * 24)
    # This is what a server does at its start and each minute, and it is over when it returns.
    tidy = "from webapp.tasks import delete_expired; delete_expired(); delete_expired()"
    carpus(tmp_path, "shell", "-c", tidy, **database, **clock.variables)
    carpus(tmp_path, "backup", "backup", **database, **clock.variables)

    with serving(tmp_path, key, **database) as api:
        assert api.get(frame).status_code == 200
        api.delete(f"people/{ben}/")
        events = api.get("audit/").json()["results"]
        years = {event["action"]: int(event["created_at"][:4]) for event in events}
        assert years["person.erased"] == years["site.founded"] < years["site.backed_up"]
        assert api.get("audit/verify/").json()["problems"] == []
    restored = new_database() | {"CARPUS_DATA_DIR": f"{tmp_path}/restored"}
    carpus(tmp_path, "restore", "backup", **restored)
    with serving(tmp_path, key, **restored) as api:
        assert [recognised(api, wrist) for wrist in (ADA, BEN)] == [
            ("match", ada),
            ("no_match", None),
        ]
