"""Holding a door open, taking it over, and the events that a bridge reports."""

import asyncio
import time
import uuid
from contextlib import suppress
from datetime import timedelta

import pytest
import time_machine
from asgiref.sync import async_to_sync, sync_to_async
from django.utils import timezone

from devicebridge import protocol
from tests.webapp.conftest import Api, refusal
from tests.webapp.test_doors import Bridge
from tests.webapp.test_replay import lost_afterwards
from webapp.accounts.models import Staff
from webapp.backups.restore import promote
from webapp.core.errors import Refusal
from webapp.core.models import SiteRecord
from webapp.doors.events import record_event
from webapp.doors.hold_open import end_hold_open, next_lease
from webapp.doors.kiosk import standby_state
from webapp.stations import holding, pairing
from webapp.stations.models import HoldOpen, Station, StationEvent


@pytest.fixture
def door(site, settings):
    settings.UNLOCK_WITHIN_SECONDS = 60
    station = Station.objects.create(name="Door", is_unattended=True)
    code = pairing.issue_code(station=station, actor="test")
    station.credential = pairing.redeem_code(code=code).credential
    return station


def order(api, door, **ahead):
    until = (timezone.now() + timedelta(**ahead)).isoformat()
    return api.call("POST", f"stations/{door.pk}/hold-open/", until=until, reason="A delivery")


def logged():
    return list(StationEvent.objects.order_by("created_at").values_list("kind", "is_confirmed"))


async def next_hold(bridge):
    while not isinstance(command := await bridge.command(), protocol.HoldOpen):
        pass
    return command


@pytest.mark.parametrize(
    ("method", "path", "why"),
    [("DELETE", "stations/{}/hold-open/", "by hand"), ("POST", "lockdown/", "lockdown")],
)
def test_a_hold_is_a_short_lease_that_ends_by_hand_or_in_a_lockdown(door, api, method, path, why):
    async def hold_and_end():
        async with Bridge(door.credential, can_hold_open=True, clock=1000) as bridge:
            in_thread = sync_to_async(order, thread_sensitive=False)
            answer = asyncio.ensure_future(in_thread(api, door, hours=1))
            first = await next_hold(bridge)
            await bridge.report(protocol.Unlocked(first.id))
            assert (await answer).json()["held_open_until"]
            await bridge.heartbeat()
            assert 1000 < (await next_hold(bridge)).expires < 1000 + 120
            await sync_to_async(api.call)(method, path.format(door.pk))
            while (await next_hold(bridge)).expires:
                pass

    async_to_sync(hold_and_end)()
    assert api.read(f"stations/{door.pk}/")["held_open_until"] is None
    assert why in StationEvent.objects.get(kind="hold_ended").reason
    assert next_lease(station_id=door.pk, bridge_clock=1000) is None


def test_a_hold_that_cannot_be_kept_is_refused_and_leaves_nothing_open(door, api, settings):
    assert refusal(order(api, door, hours=1)) == (409, "no_door")
    Station.objects.update(channel="away", seen_at=timezone.now(), reported={"has_relay": True})
    assert refusal(order(api, door, hours=1)) == (409, "needs_update")
    Station.objects.update(reported={"has_relay": True, "can_hold_open": True})
    assert {refusal(order(api, door, hours=hours)) for hours in (-1, 25)} == {(400, "invalid")}
    assert order(Api("operator"), door, hours=1).status_code == 403
    settings.UNLOCK_WITHIN_SECONDS = 0
    assert refusal(order(api, door, hours=1)) == (503, "station_silent")
    assert not HoldOpen.objects.exists()
    assert logged() == [("timed_unlock", False), ("hold_ended", True)]
    api.call("POST", "lockdown/")
    assert refusal(order(api, door, hours=1)) == (403, "lockdown")


@pytest.mark.parametrize(
    ("on_the_server", "on_the_bridge", "lease"),
    [
        (1800, 1800, 15),
        (3595, 3595, 5),
        (3601, 3601, None),
        # The server's clock is set back, or leaps forward, and the station restarts.
        (1800, 3601, None),
        (-600, 60, None),
        (7200, 60, None),
        (1800, -900, 15),
        (3601, -900, None),
    ],
)
def test_a_hold_lasts_no_longer_than_either_clock_allows(door, on_the_server, on_the_bridge, lease):
    event = door.events.create(kind="timed_unlock", is_confirmed=True)
    until = event.created_at + timedelta(hours=1)
    HoldOpen.objects.create(station=door, event=event, until=until, began_on_bridge=1000)
    with time_machine.travel(event.created_at + timedelta(seconds=on_the_server), tick=False):
        given = next_lease(station_id=door.pk, bridge_clock=(now := 1000 + on_the_bridge))
    assert (given and given.expires - now) == lease
    assert door.events.filter(kind="hold_ended", created_at__lte=until).count() == (not lease)


def test_a_revoked_station_is_not_held_open_once_it_is_paired_again(door):
    event = door.events.create(kind="timed_unlock", is_confirmed=True)
    HoldOpen.objects.create(station=door, event=event, until=event.created_at + timedelta(hours=1))
    pairing.revoke(station=door, actor="test")
    assert next_lease(station_id=door.pk, bridge_clock=0) is None
    assert "revoked" in door.events.get(kind="hold_ended").reason


def test_a_restore_ends_a_hold_and_the_door_log_says_so(door):
    event = door.events.create(kind=StationEvent.Kind.TIMED_UNLOCK, is_confirmed=True)
    HoldOpen.objects.create(station=door, event=event, until=timezone.now() + timedelta(hours=1))
    with lost_afterwards():
        end_hold_open(station=door, actor=Staff.objects.create(username="Ada", role="admin"))
    promote()
    assert next_lease(station_id=door.pk, bridge_clock=0) is None
    assert door.events.get(kind=StationEvent.Kind.HOLD_ENDED).reason == "The site was restored."


def test_an_event_is_stored_once_and_dated_by_the_best_clock_that_there_is(door):
    now = time.time()
    reports = [
        protocol.DoorEvent(uuid.uuid4(), "forced", 400, 0, is_time_certain=False),
        protocol.DoorEvent(uuid.uuid4(), "exit", None, now - 7200, is_time_certain=True),
        protocol.DoorEvent(uuid.uuid4(), "fire", None, now + 7200, is_time_certain=False),
        protocol.DoorEvent(uuid.uuid4(), "of a later release", 0, 0, is_time_certain=False),
    ]
    for report in reports * 2:
        record_event(station=door, report=report, bridge_clock=1000)
    assert [
        (event.kind, round((now - event.created_at.timestamp()) / 600), "wrong" in event.reason)
        for event in door.events.all()
    ] == [("fire", 0, True), ("forced", 1, False), ("exit", 12, False)]


def test_an_unlock_whose_confirmation_was_lost_is_confirmed_from_the_journal(door):
    event = door.events.create(kind="unlock")
    report = protocol.DoorEvent(event.pk, "unlocked", 0, 0, is_time_certain=False)
    record_event(station=door, report=report, bridge_clock=0)
    assert logged() == [("unlock", True)]


@pytest.mark.parametrize(("seconds_between_uses", "seconds_kept"), [(7, 294), (9, 0)])
def test_a_taken_door_goes_back_to_work_however_busy_its_page_is(
    door, seconds_between_uses, seconds_kept
):
    operator, kept = Staff.objects.create(username="olga"), 0
    with time_machine.travel(timezone.now(), tick=False) as clock:
        holding.take_over(station=door, session_key="page", staff=operator)
        for second in range(seconds_between_uses, 400, seconds_between_uses):
            clock.shift(seconds_between_uses)
            with suppress(Refusal):
                holding.take(station=door, session_key="page", name="olga")
                kept = second
        assert (kept, Station.objects.get().is_taken) == (seconds_kept, False)


def test_a_kiosk_invites_nobody_to_a_door_that_would_not_open(door, api):
    Station.objects.update(channel="up", seen_at=timezone.now())
    door.refresh_from_db()
    assert standby_state(door).startswith("ready")
    SiteRecord.objects.update(is_copy=True)
    assert standby_state(door) == "offline"
    api.call("POST", "lockdown/")
    assert standby_state(door) == "closed"
