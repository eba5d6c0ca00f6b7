"""The server's side of an unattended door, with a real worker and the channel layer."""

import asyncio
from datetime import timedelta

import msgspec
import numpy as np
import pytest
from asgiref.sync import async_to_sync
from asgiref.testing import ApplicationCommunicator
from channels.layers import get_channel_layer
from django.utils import timezone

import webapp
from devicebridge import __version__, protocol
from tests.support.frames import ADA, STRANGER, png, saved
from webapp.asgi import application
from webapp.attempts.models import Attempt, MissStreak
from webapp.doors import unattended, unlocking
from webapp.people.models import Group, Person
from webapp.stations import messaging, pairing
from webapp.stations.models import Station, StationEvent


class Bridge(ApplicationCommunicator):
    confirms = True

    def __init__(self, credential, bank=0, **status):
        self.bank, self.status = bank, {"has_relay": True, "release": __version__} | status
        headers = [(b"authorization", f"Bearer {credential}".encode())]
        super().__init__(
            application,
            {"type": "websocket", "path": f"/{protocol.STATION_PATH}", "headers": headers},
        )

    async def __aenter__(self):
        await self.send_input({"type": "websocket.connect"})
        await self.receive_output(30)
        await self.heartbeat()
        assert await self.command() == protocol.Settings(unattended=True, bank=self.bank)
        return self

    async def __aexit__(self, *_):
        await self.send_input({"type": "websocket.disconnect", "code": 1000})
        await self.wait(30)

    async def report(self, report):
        await self.send_input({"type": "websocket.receive", "bytes": protocol.encode(report)})

    async def heartbeat(self):
        await self.report(protocol.Status(leds_on=False, **self.status))

    async def command(self):
        command = protocol.decode_command((await self.receive_output(60))["bytes"])
        if isinstance(command, protocol.Unlock) and self.confirms:
            await self.report(protocol.Unlocked(command.id))
        return command

    async def answer(self, file, is_again=False, **measured):
        """Present a wrist. Returns whether the door was unlocked, and the signal."""
        await self.report(protocol.Presented(is_again))
        commands = [await self.command()]
        if isinstance(commands[0], protocol.Capture):
            await self.report(protocol.Captured(commands[0].id, file, **measured))
        while not isinstance(commands[-1], protocol.Signal):
            commands.append(await self.command())
        return any(isinstance(each, protocol.Unlock) for each in commands), commands[-1]


@pytest.fixture
def door(api, settings):
    # A busy test machine must not make a decision late.
    settings.UNLOCK_WITHIN_SECONDS = 60
    api.enrolled("Ada", ADA)
    station = Station.objects.create(name="Door", is_unattended=True, asks_for="wrist_alone")
    group = Group.objects.create(name="Lab")
    group.people.add(Person.objects.get())
    station.allowed_groups.add(group)
    station.credential = pairing.redeem_code(
        code=pairing.issue_code(station=station, actor="test")
    ).credential
    return station


@async_to_sync
async def present(door, wrist):
    """The kinds of command that follow the frame."""
    async with Bridge(door.credential) as bridge:
        await bridge.report(protocol.Presented())
        await bridge.report(protocol.Presented())
        await bridge.report(protocol.Captured((await bridge.command()).id, png(wrist, 2)))
        commands = [await bridge.command()]
        while not isinstance(commands[-1], protocol.Signal):
            commands.append(await bridge.command())
    return [type(command) for command in commands[:-1]], commands[-1].is_match


def test_a_match_unlocks_once(door):
    assert present(door, ADA) == ([protocol.Unlock], True)
    assert StationEvent.objects.get().pk == Attempt.objects.get().pk


@pytest.mark.parametrize(
    ("change", "wrist", "logged"),
    [
        (lambda door: None, STRANGER, ("no_match", "")),
        (lambda door: door.allowed_groups.clear(), ADA, ("denied", "not_allowed")),
        (lambda door: Person.objects.get().groups.clear(), ADA, ("denied", "not_allowed")),
        (lambda door: Person.objects.update(is_suspended=True), ADA, ("denied", "suspended")),
    ],
)
def test_anyone_else_is_kept_out_and_logged_with_the_reason(door, change, wrist, logged):
    change(door)
    assert present(door, wrist) == ([], False)
    assert Attempt.objects.values_list("decision", "reason").get() == logged
    assert not StationEvent.objects.exists()


@pytest.mark.parametrize(
    ("has_relay", "confirms", "shown", "logged"),
    [
        (True, True, "match", [True]),
        (True, False, "unconfirmed", [False]),
        (False, True, "recognised", []),
    ],
)
def test_the_kiosk_welcomes_only_once_the_relay_has_confirmed(
    door, settings, monkeypatch, has_relay, confirms, shown, logged
):
    await_confirmation = unlocking.await_confirmation

    def await_briefly(event):
        settings.UNLOCK_WITHIN_SECONDS = 60 if confirms else 0.2
        return await_confirmation(event)

    async def come():
        layer = get_channel_layer()
        await layer.group_add(door.kiosk_group, kiosk := await layer.new_channel())
        async with Bridge(door.credential, has_relay=has_relay) as bridge:
            bridge.confirms = confirms
            _, signal = await bridge.answer(png(ADA, 2))
            sealed = [await layer.receive(kiosk) for _ in "12"]
        return signal, [
            messaging.unseal_message(each, door.kiosk_group)["state"] for each in sealed
        ]

    monkeypatch.setattr(unlocking, "await_confirmation", await_briefly)
    assert async_to_sync(come)() == (protocol.Signal(confirms), ["working", shown])
    assert [event.is_confirmed for event in StationEvent.objects.all()] == logged


def test_a_late_decision_opens_nothing(door, settings):
    settings.UNLOCK_WITHIN_SECONDS = 0
    assert present(door, ADA) == ([], False)


def test_the_heartbeat_renews_an_expired_group_membership(door):
    async def outlive_the_group():
        async with Bridge(door.credential) as bridge:
            groups = get_channel_layer().groups
            groups.clear()
            await bridge.heartbeat()
            async with asyncio.timeout(30):
                while door.bridge_group not in groups:
                    await asyncio.sleep(0.01)
            await messaging.command(door, protocol.KeepLit())
            return await bridge.command()

    assert async_to_sync(outlive_the_group)() == protocol.KeepLit()


def test_the_channel_layer_can_neither_forge_an_order_nor_read_a_frame(door):
    async def meddle():
        layer = get_channel_layer()
        async with Bridge(door.credential) as bridge:
            await layer.group_add(door.viewer_group, spy := await layer.new_channel())
            await bridge.report(protocol.Preview(b"a picture"))
            while "a picture" not in str(
                messaging.unseal_message(seen := await layer.receive(spy), door.viewer_group)
            ):
                pass
            forged = {"type": "command", "data": protocol.encode(protocol.Signal(True))}
            for message in (forged, seen, {"type": "websocket.disconnect", "code": 1000}):
                await layer.group_send(door.bridge_group, message)
            await messaging.command(door, protocol.KeepLit())
            return str(seen), await bridge.command()

    seen, obeyed = async_to_sync(meddle)()
    assert ("a picture" in seen, obeyed) == (False, protocol.KeepLit())


def test_a_pairing_code_expires(site):
    code = pairing.issue_code(station=Station.objects.create(name="Late"), actor="test")
    Station.objects.update(pairing_expires_at=timezone.now() - timedelta(seconds=1))
    assert pairing.redeem_code(code=code) is None


def test_the_unlock_asks_the_access_rule_itself(door, monkeypatch):
    unlock_on_match = unlocking.unlock_on_match

    def suspend_after_the_match(**arguments):
        Person.objects.update(is_suspended=True)
        return unlock_on_match(**arguments)

    monkeypatch.setattr(unlocking, "unlock_on_match", suspend_after_the_match)
    assert present(door, ADA) == ([], False)
    assert not StationEvent.objects.exists()


LIMITS = {"bank": 860, "other_bank": 740, "low": 0.5, "high": 0.9}
EMPTY = saved(np.zeros((480, 640), np.uint8), "PNG")


@async_to_sync
async def stay(door, *files, **options):
    """What follows each frame of a wrist that does not leave."""
    measured = options.pop("measured", {})
    async with Bridge(door.credential, **options) as bridge:
        return [await bridge.answer(file, n > 0, **measured) for n, file in enumerate(files)]


def test_a_wrist_that_stays_is_tried_until_it_matches_and_each_miss_raises_the_threshold(
    door, monkeypatch
):
    monkeypatch.setattr(unattended, "_LONGEST_STAY_SECONDS", 600)
    results = stay(door, EMPTY, png(STRANGER, 0), png(STRANGER, 1), EMPTY)
    assert results == [(False, protocol.Signal(False, pause)) for pause in (0.3, 0.3, 0.6, 0.3)]
    assert MissStreak.objects.get().misses == 1
    assert stay(door, png(STRANGER, 0), png(ADA, 2))[1] == (True, protocol.Signal(True))

    compared = Attempt.objects.exclude(decision="retry").order_by("created_at")
    chances = [10**-attempt.threshold for attempt in compared]
    assert chances == pytest.approx([1e-5 / 2, 1e-5 / 6] * 2)


def test_trying_ends_on_a_denial_and_when_a_stay_has_lasted_too_long(door, monkeypatch):
    Person.objects.update(is_suspended=True)
    assert stay(door, png(ADA, 2)) == [(False, protocol.Signal(False))]
    monkeypatch.setattr(unattended, "_LONGEST_STAY_SECONDS", 0)
    assert stay(door, EMPTY) == [(False, protocol.Signal(False))]


@pytest.mark.parametrize(
    ("measured", "banks", "result", "logged"),
    [
        ({"bank": 860, "skin": {740: 0.75}}, (860, 740), (True, None), ""),
        ({"bank": 860, "skin": {740: 0.99}}, (860, 740), (False, None), "It gave 0.99"),
        ({"bank": 860, "skin": {740: 0.2}}, (860, 740), (False, None), "It gave 0.20"),
        ({"bank": 860}, (860, 740), (False, 0.3), "could not be checked"),
        ({"bank": 880, "skin": {740: 0.75}}, (860, 740), (False, 0.3), "could not be checked"),
        ({"bank": 860, "skin": {740: 0.75}}, (860,), (False, None), "cannot do its skin check"),
    ],
)
def test_under_the_skin_check_only_skin_unlocks_and_all_else_is_logged(
    door, monkeypatch, measured, banks, result, logged
):
    monkeypatch.setattr(unattended, "_LONGEST_STAY_SECONDS", 600)
    Station.objects.update(bank=860, skin_limits=LIMITS)
    [(is_unlocked, signal)] = stay(door, png(ADA, 2), bank=860, banks=banks, measured=measured)
    assert (is_unlocked, signal.again_in) == result
    event = StationEvent.objects.get()
    assert (event.kind, Attempt.objects.count()) == (
        ("refused_capture", 0) if logged else ("unlock", 1)
    )
    assert logged in event.reason


def test_under_the_skin_check_an_empty_view_is_tried_again_and_is_not_logged(door, monkeypatch):
    monkeypatch.setattr(unattended, "_LONGEST_STAY_SECONDS", 600)
    Station.objects.update(bank=860, skin_limits=LIMITS)
    assert stay(door, EMPTY, bank=860, banks=(860, 740)) == [(False, protocol.Signal(False, 0.3))]
    assert not StationEvent.objects.exists()


def test_a_camera_with_its_own_lamp_opens_no_door_and_cannot_be_made_unattended(door, api):
    async def come():
        async with Bridge(door.credential, has_own_lamp=True) as bridge:
            await bridge.report(protocol.Presented())
            return await bridge.receive_nothing(1)

    assert async_to_sync(come)()
    assert api.call("PATCH", f"stations/{door.pk}/", is_unattended=False).json()["has_own_lamp"]
    assert api.call("PATCH", f"stations/{door.pk}/", is_unattended=True).status_code == 409


@pytest.mark.parametrize("release", ["", "99.0"])
def test_a_bridge_of_another_release_needs_an_update_and_goes_on_working(
    door, api, signed_in_as, release
):
    async def come():
        async with Bridge(door.credential, release=release) as bridge:
            if release:
                unknown = msgspec.msgpack.encode({"type": "Sneezed"})
                await bridge.send_input({"type": "websocket.receive", "bytes": unknown})
            return await bridge.answer(png(ADA, 2))

    assert async_to_sync(come)() == (True, protocol.Signal(True))
    assert api.read(f"stations/{door.pk}/")["needs_update"]
    assert "Needs an update" in signed_in_as("admin").get("/stations/").text
    stay(door)
    assert not api.read(f"stations/{door.pk}/")["needs_update"]


def test_the_site_and_its_bridge_are_of_one_release():
    assert webapp.__version__ == __version__
