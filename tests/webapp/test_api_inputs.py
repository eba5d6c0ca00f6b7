"""Nothing that a caller sends is silently ignored."""

import json

from django.urls import get_resolver

from tests.support.frames import ADA, BEN, png
from tests.webapp.conftest import refusal, upload
from tests.webapp.test_access import CALLS, _routes
from webapp.accounts.models import Staff
from webapp.api.urls import urlpatterns
from webapp.audit.models import Event
from webapp.people.models import Person


def named(response):
    assert refusal(response) == (400, "invalid")
    return response.json()["detail"]


def test_every_call_names_an_unknown_filter_and_an_unknown_field(api):
    addresses, events = dict(_routes(get_resolver().url_patterns)), Event.objects.count()
    body = '--b\r\nContent-Disposition: form-data; name="colour"\r\n\r\nred\r\n--b--\r\n'
    for call in CALLS.keys() - {"get:api/schema/"}:
        method, address = call.split(":")[0], addresses[call]
        assert "filter: 'colour'" in named(api.generic(method, f"{address}?colour=red")), call
        sent = api.generic(method, address, body, "multipart/form-data; boundary=b")
        assert "field: 'colour'" in named(sent), call
    assert Event.objects.count() == events


def test_a_near_miss_is_refused_with_what_the_call_takes(api):
    path = f"people/{api.add('Ada')}/"
    assert "is_suspended" in named(api.call("patch", path, name="Eve", suspended=True))
    assert "dry_run" in named(api.call("delete", path, dry_run=True))
    assert "page" in named(api.get(f"/api/v1/{path}?page=1"))
    assert named(api.generic("patch", f"/api/v1/{path}", json.dumps("\ud800"), "application/json"))
    assert named(api.call("patch", path, **{"\ud800": 1}))
    assert api.read("people/", page=1, format="json")["results"][0]["name"] == "Ada"


def test_a_single_value_is_not_taken_twice(api):
    assert "decision" in named(api.get("/api/v1/attempts/?decision=match&decision=denied"))
    images = [upload(png(ADA, 0)) for _ in range(2)]
    assert "image" in named(api.post("/api/v1/identify/", {"image": images}))


def test_a_person_is_added_with_their_access_or_not_at_all(api, api_as):
    group = api.call("post", "groups/", name="Lab").json()["id"]
    access = {"groups": [group], "is_suspended": True, "valid_until": "2031-02-01"}
    ada = {"external_id": "1", "name": "Ada", **access}
    assert api_as("operator").call("post", "people/", **ada).status_code == 403
    assert api.call("post", "people/", **ada, valid_from="2032-01-01").status_code == 400
    assert not Person.objects.exists()
    added = api.call("post", "people/", **ada).json()
    assert added == api.read(f"people/{added['id']}/")
    assert ada.items() <= added.items()
    copy = api.call("post", "people/", **added | {"external_id": "2"}).json()
    assert access.items() <= copy.items()


def test_an_object_can_be_sent_back_whole(api, api_as):
    Staff.objects.create(username="cleo", role="auditor")
    api.call("post", "stations/", name="Desk")
    api.verify(api.enrolled("Ada", ADA), png(ADA, 2))
    for client, rows, change in (
        (api, "people", {"valid_until": "2031-02-01T17:00:00+00:00"}),
        (api_as("operator"), "people", {"name": "Ada L"}),
        (api, "stations", {"name": "Front desk"}),
        (api, "staff", {"is_active": False}),
        (api, "attempts", {"note": "Seen"}),
    ):
        [row] = client.read(f"{rows}/")["results"]
        answer = client.call("patch", f"{rows}/{row['id']}/", **row | change)
        assert answer.status_code == 200, answer.json()
        assert {name for name in row if answer.json()[name] != row[name]} == change.keys()
    settings = api.read("settings/") | {"threshold": 6}
    assert api.call("patch", "settings/", **settings).json() == settings


def test_a_change_to_a_read_only_field_is_refused(api, api_as):
    ada = api.read(path := f"people/{api.add('Ada')}/")
    assert "consent" in named(api.call("patch", path, consent=False))
    assert "consent" in named(api.call("patch", path, **ada | {"consent": False}))
    assert "expires_on" in named(api.call("patch", path, expires_on="2040-01-01"))
    assert "id:" in named(api.call("post", "people/", id=ada["id"], external_id="2", name="Ben"))
    assert api_as("operator").call("patch", path, **ada | {"is_suspended": True}).status_code == 403
    assert api.call("patch", path, id=ada["id"], name="Ada").json() == ada


def test_an_external_id_stands_wherever_a_person_is_named(api):
    ada, ben = api.enrolled("Ada", ADA), api.enrolled("Ben", BEN)
    for rest in ("", "enrolments/"):
        assert api.read(f"people/external_id:ID-ADA/{rest}") == api.read(f"people/{ada}/{rest}")
    assert api.call("patch", "people/external_id:id-Ada/", external_id=ben).json()["id"] == ada
    assert api.read(f"people/{ben}/")["name"] == "Ben"
    assert api.call("post", f"people/external_id:{ben}/consent/").json()["name"] == "Ada"
    assert api.get("/api/v1/people/external_id:id-Ada/enrolments/").status_code == 404
    assert api.read("audit/", external_id=ben) == api.read("audit/", subject=f"person:{ada}")
    found = api.identify(png(BEN, 2)).json()
    assert [each["external_id"] for each in found["candidates"]] == ["id-Ben", ben]
    assert api.read("attempts/")["results"] == [found]
    people_paths = [route for route in map(str, urlpatterns) if "'people/<" in route]
    assert people_paths
    assert all("people/<person:" in route for route in people_paths)
