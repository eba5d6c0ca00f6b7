import pytest
from django.conf import settings

from tests.support.frames import ADA, png
from webapp.audit.models import Event
from webapp.audit.verification import verify
from webapp.backups.backup import back_up
from webapp.core.models import SiteRecord
from webapp.site import SiteError


@pytest.fixture
def five_events(api):
    for name in "ABC":
        api.add(name, consent=False)
    assert (verify().events, verify().problems) == (5, [])


def test_a_persons_whole_story_is_audited_by_ids_alone(api, signed_in_as):
    ada = api.enrolled("Ada Example", ADA)
    attempt = api.verify(ada, png(ADA, 2)).json()["id"]
    auditor = signed_in_as("auditor")
    auditor.get(f"/logs/attempts/{attempt}/frame.jpg")
    auditor.get("/logs/attempts/export/", {"q": "Ada Example"})
    api.call("patch", f"people/{ada}/", name="Ada Other", is_suspended=True)
    api.get(f"/api/v1/people/{ada}/export/")
    assert "Ada Other" in auditor.get("/logs/audit/").text
    api.call("delete", f"people/{ada}/consent/")
    assert [event["action"] for event in reversed(api.read("audit/")["results"])][2:] == [
        *("person.added", "consent.given", "enrolment.added", "staff.signed_in", "image.viewed"),
        *("log.exported", "person.changed", "person.access_changed", "person.exported"),
        "consent.withdrawn",
    ]
    assert "Ada" not in str(list(Event.objects.values())) + settings.SITE.ledger().read_text()
    assert "an erased person" in auditor.get("/logs/audit/").text
    assert verify().problems == []


@pytest.mark.parametrize(
    "change",
    [
        {"actor": "staff:9"},
        {"subject": ""},
        {"details": {"a": 1}},
        {"created_at": "2020-01-01T00:00Z"},
    ],
)
def test_a_changed_row_is_named(five_events, change):
    Event.objects.filter(pk=3).update(**change)
    assert verify().problems == ["Event 3 has been changed."]


@pytest.mark.parametrize(
    ("removed", "problem"),
    [
        ([3], "Event 3 is missing."),
        ([1, 2], "Events 1 to 2 are missing."),
        ([4, 5], "The log's tail is cut off. Events 4 to 5 are missing."),
    ],
)
def test_a_missing_row_is_named(five_events, removed, problem):
    Event.objects.filter(pk__in=removed).delete()
    assert verify().problems == [problem]


def test_later_events_do_not_hide_a_cut_off_tail(five_events, api):
    Event.objects.filter(pk=5).delete()
    api.add("D")
    assert verify().problems == ["Event 5 is not as the ledger has it: cut off and written again."]


def test_a_ledger_line_that_a_crash_cut_short_is_written_again(five_events, api):
    ledger = settings.SITE.ledger()
    ledger.write_bytes(ledger.read_bytes()[:-20])
    api.add("D", consent=False)
    Event.objects.filter(pk__gt=4).delete()
    assert verify().problems == ["The log's tail is cut off. Events 5 to 6 are missing."]


@pytest.mark.parametrize("column", ["key_fingerprint", "next_key_fingerprint"])
def test_a_process_whose_key_has_been_rotated_writes_no_event_and_no_backup(site, tmp_path, column):
    (tmp_path / "backup").write_text("the good one")
    SiteRecord.objects.update(**{column: "of a newer key"})
    with pytest.raises(SiteError, match="changed meanwhile"):
        back_up(path=tmp_path / "backup", passphrase="seven green doors")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the good one"]
    assert Event.objects.count() == 1
