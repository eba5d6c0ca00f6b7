"""The server's side of an unattended door, with a real worker and the channel layer."""

import asyncio
from datetime import timedelta

import pytest
from asgiref.sync import async_to_sync
from asgiref.testing import ApplicationCommunicator
from channels.layers import get_channel_layer
from django.utils import timezone

from devicebridge import protocol
from tests.support.frames import ADA, STRANGER, png
from webapp.asgi import application
from webapp.attempts.models import Attempt
from webapp.doors import unlocking
from webapp.people.models import Group, Person
from webapp.stations import messaging, pairing
from webapp.stations.models import Station, StationEvent


class Bridge(ApplicationCommunicator):
    def __init__(self, credential):
        headers = [(b"authorization", f"Bearer {credential}".encode())]
        super().__init__(
            application,
            {"type": "websocket", "path": f"/{protocol.STATION_PATH}", "headers": headers},
        )

    async def __aenter__(self):
        await self.send_input({"type": "websocket.connect"})
        await self.receive_output(30)
        await self.heartbeat()
        assert await self.command() == protocol.Settings(unattended=True, bank=0)
        return self

    async def __aexit__(self, *_):
        await self.send_input({"type": "websocket.disconnect", "code": 1000})
        await self.wait(30)

    async def report(self, report):
        await self.send_input({"type": "websocket.receive", "bytes": protocol.encode(report)})

    async def heartbeat(self):
        await self.report(protocol.Status(leds_on=False, has_relay=True))

    async def command(self):
        return protocol.decode_command((await self.receive_output(60))["bytes"])


@pytest.fixture
def door(api, settings):
    # A busy test machine must not make a decision late.
    settings.UNLOCK_WITHIN_SECONDS = 60
    api.enrolled("Ada", ADA)
    station = Station.objects.create(name="Door", is_unattended=True)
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
        unlock_on_match(**arguments)

    monkeypatch.setattr(unlocking, "unlock_on_match", suspend_after_the_match)
    assert present(door, ADA) == ([], False)
    assert not StationEvent.objects.exists()
