"""The match log, the dashboard and the site's settings."""

import csv
import io
from datetime import UTC, datetime

import pytest

from tests.support.frames import ADA, BEN, STRANGER, png
from tests.webapp.conftest import outcome, refusal
from tests.webapp.test_api import BLACK
from webapp.attempts.models import Attempt
from webapp.core import exports
from webapp.core.models import SiteRecord


def test_the_log_filters_by_days_of_the_sites_time_zone(api, settings):
    settings.TIME_ZONE = "Pacific/Auckland"
    for hour in (10, 11):
        attempt = api.identify(BLACK).json()["id"]
        Attempt.objects.filter(pk=attempt).update(
            created_at=datetime(2026, 1, 9, hour, 30, tzinfo=UTC)
        )
    days = {"since": "2026-01-10", "until": "2026-01-10"}
    assert [row["id"] for row in api.read("attempts/", **days)["results"]] == [attempt]
    assert (
        "2026-01-10T00:30:00+13:00" in api.get("/api/v1/attempts/export/", days).getvalue().decode()
    )
    assert api.read("attempts/", since="0001-01-01", until="9999-12-31")["count"] == 2


def test_filters_combine(api):
    ada, ben = api.enrolled("Ada", ADA), api.enrolled("Ben", BEN)
    door = api.call("post", "stations/", name="Door").json()["id"]
    ids = [
        api.verify(*case).json()["id"] for case in ((ada, BLACK), (ada, png(ADA, 2)), (ben, BLACK))
    ]
    Attempt.objects.filter(pk__in=ids[1:]).update(station=door)
    api.call("patch", f"attempts/{ids[2]}/", is_flagged=True)
    for filters, expected in (
        ({"station": door}, [2, 1]),
        ({"station": door, "person": ada}, [1]),
        ({"decision": "retry", "q": "ADA"}, [0]),
        ({"decision": "retry", "flagged": True, "station": door}, [2]),
    ):
        found = [row["id"] for row in api.read("attempts/", **filters)["results"]]
        assert found == [ids[place] for place in expected]


def test_the_export_streams_every_row_once_and_keeps_names_as_text(api, monkeypatch):
    monkeypatch.setattr(exports, "_BATCH", 2)
    ada, ben = api.enrolled("=1+1", ADA), api.enrolled("Ben", BEN)
    ids = [api.verify(person, BLACK).json()["id"] for person in (ada, ada, ada, ada, ada, ben)]
    Attempt.objects.filter(pk__in=ids[1:4]).update(
        created_at=Attempt.objects.get(pk=ids[2]).created_at
    )
    export = api.get("/api/v1/attempts/export/", {"q": "=1"})
    assert export.streaming
    rows = list(csv.DictReader(io.StringIO(export.getvalue().decode("utf-8-sig"))))
    assert sorted((row["id"], row["name"]) for row in rows) == [
        (one, "'=1+1") for one in sorted(ids[:5])
    ]


def test_the_dashboard_counts_outcomes_reasons_and_who_is_often_rejected(api):
    ada, ben = api.enrolled("Ada", ADA), api.enrolled("Ben", BEN)
    for person, file in [(ada, png(STRANGER, 0))] * 2 + [(ada, BLACK), (ben, png(BEN, 2))]:
        api.verify(person, file)
    figures = api.read("dashboard/")
    assert figures["days"][-1]["counts"] == {"match": 1, "no_match": 2, "retry": 1, "denied": 0}
    assert figures["retry_reasons"] == {"no_wrist": 1}
    assert figures["often_rejected"] == [
        {"person": ada, "external_id": "id-Ada", "rejections": 3, "tries": 3, "verifies": 3}
    ]
    assert 'carpus_attempts_total{decision="no_match"} 2.0' in api.get("/metrics").text


def test_a_stations_near_misses_count_as_rejections_and_strangers_do_not(api):
    ada, _ = api.enrolled("Ada", ADA), api.enrolled("Ben", BEN)
    score = api.identify(png(ADA, 2)).json()["score"]
    SiteRecord.objects.update(threshold=int(score) + 1)
    for wrist in (ADA, STRANGER) * 3:
        assert outcome(api.identify(png(wrist, 2))) == ("no_match", None)
    assert api.read("dashboard/")["often_rejected"] == []
    Attempt.objects.update(station=api.call("post", "stations/", name="Door").json()["id"])
    assert api.read("dashboard/")["often_rejected"] == [
        {"person": ada, "external_id": "id-Ada", "rejections": 3, "tries": 4, "verifies": 0}
    ]
    Attempt.objects.update(try_number=2)
    assert api.read("dashboard/")["often_rejected"] == []


def test_a_threshold_is_previewed_and_then_counts(api):
    ada = api.enrolled("Ada", ADA)
    api.verify(ada, png(ADA, 2))
    Attempt.objects.update(score=6.5)
    previews = {row["threshold"]: row["newly_rejected"] for row in api.read("settings/thresholds/")}
    assert previews == {4: 0, 5: 0, 6: 0, 7: 1, 8: 1}
    assert api.call("patch", "settings/", threshold=7).json()["threshold"] == 7
    assert api.verify(ada, png(ADA, 2)).json()["threshold"] == 7
    assert refusal(api.call("patch", "settings/", threshold=1)) == (400, "invalid")


@pytest.mark.parametrize("part", ["palm", "hand"])
def test_a_site_speaks_of_what_it_scans_and_keeps_to_it(api, signed_in_as, part):
    api.call("patch", "settings/", part=part)
    ada = api.enrolled("Ada", ADA)
    assert f"No {part} is in view" in api.verify(ada, BLACK).json()["advice"]
    assert f"Re-enrol left {part}" in signed_in_as("operator").get(f"/people/{ada}/").text
    assert refusal(api.call("patch", "settings/", part="wrist")) == (409, "people_enrolled")


def test_a_removed_enrolment_no_longer_counts_and_a_doors_group_stays(api):
    ada = api.enrolled("Ada", ADA)
    api.delete(api.read(f"people/{ada}/enrolments/")["results"][0]["url"])
    assert outcome(api.identify(png(ADA, 2))) == ("no_match", None)
    group = api.call("post", "groups/", name="Lab").json()["id"]
    station = api.call("post", "stations/", name="Desk").json()["id"]
    api.call("patch", f"stations/{station}/", allowed_groups=[group])
    assert refusal(api.call("delete", f"groups/{group}/")) == (409, "group_in_use")
