"""The door log, and first in and last out."""

import csv
import io
from datetime import datetime
from importlib import import_module
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from tests.support.frames import ADA
from tests.webapp.conftest import refusal
from tests.webapp.test_doors import door, present  # noqa: F401
from webapp.attempts.models import Attempt
from webapp.people.models import Group, Person
from webapp.stations.models import Station, StationEvent


def rows_of(download):
    return list(csv.DictReader(io.StringIO(download.getvalue().decode("utf-8-sig"))))


@pytest.fixture
def log(api, settings):
    """Two days at two doors. The second day, on which summer time ends, has 25 hours."""
    settings.TIME_ZONE = "Europe/Berlin"
    ids = {name: api.add(name) for name in ("Ada", "=Ben")}
    ids |= {name: str(Station.objects.create(name=name).pk) for name in ("Front", "+Lab")}
    for moment, station, kind, person, is_confirmed in (
        ("26T21:59", "Front", "unlock", "Ada", True),
        ("26T22:00", "Front", "unlock", "Ada", True),
        ("27T08:00", "+Lab", "manual_unlock", "=Ben", True),
        ("27T09:00", "+Lab", "unlock", "=Ben", False),
        ("27T10:00", "+Lab", "forced", None, False),
        ("27T11:00", "+Lab", "unlock", "Ada", True),
        ("27T22:59", "Front", "unlock", "Ada", True),
    ):
        StationEvent.objects.create(
            created_at=datetime.fromisoformat(f"2024-10-{moment}Z"),
            station_id=ids[station],
            kind=kind,
            person_id=ids.get(person),
            is_confirmed=is_confirmed,
            reason="@once" if kind == "manual_unlock" else "",
        )
    return ids


def test_a_match_is_logged_by_name_until_the_person_is_erased(door, api, signed_in_as):  # noqa: F811
    assert present(door, ADA)[1]
    ada, auditor = Person.objects.get(), signed_in_as("auditor")
    assert "(ID id-Ada)" in auditor.get("/logs/doors/").text
    export = ZipFile(io.BytesIO(api.get(f"/api/v1/people/{ada.pk}/export/").getvalue()))
    assert ",Door,unlock," in export.read("doors.csv").decode()
    api.call("delete", f"people/{ada.pk}/")
    assert "Erased" in auditor.get("/logs/doors/").text
    [event] = api.read("door-events/")["results"]
    assert (event["person"], event["external_id"], event["name"]) == (None, None, None)


def test_filters_combine_alike_on_the_page_over_rest_and_in_the_export(api, log, signed_in_as):
    auditor = signed_in_as("auditor")
    for filters, times in (
        ({"station": log["Front"]}, ["23:59", "00:00", "23:59"]),
        ({"station": log["+Lab"], "kind": "unlock"}, ["12:00", "10:00"]),
        ({"station": log["+Lab"], "kind": "forced"}, ["11:00"]),
        ({"person": log["Ada"], "station": log["+Lab"]}, ["12:00"]),
        ({"external_id": "ID-ADA", "until": "2024-10-26"}, ["23:59"]),
        ({"q": "ben", "kind": "manual_unlock", "since": "2024-10-27"}, ["09:00"]),
    ):
        listed = api.read("door-events/", **filters)["results"]
        assert [each["created_at"][11:16] for each in listed] == times
        assert [
            row["time"][11:16] for row in rows_of(auditor.get("/logs/doors/export/", filters))
        ] == times
        assert auditor.get("/logs/doors/", filters).text.count('class="when"') == len(times)


def test_an_export_keeps_text_as_text_and_is_audited_without_names(api, log):
    rows = rows_of(api.get("/api/v1/door-events/export/", {"station": log["+Lab"]}))
    assert [row["confirmed"] for row in rows] == ["True", "", "False", "True"]
    assert [rows[-1][name] for name in ("station", "name", "reason")] == [
        "'+Lab",
        "'=Ben",
        "'@once",
    ]
    assert rows_of(api.get("/api/v1/daily-times/export/", {"q": "ben"}))[0]["name"] == "'=Ben"
    sentence = api.read("audit/")["results"][0]["sentence"]
    assert sentence.endswith("exported first in and last out. Filtered by: q.")


def test_first_in_and_last_out_count_confirmed_passages_by_the_sites_days(api, log, signed_in_as):
    def short(rows):
        return [
            (
                row["day"][-2:],
                row["external_id"],
                row["first_in"][11:16],
                (row["last_out"] or "")[11:16],
            )
            for row in rows
        ]

    def listed(**filters):
        return short(api.read("daily-times/", **filters)["results"])

    ben, ada, before = [
        ("27", "id-=Ben", "09:00", ""),
        ("27", "id-Ada", "00:00", "23:59"),
        ("26", "id-Ada", "23:59", ""),
    ]
    assert (listed(), listed(day="2024-10-27")) == ([], [ben, ada])
    assert listed(person=log["Ada"]) == [ada, before]
    assert listed(external_id="id-ada", station=log["+Lab"]) == [("27", "id-Ada", "12:00", "")]
    assert short(rows_of(api.get("/api/v1/daily-times/export/"))) == [ben, ada, before]
    assert short(rows_of(api.get("/api/v1/daily-times/export/?until=2024-10-26"))) == [before]
    page = signed_in_as("auditor").get("/logs/days/?day=2024-10-27").text
    assert "<td>23:59</td>" in page
    assert "3 passages" in page


def test_an_unlock_by_hand_names_the_one_who_was_meant(api, api_as, signed_in_as, settings):
    def unlock(client=api, **named):
        return refusal(client.call("post", f"stations/{station.pk}/unlock/", reason="A", **named))

    def on_the_page(typed):
        return admin.post("/unlock/", {"station": station.pk, "reason": "A", "person": typed}).text

    # The station is silent, so an order is logged and no more.
    settings.TASK_WAIT_SECONDS, ordered = 0, (503, "station_silent")
    link = {"channel": "up", "seen_at": timezone.now(), "credential_digest": "paired"}
    station = Station.objects.create(is_unattended=True, reported={"has_relay": True}, **link)
    ada, admin = api.add("Ada Müller"), signed_in_as("admin")
    for number in "12":
        api.call("post", "people/", name="Ben", external_id=number, is_suspended=number == "2")
    limited = api_as("operator", door_ids=[station.pk], group_ids=[Group.objects.create().pk])
    assert unlock(external_id="2") == (403, "suspended")
    assert unlock(external_id="3") == unlock(limited, person=ada) == (404, "not_found")
    assert unlock(person=ada, external_id="1") == (400, "invalid")
    assert "such as Ben (ID 1), Ben (ID 2)" in on_the_page("ben")
    assert "such as Ada Müller" in on_the_page("Ada")
    assert "Nobody has" in on_the_page("Cleo")
    assert not station.events.exists()
    assert [unlock(person=ada), unlock(external_id="1"), unlock()] == [ordered] * 3
    on_the_page("ada  MULLER")
    names = [each["name"] for each in api.read("door-events/")["results"]]
    assert names == ["Ada Müller", None, "Ben", "Ada Müller"]
    assert api.read("audit/")["results"][0]["sentence"].endswith(
        "For: Ada Müller (ID id-Ada Müller)."
    )


def test_an_upgrade_names_those_whom_earlier_matches_let_in(api):
    ada, station = api.add("Ada"), Station.objects.create()
    attempt = Attempt.objects.create(person_id=ada, progress="done", decision="match")
    station.events.create(pk=attempt.pk, kind="unlock")
    station.events.create(kind="manual_unlock")
    migration = import_module("webapp.attempts.migrations.0007_name_who_came_in")
    migration.name_who_came_in(apps, connection.schema_editor())
    assert [each["person"] for each in api.read("door-events/")["results"]] == [None, ada]
