"""Limits to stations and groups, named doors, and keys that expire."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.conf import settings
from django.core.management import call_command
from django.utils import timezone

from tests.support.frames import ADA, BEN, png
from tests.webapp.conftest import outcome, refusal, upload
from tests.webapp.test_access import PAGES, _is_accepted, _routes
from tests.webapp.test_forms import hidden_fields
from tests.webapp.test_replay import lost_afterwards
from webapp import cli
from webapp.accounts.models import ApiKey, Staff
from webapp.attempts.models import Attempt
from webapp.backups.restore import promote
from webapp.core.tokens import digest
from webapp.stations.models import Station
from webapp.urls import urlpatterns


@pytest.fixture
def doors(site):
    online = {"channel": "up", "seen_at": timezone.now(), "reported": {"has_relay": True}}
    return [
        str(Station.objects.create(name=name, credential_digest=name, **online).pk)
        for name in ("Lobby", "Pharmacy")
    ]


@pytest.fixture
def operator_with(api, signed_in_as):
    def sign_in(**limits):
        operator = signed_in_as("operator")
        assert api.call("patch", f"staff/{operator.staff.pk}/", **limits).status_code == 200
        return operator

    return sign_in


def test_a_recogniser_gets_its_own_outcomes_without_scores(api, api_as):
    ada, key = api.enrolled("Ada", ADA), api_as("recogniser")
    attempt = key.identify(png(ADA, 2)).json()
    assert (attempt["person"], attempt["score"], attempt["candidates"]) == (ada, None, [])
    assert key.get(attempt["url"]).json() == attempt
    assert api_as("recogniser").get(attempt["url"]).status_code == 404
    new = {"username": "cleo", "password": "seven green doors", "role": "recogniser"}
    assert refusal(api.call("post", "staff/", **new)) == (400, "invalid")


def test_only_a_named_door_is_unlocked(api_as, operator_with, doors, settings):
    settings.TASK_WAIT_SECONDS = 0
    key, operator = api_as("operator", door_ids=doors[:1]), operator_with(doors=doors[:1])
    assert "Pharmacy" not in operator.get("/unlock/").text
    for door in doors:
        key.call("post", f"stations/{door}/unlock/", reason="A visitor")
        operator.post("/unlock/", {"station": door, "reason": "A visitor"})
    assert [Station.objects.get(pk=door).events.count() for door in doors] == [2, 0]
    assert key.call("post", f"stations/{doors[1]}/unlock/", reason="A").status_code == 403


def test_every_door_can_be_kept_or_given_up_but_not_given(api, signed_in_as, doors):
    operator, admin = signed_in_as("operator"), signed_in_as("admin")
    Staff.objects.filter(role="operator").update(has_every_door=True)
    page = f"/settings/staff/{operator.staff.pk}/"
    form = {"role": "operator", "is_active": "on"}
    admin.post(page, hidden_fields(admin.get(page)) | form | {"has_every_door": "on"})
    assert "Pharmacy" in operator.get("/unlock/").text
    admin.post(page, hidden_fields(admin.get(page)) | form | {"door_ids": doors[0]})
    assert "Pharmacy" not in operator.get("/unlock/").text
    assert "Unlocks Lobby" in admin.get("/settings/staff/").text
    assert api.call("patch", f"staff/{operator.staff.pk}/", has_every_door=True).status_code == 400


def test_a_station_limit_shuts_other_stations_and_uploads(api, api_as, operator_with, doors):
    ada = api.enrolled("Ada", ADA)
    key, operator = api_as("operator", station_ids=doors[:1]), operator_with(stations=doors[:1])
    for answer in (key.identify(png(ADA, 2)), key.enrol(ada, png(ADA, 2))):
        assert refusal(answer) == (403, "permission_denied")
    assert "Pharmacy" not in operator.get("/identify/", {"station": doors[1]}).text
    for page in ("/identify/try/", f"/enrol/{ada}/right/samples/"):
        for source in ({"station": doors[1]}, {"images": upload(png(ADA, 2))}):
            assert "only at their own stations" in operator.post(page, source).text
    session = operator.cookies[settings.SESSION_COOKIE_NAME].value
    headers = {"Cookie": f"{settings.SESSION_COOKIE_NAME}={session}", "Origin": "http://localhost"}
    assert [_is_accepted(f"/ws/v1/preview/{door}/", headers) for door in doors] == [True, False]


def test_a_group_limit_hides_everybody_else(api, api_as, operator_with):
    ada, ben = api.enrolled("Ada", ADA), api.enrolled("Benedict", BEN)
    group = api.call("post", "groups/", name="Patients").json()["id"]
    api.call("patch", f"people/{ada}/", groups=[group])
    key, operator = api_as("operator", group_ids=[group]), operator_with(groups=[group])

    assert outcome(key.verify(ada, png(ADA, 2))) == ("match", ada)
    assert [each["id"] for each in key.read("people/")["results"]] == [ada]
    assert key.read(f"people/{ben}/enrolments/")["count"] == 0
    for answer in (
        key.verify(ben, png(BEN, 2)),
        key.post("/api/v1/verify/", {"external_id": "id-Benedict", "image": upload(png(BEN, 2))}),
        key.enrol(ben, png(BEN, 2)),
        key.call("patch", f"people/{ben}/", name="Eve"),
        key.call("post", f"people/{ben}/consent/"),
        key.call("get", "people/external_id:id-Benedict/enrolments/"),
    ):
        assert refusal(answer) == (404, "not_found")
    assert key.call("post", "people/", external_id="3", name="Eve").status_code == 403

    for page in ("/people/", "/verify/"):
        text = operator.get(page, follow=True).text
        assert ("Ada" in text, "Benedict" in text) == (True, False)
    for route, address in _routes(urlpatterns, an_id=ben):
        if route in PAGES and route.startswith(("people/*", "verify/*", "enrol/*")):
            address = address.replace(f"{ben}/{ben}", f"{ben}/left")
            statuses = {send(address).status_code for send in (operator.get, operator.post)}
            assert statuses <= {403, 404, 405}, route
    folder = {"folder": "id-Benedict/right", "images": upload(png(BEN, 2))}
    assert "Nobody has" in operator.post("/people/enrol-folder/", folder).json()["detail"]

    assert api.call("delete", f"groups/{group}/").status_code == 204
    assert key.read("people/")["count"] == 0


def test_an_identify_under_a_group_limit_takes_anybody_else_for_a_stranger(
    api, api_as, operator_with
):
    def answer_to_ben():
        answer = key.identify(png(BEN, 2)).json()
        own = ("id", "url", "milliseconds", "created_at")
        return {name: value for name, value in answer.items() if name not in own}

    ada = api.enrolled("Ada", ADA)
    group = api.call("post", "groups/", name="Patients").json()["id"]
    api.call("patch", f"people/{ada}/", groups=[group])
    key, operator = api_as("recogniser", group_ids=[group]), operator_with(groups=[group])
    as_a_stranger = answer_to_ben()
    ben = api.enrolled("Benedict", BEN)
    assert (answer_to_ben(), as_a_stranger["decision"]) == (as_a_stranger, "no_match")
    api.call("patch", f"people/{ben}/", is_suspended=True)
    assert answer_to_ben() == as_a_stranger
    assert ben not in str(api.read("attempts/"))

    found = key.identify(png(ADA, 2)).json()
    assert (found["decision"], found["external_id"]) == ("match", "id-Ada")
    hit, miss = (
        operator.post("/identify/try/", {"images": upload(png(wrist, 2))}).text
        for wrist in (ADA, BEN)
    )
    assert ("Ada" in hit, "Benedict" in miss, "nobody in the groups" in miss) == (True, False, True)
    api.call("delete", f"groups/{group}/")
    assert key.get(found["url"]).status_code == 404
    assert outcome(key.identify(png(ADA, 2))) == ("no_match", None)


def test_a_key_is_made_with_its_limits_or_not_at_all(api, signed_in_as, doors):
    soon = timezone.now() + timedelta(days=1)
    for wrong in (
        {"role": "admin", "stations": doors},
        {"role": "recogniser", "doors": doors},
        {"role": "operator", "doors": [str(uuid4())]},
        {"role": "operator", "groups": [2**70]},
        {"role": "operator", "expires_at": "2020-01-01T00:00"},
    ):
        assert refusal(api.call("post", "keys/", name="Desk", **wrong)) == (400, "invalid")
    assert ApiKey.objects.count() == 1
    limits = {"role": "operator", "stations": doors[:1], "doors": doors[1:]}
    made = api.call("post", "keys/", name="Desk", expires_at=soon.isoformat(), **limits).json()
    assert limits.items() <= made.items()
    sentences = " ".join(each["sentence"] for each in api.read("audit/")["results"])
    assert "Stations: from none to Lobby." in sentences
    assert "May unlock: from none to Pharmacy." in sentences

    admin = signed_in_as("admin")
    assert 'value="recogniser" selected' in admin.get("/settings/api-keys/").text
    form = {"role": "recogniser", "station_ids": doors[1], "expires_at": "2091-02-03T17:00"}
    page = admin.post("/settings/api-keys/", {"name": "Check-in", **form}, follow=True).text
    assert "Only at Pharmacy" in page
    assert "Expires 3 Feb 2091, 17:00" in page
    stale = admin.post("/settings/api-keys/", {"name": "Ward", "group_ids": 7, **form})
    assert "not one of the available choices" in stale.text


def test_the_command_line_makes_a_key_with_limits(api, doors, monkeypatch, capsys):
    def create(*options):
        monkeypatch.setattr("sys.argv", ["carpus", "api-key", "create", "Desk", "--role", *options])
        return cli.main(), capsys.readouterr()

    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")
    # The site is open already, and setting Django up again would tie its log to this test.
    monkeypatch.setattr("webapp.cli.api_key.open_database", lambda: None)
    group = api.call("post", "groups/", name="Patients").json()["id"]
    for wrong, cause in (
        (("operator", "--station", "Ward"), "There are: Lobby"),
        (("operator", "--group", ""), "No group"),
        (("recogniser", "--door", "Lobby"), "Only an operator"),
        (("operator", "--expires", "3/2/2091"), "2030-12-31"),
        (("operator", "--expires", "2020-01-01"), "already passed"),
    ):
        status, told = create(*wrong)
        assert (status, told.out, cause in told.err, ApiKey.objects.count()) == (2, "", True, 1)
    limits = ("--station", "lobby", "--station", doors[1], "--group", "Patients", "--door", "Lobby")
    _, told = create("operator", *limits, "--expires", "2091-02-03")
    key = ApiKey.objects.get(digest=digest(told.out.strip()))
    assert (key.station_ids, key.group_ids, key.door_ids) == (sorted(doors), [group], doors[:1])
    assert f"{timezone.localtime(key.expires_at):%F %R}" == "2091-02-03 23:59"


def test_a_limit_outlasts_a_restore(api, operator_with, doors):
    operator = operator_with(doors=doors)
    with lost_afterwards():
        group = api.call("post", "groups/", name="Patients").json()["id"]
        api.call("patch", f"staff/{operator.staff.pk}/", doors=[], groups=[group])
    promote()
    staff = Staff.objects.get()
    assert (staff.door_ids, staff.group_ids) == ([], [0])


def test_operators_from_before_an_upgrade_keep_unlocking(api_as, signed_in_as, doors):
    key, operator, auditor = api_as("operator").key, signed_in_as("operator"), api_as("auditor").key
    call_command("migrate", "accounts", "0002", verbosity=0)
    call_command("migrate", verbosity=0)
    for holder in (key, auditor):
        holder.refresh_from_db()
    assert (key.may_unlock(doors[1]), auditor.has_every_door) == (True, False)
    assert "Pharmacy" in operator.get("/unlock/").text


@pytest.mark.parametrize(
    ("is_own", "wrist", "minutes_ago", "alerts"),
    [(True, ADA, 0, 0), (True, BEN, 0, 1), (False, ADA, 0, 1), (True, ADA, 11, 1)],
    ids=["a match", "a miss", "a colleague's match", "an old match"],
)
def test_a_second_side_alerts_unless_the_first_has_just_matched(
    api, api_as, signed_in_as, is_own, wrist, minutes_ago, alerts
):
    ada, key = api.enrolled("Ada", ADA), api_as("operator")
    (key if is_own else api).verify(ada, png(wrist, 2))
    Attempt.objects.update(created_at=timezone.now() - timedelta(minutes=minutes_ago))
    assert key.enrol(ada, png(BEN, 0), side="right").status_code == 201
    assert [each["is_added_side"] for each in api.read("replacements/")["results"]] == [
        True
    ] * alerts
    assert signed_in_as("admin").get("/alerts/").text.count("added the right wrist") == alerts


def test_both_sides_from_one_folder_raise_no_alert(api, signed_in_as):
    api.add("Ada")
    operator = signed_in_as("operator")
    for side, wrist in (("left", ADA), ("right", BEN)):
        folder = {"folder": f"id-Ada/{side}", "images": upload(png(wrist, 0))}
        assert operator.post("/people/enrol-folder/", folder).json()["detail"] == "Enrolled"
    assert api.read("replacements/")["count"] == 0
