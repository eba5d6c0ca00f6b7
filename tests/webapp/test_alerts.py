import logging
import ssl
from datetime import timedelta
from logging.handlers import BufferingHandler
from uuid import uuid4

import pytest
from apprise.manager_plugins import NotificationManager
from django.db.models import F
from django.utils import timezone
from standardwebhooks import Webhook

from benchmarks.receiver import http_receiver
from devicebridge import protocol
from tests.support.frames import ADA, BEN, STRANGER, png
from tests.support.processes import eventually
from tests.support.receivers import mail_receiver
from tests.webapp.conftest import data_folder_bytes, refusal
from webapp import tasks
from webapp.core.database import write_transaction
from webapp.core.models import SiteRecord
from webapp.doors import events, unlocking
from webapp.incidents.models import Incident, IncidentKind
from webapp.notifications import messages, outages
from webapp.notifications.apprise_client import check_address
from webapp.notifications.models import Alert, Outage, Recipient
from webapp.stations import captures
from webapp.stations.models import Capture, Station, StationEvent
from webapp.tls import own_certificate

SECRET = "Sesame4711xyz"


@pytest.fixture
def http():
    with http_receiver() as server:
        yield server


@pytest.fixture
def door(site):
    return Station.objects.create(name="Ward door", reported={"has_relay": True})


def add(api, url, name="Facilities", **fields):
    added = api.call("post", "recipients/", name=name, url=url, **fields)
    assert added.status_code == 201, added.json()
    return added.json()["id"]


def report(station, kind):
    event = protocol.DoorEvent(id=uuid4(), kind=kind, clock=0, time=0, is_time_certain=True)
    events.record_event(station=station, report=event, bridge_clock=0)


def all_told():
    def is_all_told():
        tasks.send_alerts()
        return not Recipient.objects.filter(untold__isnull=False).exists()

    eventually(is_all_told)


def told(ntfy):
    """The lines that have reached an ntfy topic, without their times."""
    all_told()
    lines = [line for post in ntfy.posts for line in post.json["message"].splitlines()]
    ntfy.posts.clear()
    return [line.split(": ", 1)[1] for line in lines]


def test_each_incident_is_told_and_no_enrolled_person_is_named(api, http, door, settings):
    add(api, f"ntfy://{http.address}/topic")
    ada, ben = api.enrolled("Ada", ADA), api.add("Ben")
    assert api.enrol(ben, png(ADA, 2)).status_code >= 400
    api.enrol(ada, png(BEN, 0), side="right")
    api.enrol(ada, png(STRANGER, 0), replace="true")
    for kind in ("forced", "closed", "held_open", "exit", "fire"):
        report(door, kind)
    capture = Capture.objects.create(station=door)
    failed = protocol.CaptureFailed(capture.pk, "A screen?", ignored_leds=True)
    captures.store_answer(station=door, answer=failed)

    Station.objects.update(channel="away", seen_at=timezone.now())
    settings.TASK_WAIT_SECONDS = 0
    api.call("post", f"stations/{door.pk}/unlock/", reason="For Ada")
    assert told(http) == [
        "admin (API key) was stopped from enrolling someone else's veins. Check it under Alerts.",
        "admin (API key) added a person's second side without a match of the first. Check it under "
        "Alerts.",
        "admin (API key) replaced an enrolment with other veins. Check it under Alerts.",
        "Ward door was forced open.",
        "Ward door was held open too long.",
        "A fire alarm unlocked Ward door.",
        "A capture was refused at Ward door. The door log says why.",
    ]

    order = door.events.get(kind=StationEvent.Kind.MANUAL_UNLOCK)
    for _ in range(2):
        unlocking.confirm(station=door, unlock_id=order.pk)
    api.call("post", "lockdown/")
    api.call("delete", "lockdown/")
    assert told(http) == [
        "admin (API key) unlocked Ward door by hand.",
        "admin (API key) locked down the whole site.",
        "admin (API key) lifted the lockdown of the whole site.",
    ]
    api.call("post", "lockdown/")
    assert told(http) == ["admin (API key) locked down the whole site."]


def test_repeats_wait_and_go_as_one_and_many_alerts_share_a_message(api, http, door):
    add(api, f"ntfy://{http.address}/topic", kinds=["door.forced"])
    report(door, "forced")
    report(door, "fire")
    assert told(http) == ["Ward door was forced open."]
    for _ in range(3):
        report(door, "forced")
        assert told(http) == []
    # As when the clock is set back by a day: the wait is over.
    Alert.objects.update(quiet_until=F("quiet_until") + timedelta(days=1))
    all_told()
    assert [post.json["message"][:12] for post in http.posts] == ["3 times from"]

    http.posts.clear()
    with write_transaction():
        for number in range(25):
            report(Station.objects.create(name=f"Door {number}"), "forced")
        tasks.send_alerts()
    all_told()
    [post] = http.posts
    assert post.json["title"] == "Carpus: A door was forced"
    assert post.json["message"].count("forced open") == 20
    assert "5 earlier ones" in post.json["message"]


def test_a_flapping_station_sends_one_alert_and_one_when_it_is_steady(api, http, door):
    def spend(seconds, channel, **reported):
        # In one transaction, so that the worker's own looks add no time.
        with write_transaction():
            state = {"credential_digest": "paired", "reported": reported}
            Station.objects.update(channel=channel, seen_at=timezone.now(), **state)
            outages.watch_stations()
            for _ in range(seconds // 10):
                Outage.objects.update(seen_at=timezone.now() - timedelta(days=1))
                Station.objects.update(seen_at=timezone.now())
                outages.watch_stations()

    add(api, f"ntfy://{http.address}/topic")
    with write_transaction():
        spend(30, channel="")
        spend(600, channel="back")
    assert (told(http), Outage.objects.count()) == ([], 0)
    for _ in range(10):
        spend(20, channel="")
        spend(20, channel="back")
    assert told(http) == [
        "Ward door is offline, or keeps dropping out. Check its power and network."
    ]
    spend(600, channel="back")
    assert told(http) == ["Ward door works again."]
    SiteRecord.objects.update(is_copy=True)
    spend(60, channel="back", fault="The camera is gone.")
    assert told(http) == []
    SiteRecord.objects.update(is_copy=False)
    spend(60, channel="back", controller_fault="The line is down.")
    assert told(http) == ["Ward door has a fault. Its page under Stations says which."]
    api.call("post", f"stations/{door.pk}/revoke/")
    assert (told(http), Outage.objects.count()) == ([], 0)


@pytest.mark.filterwarnings("ignore:Unverified HTTPS")
def test_a_name_stays_text_in_mail_slack_and_teams(api, http, settings, monkeypatch):
    name = "<!channel> <at>Jo</at> [a](b) é\r\nBcc: {x}"
    monkeypatch.setattr(NotificationManager()["slack"], "webhook_url", http.url)
    own, tls = own_certificate(settings.SITE), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(own.certificate, own.private_key)
    with mail_receiver(SECRET) as smtp, http_receiver(tls) as teams:
        to = "from=doors@localhost&to=jo@localhost"
        add(api, f"mailto://jo:{SECRET}@127.0.0.1:{smtp.port}?{to}", "Mail")
        add(api, f"mailto://127.0.0.1:{smtp.port}?{to}&format=html", "HTML mail")
        add(api, f"slack://T0001/B0001/{SECRET}", "Slack")
        add(api, f"workflows://{teams.address}/flow/{SECRET}?verify=no", "Teams")
        report(Station.objects.create(name=name), "forced")
        all_told()
    assert len(smtp.mails) == 2
    for mail in smtp.mails:
        assert (mail["Subject"], mail["Bcc"]) == ("Carpus: A door was forced", None)
        assert " ".join(name.split()) in mail.get_body(["plain"]).get_content()
        assert "<at>" not in (html.get_content() if (html := mail.get_body(["html"])) else "")
    slack = http.posts[0].json
    assert (slack["mrkdwn"], "&lt;!channel&gt;" in slack["attachments"][0]["text"]) == (False, True)
    card = teams.posts[0].json["attachments"][0]["content"]
    assert r"\[a\]\(b\)" in card["body"][-1]["text"]
    assert not card.get("msteams", {}).get("entities")


def test_a_failure_is_shown_and_tried_again_and_the_address_appears_nowhere(
    api, http, door, signed_in_as, monkeypatch, caplog
):
    # All that would reach the site's log. `caplog` also listens to loggers that do not propagate.
    caplog.set_level(logging.DEBUG)
    log = BufferingHandler(10**6)
    monkeypatch.setattr(logging.root, "handlers", [*logging.root.handlers, log])
    monkeypatch.setattr(messages, "RETRY_AFTER_SECONDS", (0,))
    admin, page, url = signed_in_as("admin"), "/settings/alerts/", f"ntfy://{http.address}/{SECRET}"
    shown = admin.post(page, {"name": "Phone", "url": url}).text
    assert "This field is required" in shown
    shown += admin.post(
        page, {"name": "Phone", "url": url, "kinds": IncidentKind.values}, follow=True
    ).text
    button = f"{page}{Recipient.objects.get().pk}/"
    http.statuses = [403]
    shown += admin.post(button, {"test": ""}, follow=True).text
    assert "The test did not reach Phone. The service answered HTTP 403." in shown
    assert "Alerts are not reaching Phone" in admin.get("/dashboard/").text
    assert "took the test" in admin.post(button, {"test": ""}, follow=True).text
    assert "Alerts are not reaching" not in admin.get("/dashboard/").text

    http.posts.clear()
    http.statuses = [500, 307]
    report(door, "forced")
    assert told(http) == ["Ward door was forced open."] * 3
    with mail_receiver("another") as smtp:
        address = f"mailto://jo:{SECRET}@127.0.0.1:{smtp.port}?from=a@localhost&to=b@localhost"
        answer = api.call("post", f"recipients/{add(api, address)}/test/")
    assert (refusal(answer), smtp.mails) == ((502, "not_delivered"), [])

    shown += answer.text + admin.get(page).text + admin.get("/logs/audit/").text
    shown += f"{api.read('recipients/')} {api.read('audit/')}"
    logged = [each.getMessage() for each in log.buffer if each.name != "mail.log"]
    assert "Ward door was forced open." in shown
    assert any("was not told" in line for line in logged)
    assert [text for text in [*shown.splitlines(), *logged] if SECRET in text] == []
    assert SECRET.encode() not in data_folder_bytes()


def test_an_address_that_is_unusable_or_would_bare_its_secret_is_refused(api):
    for url in (
        "jo@door.test",
        "nothing://door.test/",
        "https://door.test/",
        "ntfys://door.test/a ntfys://door.test/b",
        f"ntfy://door.test/{SECRET}",
        f"mailto://jo:{SECRET}@door.test",
        f"mailtos://jo:{SECRET}@door.test?mode=insecure",
    ):
        answer = api.call("post", "recipients/", name="Jo", url=url)
        assert (refusal(answer), SECRET in answer.text) == ((400, "invalid"), False), url


def test_each_documented_form_of_address_is_taken():
    flow = "workflows/3XXX5/triggers/manual/paths/invoke?api-version=2016-06-01&sp=x&sv=1.0&sig=abc"
    # They are only read. Nothing is stored or sent.
    services = {
        "mailto://door.test?from=doors@door.test&to=jo@door.test": "E-Mail",
        "mailtos://USER:P%40%2F%20@smtp.door.test?from=doors@door.test&to=jo@door.test": "E-Mail",
        "ntfys://door.test/TOPIC": "ntfy",
        "https://hooks.slack.com/services/T0001/B0001/abc": "Slack",
        f"https://a.logic.azure.com:443/{flow}": "Teams",
        f"https://a.api.powerplatform.com/powerautomate/automations/direct/{flow}": "Teams",
    }
    for url, service in services.items():
        assert service in check_address(url), url


def test_only_a_webhook_that_asks_for_alerts_gets_them(api, http, door):
    api.call("post", "webhooks/", url=f"{http.url}decisions")
    added = api.call("post", "webhooks/", url=f"{http.url}alerts", events=["door.forced"]).json()
    report(door, "forced")
    report(door, "fire")
    api.identify(png(ADA, 0))
    all_told()
    eventually(lambda: len(http.posts) == 2)
    posts = {post.path: post for post in http.posts}
    assert posts["/decisions"].json["type"] == "attempt.decided"
    event = Webhook(added["signing_secret"]).verify(posts["/alerts"].body, posts["/alerts"].headers)
    data = event["data"]
    assert (event["type"], data["station"], data["count"]) == ("door.forced", str(door.pk), 1)
    assert data["message"].endswith("Ward door was forced open.")
    for webhook in api.read("webhooks/")["results"]:
        log = api.read(f"webhooks/{webhook['id']}/deliveries/")["results"]
        assert [delivery["type"] for delivery in log] == webhook["events"]
    assert not Incident.objects.exists()
