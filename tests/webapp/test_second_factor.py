"""A door that asks for a card or a PIN, with a real worker and the channel layer."""

import asyncio
import time
from functools import partial
from importlib import import_module
from types import SimpleNamespace

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from channels.layers import get_channel_layer
from django.apps import apps
from django.db import connection

from devicebridge import protocol
from devicebridge.protocol import CardRead, PinTyped
from tests.support.frames import ADA, BEN, png
from tests.webapp.conftest import data_folder_bytes, refusal
from tests.webapp.test_doors import LIMITS, Bridge
from tests.webapp.test_doors import door as wrist_door  # noqa: F401
from tests.webapp.test_replay import lost_afterwards
from webapp.attempts.models import Attempt, Probe
from webapp.backups.restore import promote
from webapp.doors import credentials
from webapp.people.models import Group, Person
from webapp.stations import messaging
from webapp.stations.models import Station, StationEvent

ADAS_CARD, ADAS_PIN = CardRead("0000004711"), PinTyped("820461973")
CLEOS_CARD, CLEOS_PIN = CardRead("012,04711"), PinTyped("5082")


@pytest.fixture
def door(wrist_door, api, monkeypatch):  # noqa: F811
    """Ada is enrolled, and Cleo enters on her card and PIN."""
    monkeypatch.setattr(credentials, "WAITING_SECONDS", 600)
    Station.objects.update(asks_for=Station().asks_for)
    api.call("patch", f"people/{Person.objects.get().pk}/", card_number="4711", pin=ADAS_PIN.pin)
    cleo = {"card_number": "12:4711", "pin": CLEOS_PIN.pin, "is_wrist_exempt": True}
    api.call("patch", f"people/{api.add('Cleo')}/", groups=[Group.objects.get().pk], **cleo)
    return wrist_door


async def no_try_is_running():
    """Until the last try has quite ended, the socket takes a new wrist for the same one."""
    tries = [task for task in asyncio.all_tasks() if "_try_the_wrist" in repr(task.get_coro())]
    await asyncio.gather(*tries)


@async_to_sync
async def shown_for(door, *steps, measured=None, **options):
    """What the kiosk shows after each card, PIN or wrist. A step that is a function is called."""
    layer, shown = get_channel_layer(), []
    await layer.group_add(door.kiosk_group, kiosk := await layer.new_channel())

    async def next_state():
        state = messaging.unseal_message(await layer.receive(kiosk), door.kiosk_group)["state"]
        return await next_state() if state == "working" else state

    async with Bridge(door.credential, **options) as bridge:
        for step in steps:
            if callable(step):
                await sync_to_async(step)()
                continue
            if not isinstance(step, protocol.Typed):
                await no_try_is_running()
                await bridge.answer(png(step, 2), **measured or {})
            else:
                await bridge.report(step)
            if isinstance(step, PinTyped):
                while not isinstance(await bridge.command(), protocol.Signal | protocol.LookAgain):
                    pass
            shown.append(await next_state())
            if isinstance(step, CardRead) and shown[-1] != "pin_next":
                await bridge.command()
    await layer.group_discard(door.kiosk_group, kiosk)
    return shown


def door_log():
    events = StationEvent.objects.order_by("created_at")
    return [(e.kind, e.person and e.person.name, e.is_confirmed, e.reason) for e in events]


def attempts():
    return list(Attempt.objects.order_by("created_at").values_list("kind", "decision", "reason"))


def test_a_new_door_opens_to_a_wrist_only_with_its_own_card_and_only_once(door, api):
    api.call("patch", f"people/{api.enrolled('Ben', BEN)}/", groups=[Group.objects.get().pk])
    Group.objects.get().people.add(api.add("Dan"))
    listed = api.read(f"stations/{door.pk}/people/")["results"]
    needs_all = "an enrolment and a card or a PIN"
    assert [each["lacks"] for each in listed] == ["", "a card or a PIN", "", needs_all]
    steps = (ADA, CardRead("99"), ADA, ADAS_CARD, BEN, ADA, ADAS_CARD, ADA, ADA)
    assert shown_for(door, *steps) == [
        *("credential_first", "denied", "credential_first"),
        *("wrist_next", "no_match", "credential_first"),
        *("wrist_next", "match", "credential_first"),
    ]
    assert attempts() == [("verify", "no_match", ""), ("verify", "match", "")]
    assert door_log() == [
        ("refused_entry", None, False, "The card is nobody's."),
        ("unlock", "Ada", True, "With their card."),
    ]


def test_a_pin_must_be_that_of_the_person_whose_wrist_follows(door, caplog):
    steps = (CLEOS_PIN, ADA, ADA, ADAS_PIN, ADA)
    assert shown_for(door, *steps) == [
        *("wrist_next", "wrong_pin", "credential_first"),
        *("wrist_next", "match"),
    ]
    assert attempts() == [("identify", "denied", "wrong_pin"), ("identify", "match", "")]
    assert door_log() == [("unlock", "Ada", True, "With their PIN.")]
    assert not any(bytes(probe.pin_digest) for probe in Probe.objects.all())
    assert ADAS_PIN.pin.encode() not in data_folder_bytes() + caplog.text.encode()


def test_a_kiosks_pin_that_is_played_back_later_counts_for_nothing(door, monkeypatch):
    def play_back():
        messaging.from_thread(messaging.pass_on_typed(door, ADAS_PIN))

    monkeypatch.setattr(messaging, "time", SimpleNamespace(time=lambda: time.time() - 3600))

    assert shown_for(door, play_back, CardRead("99"), ADA) == ["denied", "credential_first"]


def test_card_and_pin_let_in_only_those_who_are_exempt_from_the_wrist(door, api):
    steps = (ADAS_CARD, ADAS_PIN, CLEOS_PIN, CLEOS_CARD, ADAS_PIN, CLEOS_PIN, CLEOS_PIN)
    assert shown_for(door, *steps) == [
        *("wrist_next", "wrist_next", "wrist_next"),
        *("pin_next", "wrong_pin", "match", "wrist_next"),
    ]
    assert door_log() == [
        ("refused_entry", "Cleo", False, "The PIN was wrong."),
        ("card_and_pin", "Cleo", True, ""),
    ]
    assert [day["name"] for day in api.read("daily-times/")["results"]] == ["Cleo"]
    guesses = [PinTyped(f"900{n}") for n in range(5)]
    assert shown_for(door, CLEOS_CARD, *guesses, CLEOS_PIN)[-2:] == ["wrong_pin", "pin_throttled"]
    Person.objects.update(is_wrist_exempt=False)
    assert shown_for(door, CLEOS_CARD) == ["denied"]
    assert (attempts(), StationEvent.objects.filter(is_confirmed=True).count()) == ([], 1)


def test_what_changes_after_the_card_was_shown_still_counts(door, api, monkeypatch):
    def change(**values):
        return lambda: Person.objects.update(**values)

    lock_down = partial(api.call, "post", "lockdown/")
    assert shown_for(door, CLEOS_CARD, lock_down, CLEOS_PIN, ADAS_CARD)[1:] == ["denied"] * 2
    api.call("delete", "lockdown/")
    assert shown_for(door, ADAS_CARD, change(is_suspended=True), ADA)[1] == "denied"
    steps = (change(is_suspended=False), ADAS_CARD, change(card_number=""), ADA)
    assert shown_for(door, *steps)[1] == "credential_first"
    monkeypatch.setattr(credentials, "WAITING_SECONDS", 0)
    assert shown_for(door, ADAS_PIN, ADA)[1] == "credential_first"
    refused = [(name, reason) for kind, name, _, reason in door_log() if kind == "refused_entry"]
    assert refused == [("Cleo", "A lockdown is in force."), ("Ada", "A lockdown is in force.")]
    assert not StationEvent.objects.filter(kind__in=["unlock", "card_and_pin"]).exists()


def test_the_skin_check_stands_in_for_the_card_unless_both_are_asked_for(door, api):
    Station.objects.update(bank=860, skin_limits=LIMITS)
    skin = {"bank": 860, "banks": (860, 740), "measured": {"bank": 860, "skin": {740: 0.75}}}
    assert shown_for(door, ADA, ADAS_CARD, ADA, **skin) == ["match", "wrist_next", "match"]
    assert [kind for kind, *_ in attempts()] == ["identify", "verify"]
    api.call("patch", f"stations/{door.pk}/", asks_for="wrist_and_card_or_pin")
    assert shown_for(door, ADA, **skin) == ["credential_first"]


def test_the_wrist_alone_is_chosen_knowingly_and_a_restore_does_not_bring_it_back(
    api, signed_in_as
):
    admin = signed_in_as("admin")
    door = api.call("post", "stations/", name="Ward").json()["id"]
    path, page = f"stations/{door}/", f"/stations/{door}/"
    new = api.call("patch", path, is_unattended=True).json()
    assert (new["needs_second_factor"], new["is_open_to_prints"]) == (True, False)
    assert "Nobody can get in" in admin.get(page).text
    assert refusal(api.call("patch", path, asks_for="inherited")) == (400, "invalid")
    assert "Tick this" in admin.post(f"{page}factors/", {"asks_for": "wrist_alone"}).text
    admin.post(f"{page}factors/", {"asks_for": "wrist_alone", "is_risk_accepted": "on"})
    told = api.read("audit/")["results"][0]["sentence"]
    assert told.endswith("to “The wrist alone, even if a print could open it”.")
    notice = "a print of someone's veins may open it"
    assert [notice in admin.get(each).text for each in (page, "/dashboard/")] == [True, False]
    Station.objects.update(asks_for="inherited")
    assert notice in admin.get("/dashboard/").text
    with lost_afterwards():
        api.call("patch", path, asks_for="default")
    promote()
    assert api.read(path)["needs_second_factor"]


def test_an_upgrade_keeps_the_doors_that_exist_open_to_the_wrist(site):
    for name, is_unattended, has_relay in (("A", True, False), ("B", False, True), ("C", 0, False)):
        Station.objects.create(
            name=name, is_unattended=is_unattended, reported={"has_relay": has_relay}
        )
    migration = import_module("webapp.stations.migrations.0006_asks_for")
    migration.keep_doors_working(apps, SimpleNamespace(connection=connection))
    assert [each.needs_second_factor for each in Station.objects.all()] == [False, False, True]
