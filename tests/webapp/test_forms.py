"""Forms that were opened earlier, or are sent twice."""

import html
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from tests.support.frames import ADA, png
from tests.webapp.conftest import data_folder_bytes
from webapp.accounts.models import Staff
from webapp.audit.models import Event
from webapp.people.models import Person
from webapp.stations.models import Station


@pytest.fixture
def admin(signed_in_as):
    return signed_in_as("admin")


def hidden_fields(page):
    found = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page.text)
    return {name: html.unescape(value) for name, value in found}


def test_every_edit_form_keeps_what_was_changed_after_it_was_opened(api, admin, signed_in_as):
    ada = api.enrolled("Ada", ADA)
    attempt = api.verify(ada, png(ADA, 2)).json()["id"]
    door = api.call("post", "stations/", name="Door").json()["id"]
    staff = signed_in_as("auditor").staff.pk
    site = {"part": "wrist", "threshold": 5, "biometric_months": 36}
    for page, call, later, shown, own in [
        (
            f"/people/{ada}/access/",
            f"people/{ada}/",
            {"is_suspended": True},
            {},
            {"valid_until": "2031-01-01"},
        ),
        (
            f"/people/{ada}/name/",
            f"people/{ada}/",
            {"name": "Ada L"},
            {"name": "Ada"},
            {"external_id": "7"},
        ),
        (
            "/settings/site/",
            "settings/",
            {"threshold": 7},
            api.read("settings/") | site,
            {"probe_days": 9},
        ),
        (
            f"/logs/attempts/{attempt}/",
            f"attempts/{attempt}/",
            {"note": "a\nb"},
            {},
            {"is_flagged": True},
        ),
        (
            f"/stations/{door}/",
            f"stations/{door}/",
            {"name": "Gate"},
            {"name": "Door"},
            {"is_unattended": True},
        ),
        (
            f"/settings/staff/{staff}/",
            f"staff/{staff}/",
            {"is_active": False},
            {"is_active": True},
            {"role": "operator"},
        ),
    ]:
        opened = hidden_fields(admin.get(page))
        api.call("patch", call, **later)
        fields = {name: value for name, value in (shown | own).items() if value is not None}
        assert admin.post(page, opened | fields).status_code == 302, page
        assert (later | own).items() <= api.call("patch", call).json().items(), page


def test_a_field_that_both_changed_is_refused_once(api, admin):
    ada = api.add("Ada")
    page, own = f"/people/{ada}/access/", {"valid_until": "2031-01-01"}
    opened = hidden_fields(admin.get(page))
    api.call("patch", f"people/{ada}/", valid_until="2028-01-01", is_suspended=True)
    refused = admin.post(page, opened | own)
    assert "Valid until is now “2028-01-01”" in refused.text
    assert re.search(r'name="is_suspended"[^>]* checked', refused.text)
    admin.post(page, hidden_fields(refused) | own | {"is_suspended": "on"})
    assert str(Person.objects.get().valid_until) == "2031-01-01"


def test_adding_a_person_asks_again_after_the_consent_text_changed(api, admin):
    ada = {"name": "Ada", "external_id": "1", "consent": "on"}
    opened = hidden_fields(admin.get("/people/add/"))
    version = api.call("post", "consent-texts/", text="A new text.").json()["version"]
    refused = admin.post("/people/add/", opened | ada)
    assert "A new text." in refused.text
    assert "checked" not in refused.text
    admin.post("/people/add/", hidden_fields(refused) | ada)
    assert Person.objects.get().consent.text_id == version


def test_a_form_sent_twice_has_one_effect_and_one_answer(api, admin, signed_in_as):
    door = api.call("post", "stations/", name="Door").json()["id"]
    staff = signed_in_as("auditor").staff.pk

    def post(path, fields):
        browser = Client()
        browser.cookies.update(admin.cookies)
        try:
            return browser.post(path, fields, follow=True)
        finally:
            connection.close()

    for path, fields, words in [
        ("/people/add/", {"name": "Ada", "external_id": "1"}, "<h1>Ada"),
        (
            "/settings/staff/",
            {"username": "cleo", "role": "auditor"}
            | dict.fromkeys(["password", "confirmation"], "seven green doors"),
            "cleo can now sign in",
        ),
        ("/settings/api-keys/", {"name": "door", "role": "operator"}, r"key_\w{40}"),
        (
            "/settings/webhooks/",
            {"url": "https://localhost:1/", "events": "attempt.decided"},
            r"whsec_[\w+/]+",
        ),
        ("/stations/", {"name": "Gate"}, r"pair_\w{40}"),
        (f"/stations/{door}/kiosk/", {}, r"kiosk_\w{40}"),
        (f"/settings/staff/{staff}/reset/", {}, r"/sign-in/\d+/[\w-]+/"),
    ]:
        fields |= hidden_fields(admin.get("/people/add/"))
        with ThreadPoolExecutor() as pool:
            pages = list(pool.map(post, [path] * 2, [fields] * 2))
        events = Event.objects.count()
        pages += [post(path, fields), admin.get(pages[0].redirect_chain[-1][0])]
        [said] = {re.search(words, page.text)[0] for page in pages[: 3 if "cleo" in words else 4]}
        assert Event.objects.count() == events, path
        assert said.encode() not in data_folder_bytes(), path
    assert (Person.objects.count(), Staff.objects.count()) == (1, 3)


def test_a_secret_is_shown_only_to_the_browser_that_asked(admin, signed_in_as):
    address = admin.post("/settings/api-keys/", {"name": "door", "role": "operator"})["Location"]
    assert "Copy the key now" in admin.get(address).text
    assert "no longer shown" in signed_in_as("admin").get(address).text


def test_many_people_are_changed_only_if_they_are_those_who_were_shown(api, admin):
    ada, _ = api.enrolled("Ada", ADA), api.add("Ben")
    path, change = "/people/change/?not_enrolled=on", {"everyone": "", "what": "suspend"}
    opened = hidden_fields(admin.post(path, {"everyone": ""}))
    api.add("Cleo")
    refused = admin.post(path, opened | change)
    assert "no longer the same people" in refused.text
    assert "2 of 2 people" in admin.post(path, hidden_fields(refused) | change, follow=True).text
    assert [each["id"] for each in api.read("people/", access="active")["results"]] == [ada]


def test_lists_say_only_what_is_true(api, admin):
    ada = api.add("Ada")
    assert "id-Ada" in admin.get("/people/?page=9").text
    assert admin.get("/logs/attempts/?q=+").status_code == 200
    assert api.read("attempts/", q=" ")["count"] == 0
    assert "check since" in admin.get("/logs/audit/?since=soon").text
    assert "Not enrolled" in admin.get("/verify/?q=ada").text
    assert "is enrolled. Test" not in admin.get(f"/verify/{ada}/?enrolled=left").text


def test_a_revoked_station_is_called_so_and_can_be_removed(api, admin):
    door = api.call("post", "stations/", name="Door").json()["id"]
    Station.objects.update(
        credential_digest="x", seen_at=timezone.now(), reported={"has_relay": True}
    )
    assert door in admin.get("/unlock/").text
    api.call("post", f"stations/{door}/revoke/")
    assert door not in admin.get("/unlock/").text
    assert "Revoked" in admin.get("/stations/").text
    assert "Door is not paired" in admin.post("/identify/try/", {"station": door}).text
    assert "not paired" in api.call("post", f"stations/{door}/unlock/", reason="A").json()["detail"]
    admin.post(f"/stations/{door}/remove/")
    assert api.read("stations/")["count"] == 0
    assert admin.post(f"/stations/{door}/pair/").status_code == 404
    assert api.call("post", "stations/", name="Door").status_code == 201
