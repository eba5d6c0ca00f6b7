import io
import json
import random
from datetime import timedelta
from zipfile import ZipFile

import pytest
from dateutil.relativedelta import relativedelta
from django.utils.timezone import localdate, now

from ml.images import decode_image, encode_png
from tests.support.frames import ADA, BEN, STRANGER, frame, png
from tests.support.processes import eventually
from tests.webapp.conftest import data_folder_bytes, outcome, refusal
from webapp import tasks
from webapp.attempts import decisions
from webapp.attempts.models import Attempt, PendingErasure, Probe
from webapp.core.models import SiteRecord
from webapp.enrolments.models import Sample
from webapp.lab.models import LabImage
from webapp.people.models import Person
from webapp.privacy import pending
from webapp.privacy.erasure import erase_person
from webapp.privacy.retention import apply_retention
from webapp.stations.models import Station


def test_the_export_holds_all_of_one_person_and_nothing_of_another(api):
    ada, _ = api.enrolled("=Zoë", ADA), api.enrolled("Ben", BEN)
    hit, _ = (api.verify(ada, png(wrist, 2)).json()["id"] for wrist in (ADA, BEN))
    files = ZipFile(io.BytesIO(api.get(f"/api/v1/people/{ada}/export/").getvalue()))
    facts = json.loads(files.read("person.json"))
    assert (facts["name"], facts["enrolments"][0]["side"]) == ("=Zoë", "left")
    assert facts["consent"]["text"].startswith("I agree")
    assert files.read("attempts.csv").decode().count("'=Zoë") == 2
    assert [name for name in files.namelist() if name.endswith(".jpg")] == [f"attempts/{hit}.jpg"]
    samples = [decode_image(files.read(name)) for name in files.namelist() if name.endswith(".png")]
    assert sorted(s.tobytes() for s in samples) == sorted(frame(ADA, n).tobytes() for n in (0, 1))


def test_withdrawing_reaches_notes_the_lab_and_stopped_duplicates(api):
    ada = api.enrolled("Ada Erasable", ADA)
    attempt = api.identify(png(ADA, 2)).json()["id"]
    api.call("patch", f"attempts/{attempt}/", is_flagged=True, note="Ada Erasable looked odd")
    api.post("/api/v1/lab/images/enrolled/", {"external_id": "id-Ada Erasable"})
    api.enrol(api.add("Eve"), png(ADA, 3))
    assert (LabImage.objects.count(), api.read("duplicates/")["results"][0]["holder"]) == (2, ada)
    assert api.call("delete", f"people/{ada}/consent/").status_code == 204
    assert b"Erasable" not in data_folder_bytes()
    assert not any(model.objects.exists() for model in (LabImage, Probe, Sample))
    assert api.read("duplicates/")["count"] == 0


def test_a_frame_that_is_being_decided_during_the_erasure_goes(api, monkeypatch):
    api.enrolled("Ada", ADA), api.enrolled("Ben", BEN)
    search = decisions.index.search

    def erase_first(*arguments):
        monkeypatch.undo()
        erase_person(person=Person.objects.get(name="Ada"), actor="test")
        return search(*arguments)

    monkeypatch.setattr(decisions.index, "search", erase_first)
    assert outcome(api.identify(png(ADA, 2))) == ("no_match", None)
    assert not Probe.objects.exists()
    api.identify(png(STRANGER, 0))
    assert Probe.objects.count() == 1


def test_a_near_miss_goes_although_its_enrolment_was_replaced(api):
    ada = api.enrolled("Ada", ADA)
    api.identify(png(STRANGER, 0))
    api.enrol(ada, png(ADA, 3))
    api.delete(f"/api/v1/people/{ada}/")
    assert not Probe.objects.exists()


def test_a_long_search_for_their_frames_is_finished_by_the_worker(api, monkeypatch):
    monkeypatch.setattr(pending, "_MOST_FRAMES_IN_A_REQUEST", 0)
    _, strangers = (api.identify(png(wrist, 2)).json()["id"] for wrist in (ADA, STRANGER))
    ada = api.enrolled("Ada", ADA)
    assert api.delete(f"/api/v1/people/{ada}/").status_code == 204
    eventually(lambda: not PendingErasure.objects.exists())
    assert [str(probe.pk) for probe in Probe.objects.all()] == [strangers]


def test_an_admin_deletes_any_attempts_frame(api, signed_in_as):
    first, second = (api.identify(png(STRANGER, 0)).json()["id"] for _ in range(2))
    admin, page = signed_in_as("admin"), f"/logs/attempts/{first}/"
    assert "Delete the frame" not in signed_in_as("auditor").get(page).text
    assert "Delete the frame" in admin.get(page).text
    assert "The frame has been deleted" in admin.post(f"{page}delete-frame/", follow=True).text
    assert [api.call("delete", f"attempts/{second}/frame/").status_code for _ in range(2)] == [
        204
    ] * 2
    assert not Probe.objects.exists()
    assert api.read("audit/", action="attempt.frame_deleted")["count"] == 2


def test_a_frame_too_poor_to_attribute_is_kept_under_a_day(api, signed_in_as):
    page = signed_in_as("admin").get(f"/people/{api.add('Ada')}/erase/")
    assert "too poor to tell whose it is stays for a day at most" in page.text
    api.identify(encode_png(frame(ADA, 0) // 40))
    strangers = api.identify(png(STRANGER, 0)).json()["id"]
    apply_retention(now() + timedelta(hours=22))
    assert Probe.objects.count() == 2
    apply_retention(now() + timedelta(hours=23, minutes=30))
    assert [str(probe.pk) for probe in Probe.objects.all()] == [strangers]


@pytest.mark.parametrize(
    ("name", "note", "left"),
    [
        ("Jo Ng", "jo NG came, with a-17", "[erased] [erased] came, with [erased]"),
        ("Jo Ng", "Jo came, with A-170", "Jo came, with A-170"),
        ("Ada O'Neil", "Ada's turn, not Adam's", "[erased]'s turn, not Adam's"),
        ("王小明", "看到王小明了", "看到[erased]了"),
    ],
)
def test_their_name_goes_from_other_entries(api, name, note, left):
    person = api.call("post", "people/", external_id="A-17", name=name).json()["id"]
    attempt = Attempt.objects.create(progress="done", note=note)
    door = Station.objects.create(name="Door")
    door.events.create(kind="manual_unlock", reason=note)
    api.delete(f"/api/v1/people/{person}/")
    assert (Attempt.objects.get(pk=attempt.pk).note, door.events.get().reason) == (left, left)


def test_no_name_survives_in_the_pages_of_a_well_used_database(api):
    rng = random.Random(0)
    for _part in range(6):
        lines = "".join(
            f"\nid{rng.randbytes(5).hex()},Name{rng.randbytes(5).hex()}" for _ in range(500)
        )
        api.post("/api/v1/people/import/", {"file": io.BytesIO(f"ID,Name{lines}".encode())})
    erased = rng.sample(list(Person.objects.all()), 150)
    for person in erased:
        api.delete(f"/api/v1/people/{person.pk}/")
    stored = data_folder_bytes()
    traces = [text for person in erased for text in (person.name[4:], person.external_id)]
    assert [trace for trace in traces if trace.encode() in stored] == []


def test_biometrics_go_three_years_after_the_last_contact_with_notice_first(api, signed_in_as):
    ada, ben = api.enrolled("Ada", ADA), api.enrolled("Ben", BEN)
    today, admin = localdate(), signed_in_as("admin")
    Person.objects.update(last_contact=today - relativedelta(years=3, days=-40))
    tasks.delete_expired()
    assert "will be deleted" not in admin.get("/dashboard/").text

    Person.objects.update(last_contact=today - relativedelta(years=4))
    tasks.delete_expired()
    assert "The biometrics of 2 people will be deleted" in admin.get("/dashboard/").text
    assert set(Person.objects.values_list("expires_on", flat=True)) == {today + timedelta(7)}

    Person.objects.update(expires_on=today)
    assert outcome(api.verify(ben, png(BEN, 2))) == ("match", ben)
    tasks.delete_expired()
    assert outcome(api.identify(png(BEN, 2))) == ("match", ben)
    assert outcome(api.identify(png(ADA, 2))) == ("no_match", None)
    assert refusal(api.enrol(ada, png(ADA, 0))) == (409, "no_consent")


def test_biometrics_go_ninety_days_after_access_ends_with_notice_first(api):
    def notices_on(day):
        apply_retention(now() + timedelta(day))
        return [person.expires_on and (person.expires_on - today).days for person in everyone.all()]

    today, everyone = localdate(), Person.objects.order_by("name")
    ada, ben = api.enrolled("Ada", ADA), api.enrolled("Ben", BEN)
    everyone.update(valid_until=today - timedelta(59))
    assert notices_on(0) == [None, None]
    everyone.update(valid_until=today - timedelta(60))
    api.call("patch", "settings/", leaver_days=None)
    assert notices_on(0) == [None, None]
    api.call("patch", "settings/", leaver_days=SiteRecord().leaver_days)
    assert notices_on(0) == [30, 30]

    assert api.verify(ada, png(ADA, 2)).json()["decision"] == "denied"
    assert everyone.first().expires_on
    api.call("patch", f"people/{ben}/", valid_until=None)
    assert notices_on(29) == [30, None]
    assert notices_on(30) == [None, None]
    assert refusal(api.verify(ada, png(ADA, 2))) == (409, "not_enrolled")
    assert outcome(api.verify(ben, png(BEN, 2))) == ("match", ben)


def test_a_suspension_ends_access_too_unless_it_is_lifted_in_time(api):
    today, everyone = localdate(), Person.objects.order_by("name")
    ada, ben = api.enrolled("Ada", ADA), api.enrolled("Ben", BEN)
    only_cleo = io.BytesIO(b"ID,Name\n3,Cleo")
    api.post("/api/v1/people/import/", {"file": only_cleo, "suspend_missing": "true"})
    assert [person.suspended_on for person in everyone.all()] == [today, today, None]
    everyone.filter(is_suspended=True).update(suspended_on=today - timedelta(60))
    # Neither another change nor a try at the door starts the count again.
    api.call("patch", f"people/{ada}/", valid_until="2999-01-01")
    apply_retention(now())
    assert api.verify(ada, png(ADA, 2)).json()["decision"] == "denied"
    assert [person.expires_on for person in everyone[:2]] == [today + timedelta(30)] * 2

    api.call("patch", f"people/{ben}/", is_suspended=False)
    apply_retention(now() + timedelta(30))
    assert refusal(api.verify(ada, png(ADA, 2))) == (409, "not_enrolled")
    assert outcome(api.verify(ben, png(BEN, 2))) == ("match", ben)


def test_consent_is_recorded_against_the_version_that_was_shown(api):
    old = api.read("consent-texts/")["results"][0]["version"]
    ada, ben = api.add("Ada"), api.add("Ben", consent=False)
    new = api.call("post", "consent-texts/", text="A new wording.").json()["version"]
    assert refusal(api.call("post", f"people/{ben}/consent/", version=old)) == (
        409,
        "consent_outdated",
    )
    api.call("post", f"people/{ben}/consent/", version=new)
    assert [api.read(f"people/{one}/")["consent_version"] for one in (ada, ben)] == [old, new]
