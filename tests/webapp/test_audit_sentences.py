"""The audit log reads as sentences."""

from datetime import timedelta

from django.utils import timezone

from tests.support.frames import ADA, png
from webapp.audit.models import Action, Event
from webapp.reports.sentences import sentences_of


def test_changes_are_told_old_beside_new_in_the_users_terms(api):
    def latest():
        return api.read("audit/")["results"][0]["sentence"].removeprefix("admin (API key) ")

    ada = api.enrolled("Ada", ADA)
    api.call("patch", "settings/", threshold=6)
    assert (
        latest()
        == "changed the site's settings. False match rate: from 1 in 100,000 to 1 in 1,000,000."
    )
    lab = api.call("post", "groups/", name="Lab").json()["id"]
    api.call("patch", f"people/{ada}/", groups=[lab], valid_until="2031-02-01T17:00")
    assert latest() == (
        "set the access of Ada (ID id-Ada). Groups: from none to Lab. "
        "Valid until: from no limit to 1 Feb 2031, 17:00."
    )
    attempt = api.verify(ada, png(ADA, 2)).json()["id"]
    api.call("patch", f"attempts/{attempt}/", is_flagged=True)
    assert latest().startswith("reviewed the verify of ")
    assert "Flagged: from no to yes." in latest()
    webhook = api.call("post", "webhooks/", url="https://localhost:1/secret").json()["id"]
    assert latest() == f"added the webhook {webhook[:8]} to localhost:1."
    api.call("delete", f"webhooks/{webhook}/")
    assert latest() == f"removed the webhook {webhook[:8]}. Host: localhost:1."


def test_every_action_has_a_sentence(site):
    events = [Event(actor="system", action=action, subject="staff:9") for action in Action]
    for sentence in map(str, sentences_of(events)):
        assert sentence.startswith("Carpus ")
        assert "{" not in sentence


def test_the_log_is_filtered_by_day(api):
    today = timezone.localdate()
    assert api.read("audit/", since=today - timedelta(1))["count"] == Event.objects.count()
    assert api.read("audit/", since=today + timedelta(1))["count"] == 0
    assert api.read("audit/", until=today - timedelta(2))["count"] == 0
