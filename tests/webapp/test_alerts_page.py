"""A site that tells nobody of its alerts still shows them."""

import pytest
from django.utils import timezone

from tests.webapp.test_alerts import door, report  # noqa: F401
from webapp.audit.models import Action
from webapp.core.database import write_transaction
from webapp.incidents.models import IncidentKind
from webapp.incidents.reporting import report_incident
from webapp.notifications.alerts import raise_alerts, undismissed
from webapp.notifications.models import Outage
from webapp.notifications.outages import watch_stations
from webapp.stations.models import Station


@pytest.fixture
def admin(signed_in_as):
    return signed_in_as("admin")


def test_a_doors_alerts_are_listed_and_counted_until_they_are_dismissed(api, admin, door):  # noqa: F811
    for kind in ("forced", "closed", "exit", "held_open"):
        report(door, kind)
    api.call("post", "lockdown/")
    raise_alerts()
    held_open, forced = undismissed()
    for page in ("/alerts/", "/dashboard/"):
        assert "Ward door was forced open." in admin.get(page).text
    assert ">2 alerts<" in admin.get("/people/").text

    report(door, "fire")
    raise_alerts()
    for _ in range(2):
        admin.post(f"/alerts/{held_open.pk}/dismiss/")
    assert forced in undismissed()
    admin.post(f"/alerts/{held_open.pk}/dismiss/", {"with_earlier": ""})
    page = admin.get("/alerts/").text
    assert (">1 alert<" in page, "A fire alarm" in page, "forced" in page) == (True, True, False)
    told = api.read("audit/", action=Action.ALERT_DISMISSED)["results"]
    assert [each["sentence"].split(" dismissed ")[1] for each in told] == [
        "an alert about Ward door. About: A door was forced.",
        "an alert about Ward door. About: A door was held open too long.",
    ]


def test_a_station_that_works_again_takes_its_own_alert_away(admin, door):  # noqa: F811
    for kind, count in ((IncidentKind.STATION_OFFLINE, 1), (IncidentKind.STATION_RECOVERED, 0)):
        report_incident(kind, door.pk)
        raise_alerts()
        assert admin.get("/alerts/").text.count("Ward door is offline") == count


def test_an_unplugged_card_reader_raises_an_alert(api, admin, door):  # noqa: F811
    state = {"credential_digest": "paired", "channel": "up", "seen_at": timezone.now()}
    with write_transaction():
        Station.objects.update(reported={"keyboard_fault": "It is unplugged."}, **state)
        watch_stations()
        Outage.objects.update(seconds_down=60)
        watch_stations()
    raise_alerts()
    assert "Ward door has a fault." in admin.get("/alerts/").text
    assert "No reader or keypad" in admin.get("/stations/").text
    assert api.read(f"stations/{door.pk}/")["keyboard_fault"] == "It is unplugged."
    assert f'working{{station="{door.pk}"}} 0.0' in api.get("/metrics").text
