from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone

from webapp.core import clock
from webapp.core.errors import Refusal
from webapp.core.models import ClockRecord
from webapp.stations import holding, pairing
from webapp.stations.models import Station

YEAR, MINUTES = timedelta(days=365), timedelta(minutes=5)


@pytest.fixture
def lag_after(site, monkeypatch):
    """Moves the clock by each step in turn, and says how far deletions then lag behind it."""
    time = SimpleNamespace(at=timezone.now())
    monkeypatch.setattr(clock, "timezone", SimpleNamespace(now=lambda: time.at))
    clock.trusted_now()

    def move(*steps):
        for step in steps:
            time.at += step
            trusted = clock.trusted_now()
        return time.at - trusted

    return move


def test_a_leap_is_believed_after_a_day_of_running(lag_after):
    assert lag_after(MINUTES) == timedelta()
    assert lag_after(YEAR, *[MINUTES] * 287) == YEAR
    assert lag_after(MINUTES) == timedelta()


def test_a_leap_that_is_taken_back_is_forgotten(lag_after):
    assert lag_after(YEAR, MINUTES, -YEAR) == timedelta()
    assert lag_after(-YEAR) == timedelta()
    assert lag_after(YEAR) == YEAR


def test_a_site_that_has_just_been_upgraded_trusts_no_time_at_first(lag_after):
    ClockRecord.objects.all().delete()
    assert lag_after(MINUTES) > 50 * YEAR


def test_a_lease_or_a_code_from_before_the_clock_went_back_is_over(site):
    station = Station.objects.create(name="Desk")
    holding.take(station=station, session_key="first", name="Ada")
    with pytest.raises(Refusal, match="Ada is using"):
        holding.take(station=station, session_key="second", name="Ben")
    code, ahead = pairing.issue_code(station=station, actor="test"), timezone.now() + YEAR
    Station.objects.update(held_until=ahead, pairing_expires_at=ahead, seen_at=ahead, channel="up")
    holding.take(station=station, session_key="second", name="Ben")
    assert (pairing.redeem_code(code=code), Station.objects.get().is_online) == (None, False)


def test_a_session_that_began_a_year_ahead_does_not_last_a_year(signed_in_as):
    operator = signed_in_as("operator")
    assert operator.get("/people/").status_code == 200
    Session.objects.update(expire_date=timezone.now() + YEAR)
    assert operator.get("/people/").status_code == 302
