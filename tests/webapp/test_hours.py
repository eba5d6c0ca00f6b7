"""Hours and holidays through each interface, and who may pass where."""

import random
import re
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from tests.support.frames import ADA, png
from tests.webapp.conftest import refusal, upload
from tests.webapp.test_doors import door, present  # noqa: F401
from tests.webapp.test_replay import lost_afterwards
from webapp.access.hours import add_holiday, set_hours
from webapp.access.rule import AccessRule, Denial, why_denied
from webapp.attempts.models import Attempt
from webapp.backups.restore import promote
from webapp.console import capturing
from webapp.doors.lockdown import start_lockdown
from webapp.people.models import Group, Person
from webapp.people.validity import split_limit
from webapp.stations.models import Station


@pytest.fixture
def ward(api, settings):
    """A door that allows the nurses, of whom Ada is one."""
    settings.TIME_ZONE = "Europe/Berlin"
    station = Station.objects.create(name="Ward", is_unattended=True)
    station.nurses = station.allowed_groups.create(name="Nurses")
    station.nurses.people.add(ada := api.add("Ada"))
    station.ada, station.hours = ada, f"stations/{station.pk}/hours/{station.nurses.pk}/"
    return station


def reasons(api, person, *moments):
    return [api.read(f"people/{person}/doors/", at=at)["results"][0]["reason"] for at in moments]


def test_a_door_stays_shut_out_of_hours(door, api):  # noqa: F811
    now, path = timezone.localtime(), f"stations/{door.pk}/hours/{Group.objects.get().pk}/"
    api.call("patch", path, hours=f"{now + timedelta(3):%a} all day")
    assert present(door, ADA) == ([], False)
    assert Attempt.objects.values_list("decision", "reason").get() == ("denied", "out_of_hours")
    api.call("patch", path, hours="daily all day")
    assert present(door, ADA)[1]


def test_an_operators_match_is_denied_out_of_hours_and_in_a_lockdown(
    api, signed_in_as, monkeypatch
):
    def verdicts():
        paths = ("/identify/try/", f"/verify/{ada}/try/")
        pages = [operator.post(path, {"station": desk.pk}).text for path in paths]
        return [
            re.search(r"<h2>(.*?)</h2>.*?</b>\. ([^\n]*)", page, re.S).groups() for page in pages
        ]

    captures = (png(ADA, number) for number in range(2, 8))
    monkeypatch.setattr(capturing, "capture_frame", lambda station: next(captures))
    ada, operator = api.enrolled("Ada", ADA), signed_in_as("operator")
    desk = Station.objects.create(name="Desk")
    (nurses := desk.allowed_groups.create(name="Nurses")).people.add(ada)
    assert verdicts() == [("Match", "")] * 2
    another_day = f"{timezone.localtime() + timedelta(3):%a} all day"
    api.call("patch", f"stations/{desk.pk}/hours/{nurses.pk}/", hours=another_day)
    assert verdicts() == [("Denied", Denial.OUT_OF_HOURS.label)] * 2
    api.call("post", "lockdown/", station=str(desk.pk))
    assert verdicts() == [("Denied", Denial.LOCKDOWN.label)] * 2


def test_a_night_belongs_to_the_day_on_which_it_begins_also_round_a_holiday(api, ward):
    saved = api.call("patch", ward.hours, hours="mon-fri 22-6, holidays 10-12").json()
    assert saved["hours"] == "Mon-Fri 22:00-06:00; Holidays 10:00-12:00"
    assert api.read(f"stations/{ward.pk}/hours/")["results"] == [saved]
    holiday = api.call("post", "holidays/", name="May Day", first_day="2030-05-01").json()
    inside = ("2030-04-30T22:00", "2030-05-01T05:59", "2030-05-01T10:00", "2030-05-04T03:59Z")
    outside = ("2030-05-01T06:00", "2030-05-01T23:00", "2030-05-02T01:00", "2030-05-04T04:00Z")
    assert reasons(api, ward.ada, *inside, *outside) == [None] * 4 + ["out_of_hours"] * 4
    api.call("delete", f"holidays/{holiday['id']}/")
    assert reasons(api, ward.ada, "2030-05-01T10:00", "2030-05-01T23:00") == ["out_of_hours", None]
    told = [each["sentence"] for each in api.read("audit/")["results"]]
    assert told[0].endswith("Name: May Day. First day: 1 May 2030. Last day: 1 May 2030.")
    assert (
        f"set hours at Ward. Hours: from any time to {saved['hours']}. Groups: Nurses." in told[2]
    )


def test_bad_hours_holidays_and_times_are_refused(api, ward):
    for answer in (
        api.call("patch", ward.hours, hours="Mon-Fri 9-5"),
        api.call("patch", ward.hours),
        api.call("post", "holidays/", name="A", first_day="2030-05-02", last_day="2030-05-01"),
        api.get(f"/api/v1/people/{ward.ada}/doors/?at=0001-01-01T12:00"),
    ):
        assert refusal(answer) == (400, "invalid")


def test_a_visitors_times_come_by_page_import_and_rest(api, ward, signed_in_as):
    times = {"valid_from": "2030-05-06T09:00", "valid_until": "2030-05-06T11:30"}
    details = {"external_id": "V-1", "name": "Vi", "groups": [ward.nurses.pk]}
    api.call("post", "people/", **details, **times)
    rows = b"ID,Name,Groups,Valid from,Valid until\nV-2,Vo,Nurses,2030-05-06 09:00,2030-05-06 11:30"
    api.post("/api/v1/people/import/", {"file": upload(rows, "visitors.csv")})
    form = {"groups": ward.nurses.pk}
    for name, moment in times.items():
        form[name], form[f"{name}_time"] = moment.split("T")
    admin, page = signed_in_as("admin"), f"/people/{ward.ada}/access/"
    admin.post(page, form | {"shown": shown_in(admin.get(page))})
    moments = [f"2030-05-06T{time}" for time in ("08:59", "09:00", "11:29", "11:31")]
    assert [reasons(api, person.pk, *moments) for person in Person.objects.all()] == [
        ["out_of_date", None, None, "out_of_date"]
    ] * 3


def shown_in(page):
    return re.findall(r'name="shown" value="([^"]*)"', page.text)[0]


def test_an_old_form_keeps_hours_that_were_set_since(api, ward, signed_in_as):
    admin, page = signed_in_as("admin"), f"/stations/{ward.pk}/hours/"
    form = {"shown": shown_in(admin.get(page)), f"group-{ward.nurses.pk}": ""}
    cleaners = ward.allowed_groups.create(name="Cleaners")
    set_hours(station=ward, hours={ward.nurses: "Mon 8-12", cleaners: "Tue 8-12"}, actor="test")
    assert admin.post(page, form).status_code == 302
    clash = admin.post(page, form | {f"group-{ward.nurses.pk}": "Wed 8-12"})
    assert "Nurses is now “Mon 08:00-12:00”" in clash.text
    assert [each["hours"] for each in api.read(f"stations/{ward.pk}/hours/")["results"]] == [
        "Tue 08:00-12:00",
        "Mon 08:00-12:00",
    ]


def test_a_restore_repeats_hours_and_holidays(api, ward):
    old = api.call("post", "holidays/", name="Old", first_day="2030-05-07").json()["id"]
    with lost_afterwards():
        api.call("patch", ward.hours, hours="Mon-Fri 8-17")
        api.call("post", "holidays/", name="New", first_day="2030-05-08", last_day="2030-05-09")
        api.call("delete", f"holidays/{old}/")
    promote()
    moments = ("2030-05-07T07:00", "2030-05-07T12:00", "2030-05-09T12:00")
    assert reasons(api, ward.ada, *moments) == ["out_of_hours", None, "out_of_hours"]


def test_the_lists_say_what_the_door_would(api, settings):
    settings.TIME_ZONE = "Europe/Berlin"
    rng, change = random.Random(0), datetime(2024, 10, 27, 1, tzinfo=UTC)
    moments = [change + timedelta(minutes=m) for m in (-900, -200, -50, -10, 10, 50, 200, 1500)]
    groups = [Group.objects.create(name=name) for name in "ABCD"]
    stations = [Station.objects.create(name=str(n), is_unattended=n % 2) for n in range(6)]
    for station in stations[2:]:
        station.allowed_groups.set(rng.sample(groups, 2))
        weeks = rng.choices(["", "Sat 22:00-02:30", "Sun 2-9", "Holidays all day"], k=4)
        set_hours(station=station, hours=dict(zip(groups, weeks, strict=True)), actor="test")
    add_holiday(name="Monday", first_day=change.date() + timedelta(1), actor="test")
    start_lockdown(station=stations[-1], actor="test")
    limits = [None] * 6 + [change.date(), *(each + timedelta(minutes=5) for each in moments)]
    for number in range(30):
        person = Person(external_id=str(number), is_suspended=rng.random() < 0.1)
        person.valid_from, person.valid_from_time = split_limit(rng.choice(limits))
        person.valid_until, person.valid_until_time = split_limit(rng.choice(limits))
        person.save()
        person.groups.set(rng.sample(groups, rng.randrange(3)))
    people, seen = list(Person.objects.prefetch_related("groups")), set()
    for at in moments:
        rule = AccessRule(stations, at)
        for station in stations:
            denials = {str(each.pk): rule.why_denied(each, station) for each in people}
            seen |= set(denials.values())
            assert (
                why_denied(person=people[0], station=station, at=at) == denials[str(people[0].pk)]
            )
            listed = api.read(f"stations/{station.pk}/people/", at=at.isoformat(), may_pass=True)
            assert {each["person"] for each in listed["results"]} == {
                person for person, denial in denials.items() if not denial
            }
    assert len(seen) == 6
    assert Denial.OUT_OF_HOURS in seen


def test_an_operator_with_a_group_limit_sees_no_one_elses_doors(api_as, ward):
    limited = api_as("operator", group_ids=[Group.objects.create(name="Other").pk])
    assert limited.get(f"/api/v1/people/{ward.ada}/doors/").status_code == 404
