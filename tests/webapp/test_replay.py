"""What a restore repeats from the ledger."""

import json
from contextlib import contextmanager
from datetime import timedelta

from allauth.mfa import signals
from allauth.mfa.models import Authenticator
from django.core.management import call_command
from django.utils import timezone

from tests.support.frames import ADA, png
from tests.webapp.conftest import refusal, upload
from webapp.accounts.models import ApiKey, Staff
from webapp.audit import trail
from webapp.audit.harmless import HARMLESS
from webapp.audit.models import Action
from webapp.audit.verification import verify
from webapp.backups import tables
from webapp.backups.replay import REPEATS
from webapp.backups.restore import promote
from webapp.core.database import write_transaction
from webapp.core.models import SiteRecord
from webapp.people.models import Group, Person
from webapp.stations import pairing
from webapp.stations.models import Station


@contextmanager
def lost_afterwards():
    """Put the database back as it was before the block. The ledger keeps what the block did."""
    before = list(tables.dump("default"))
    yield
    with write_transaction():
        call_command("flush", interactive=False)
        tables.load(before)


def test_every_audit_action_is_either_replayed_or_declared_harmless():
    assert set(Action) - HARMLESS - REPEATS.keys() == set()
    assert HARMLESS & REPEATS.keys() == set()


def test_what_was_taken_away_is_taken_away_again(api):
    ada, ben = api.enrolled("Ada", ADA), api.add("Ben")
    group = api.call("post", "groups/", name="Lab").json()["id"]
    webhook = api.call("post", "webhooks/", url="http://127.0.0.1:9/").json()["id"]
    recipient = api.call("post", "recipients/", name="A", url="ntfy://127.0.0.1:9/a").json()["id"]
    desk, door = (api.call("post", "stations/", name=name).json()["id"] for name in "AB")
    old_code = api.call("post", f"stations/{desk}/pair/").json()["code"]
    paired = pairing.redeem_code(code=api.call("post", f"stations/{door}/pair/").json()["code"])
    api.call("post", f"stations/{door}/kiosk/")
    old_kiosk = Station.objects.get(pk=door).kiosk_digest
    cleo, dan = (Staff.objects.create(username=name, role="admin") for name in "CD")
    Authenticator.objects.create(user=cleo, type="totp", data={})
    with lost_afterwards():
        api.call(
            "delete", f"people/{ada}/enrolments/{Person.objects.get(pk=ada).enrolments.get().pk}/"
        )
        api.call("delete", f"people/{ben}/consent/")
        api.call("delete", f"groups/{group}/")
        api.call("delete", f"webhooks/{webhook}/")
        api.call("delete", f"recipients/{recipient}/")
        api.call("post", f"stations/{desk}/pair/")
        api.call("post", f"stations/{door}/revoke/")
        api.call("post", f"stations/{door}/kiosk/")
        api.call("patch", f"staff/{dan.pk}/", role="auditor")
        api.call("patch", "settings/", threshold=7)
        signals.authenticator_removed.send(Authenticator, user=cleo)
        trail.record("test", Action.SITE_CALIBRATED, SiteRecord.current(), model_version="v", a=1)
    promote()
    assert refusal(api.verify(ada, png(ADA, 2))) == (409, "not_enrolled")
    assert [api.read(f"{rows}/")["count"] for rows in ("people", "groups", "webhooks")] == [1, 0, 0]
    assert api.read("recipients/")["count"] == 0
    assert pairing.redeem_code(code=old_code) is None
    assert pairing.station_with(credential=paired.credential) is None
    assert Station.objects.get(pk=door).kiosk_digest != old_kiosk
    assert (Staff.objects.get(pk=dan.pk).role, Authenticator.objects.count()) == ("auditor", 0)
    assert (SiteRecord.current().threshold, SiteRecord.current().calibrations) == (
        7,
        {"v": {"a": 1}},
    )
    assert (verify().problems, promote()) == ([], ["This is already the real site."])


def test_an_id_that_was_given_out_twice_widens_nobodys_access(api):
    ada = api.add("Ada")
    with lost_afterwards():
        canteen = api.call("post", "groups/", name="Canteen").json()["id"]
        assert api.call("patch", f"people/{ada}/", groups=[canteen]).status_code == 200
        key = api.call("post", "keys/", name="lost", role="auditor").json()["id"]
        api.call("delete", f"keys/{key}/")
    Group.objects.create(pk=canteen, name="Vault")
    ApiKey.objects.create(pk=key, name="another", digest="another")
    promote()
    SiteRecord.objects.update(is_copy=True)
    assert promote()[0].startswith("Replayed 0 ")
    assert not Person.objects.get().groups.exists()
    assert not ApiKey.objects.get(pk=key).is_revoked


def test_an_id_that_was_changed_no_longer_stands_for_its_old_holder(api):
    ada, ben = api.enrolled("Ada", ADA), api.add("Ben")
    with lost_afterwards():
        api.call("patch", f"people/{ada}/", external_id="new")
        api.call("patch", f"people/{ben}/", name="Benjamin")
        api.call("post", "people/", external_id="id-Ada", name="The pharmacist")
    assert "Search for lost-id-" in " ".join(promote())
    claim = {"external_id": "id-Ada", "image": upload(png(ADA, 2))}
    assert api.post("/api/v1/verify/", claim).status_code == 404
    assert api.identify(png(ADA, 2)).json()["external_id"].startswith("lost-id-")
    assert [person["id"] for person in api.read("people/", q="lost-id-")["results"]] == [ada]
    assert api.read(f"people/{ben}/")["external_id"] == "id-Ben"


def test_a_copy_says_so_and_unlocks_no_door(api, signed_in_as):
    operator = signed_in_as("operator")
    assert "restored copy" not in operator.get("/people/").text
    door = Station.objects.create(channel="up", seen_at=timezone.now(), reported={"has_relay": 1})
    SiteRecord.objects.update(is_copy=True)
    unlock = api.call("post", f"stations/{door.pk}/unlock/", reason="A drill")
    assert (refusal(unlock), door.events.count()) == ((409, "site_is_copy"), 0)
    assert "restored copy" in operator.get("/people/").text
    assert refusal(api.call("patch", "settings/", is_copy=False)) == (400, "invalid")
    assert api.read("settings/")["is_copy"]


def test_a_ledger_of_a_restore_under_the_first_release_counts_from_the_backups_date(api, settings):
    people = [api.add(name) for name in ("Ada", "Ben")]
    lines = [
        [str(timezone.now() + timedelta(days)), 9, "", "person.erased", f"person:{person}", {}]
        for person, days in zip(people, (-1, 1), strict=True)
    ]
    old = settings.SITE.ledger(f"{settings.SITE.id}.20270102-175801-000000")
    old.write_text("\n".join(map(json.dumps, lines)))
    SiteRecord.objects.update(is_copy=True)
    try:
        promote()
    finally:
        old.unlink()
    assert [person.name for person in Person.objects.all()] == ["Ada"]
