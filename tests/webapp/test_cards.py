"""People's cards and PINs: by page, import and REST, and after a restore or a new key."""

import io
import json
import logging
import os
from dataclasses import replace
from datetime import timedelta
from zipfile import ZipFile

import pytest
import time_machine
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from tests.webapp.conftest import data_folder_bytes, refusal
from tests.webapp.test_import import send
from tests.webapp.test_replay import lost_afterwards
from webapp.audit.models import Action, Event
from webapp.backups.key_rotation import rekey
from webapp.backups.restore import promote
from webapp.core.errors import Refusal
from webapp.core.models import IdempotencyRecord
from webapp.people.card_numbers import read_card_number
from webapp.people.models import Person, Pin
from webapp.people.pins import check_pin, hash_pin

PIN = "820461973"


def cards():
    return dict(Person.objects.values_list("external_id", "card_number"))


def tried(person, pin):
    return check_pin(Person.objects.get(pk=person), hash_pin(pin))


def test_a_card_has_one_spelling_and_none_is_guessed():
    spellings = {
        "4711": ["0000004711", " 4711\t", "4711.0", "4711,00"],
        "1234567": ["1,234,567", "1.234.567", "1\N{NO-BREAK SPACE}234\N{NO-BREAK SPACE}567"],
        "12:4711": ["012:04711", "12-4711", "012,04711", "12 / 4711", "12 4711"],
        "0:7": ["0:7"],
        "4A2B3C4": ["04a2b3c4", "04:A2:B3:C4", "04 a2 b3 c4", "0x04A2B3C4"],
    }
    for stored, typed in spellings.items():
        assert {read_card_number(each) for each in typed} == {stored}
    for unclear in (
        "12,345",
        "12.345",
        "1.23457E+11",
        "5.2375",
        "12:34:00",
        "0",
        "-5",
        "lost",
        "٤٧",
    ):
        with pytest.raises(Refusal, match="The card number"):
            read_card_number(unclear)


@given(st.text("0123456789abcdefxE+ :,.-/", max_size=40))
def test_a_stored_number_fits_its_column_and_reads_as_itself(typed):
    try:
        number = read_card_number(typed)
    except Refusal:
        return
    assert (read_card_number(number), len(number) <= 32) == (number, True)


def test_only_an_admin_gives_a_card_and_to_one_person_at_a_time(api, api_as):
    ada = api.call("post", "people/", external_id="1", name="Ada", card_number="012-04711").json()
    assert (ada["card_number"], ada["has_pin"], ada["is_wrist_exempt"]) == ("12:4711", False, False)
    twin = api.call("post", "people/", external_id="2", name="Ben", card_number="12:4711")
    assert (refusal(twin), cards()) == ((409, "duplicate_card"), {"1": "12:4711"})
    found = [api.read("people/", q=typed)["count"] for typed in ("012,04711", "4711", "12:471")]
    assert found == [1, 0, 0]
    path, operator = f"people/{ada['id']}/", api_as("operator")
    for change in ({"card_number": "5"}, {"pin": PIN}, {"pin": None}, {"is_wrist_exempt": True}):
        assert refusal(operator.call("patch", path, **change)) == (403, "permission_denied")
    assert operator.call("patch", path, **operator.read(path) | {"name": "A L"}).status_code == 200
    assert api.call("patch", path, card_number=None).json()["card_number"] == ""
    told = api.read("audit/", action=Action.CARD_CHANGED)["results"]
    assert [each["sentence"].split(". ")[-1] for each in told] == ["Card: taken.", "Card: given."]


@pytest.mark.parametrize("role", ["admin", "operator", "auditor"])
def test_only_an_admin_can_learn_a_cards_number(api, api_as, signed_in_as, role):
    ada, number = api.add("Ada"), "90817263"
    api.call("patch", f"people/{ada}/", card_number=number)
    key, staff = api if role == "admin" else api_as(role), signed_in_as(role)
    learnt = [
        number in json.dumps(key.read("people/")),
        number in json.dumps(key.read(f"people/{ada}/")),
        number in staff.get(f"/people/{ada}/").text,
        key.read("people/", q=number)["count"] == 1,
        ada in staff.get("/people/", {"q": number}).text,
        key.call("patch", f"people/{ada}/", **api.read(f"people/{ada}/")).status_code == 200,
    ]
    assert learnt == [role == "admin"] * len(learnt)


def test_a_pin_is_kept_nowhere_and_leaves_with_its_person(api, signed_in_as, settings, caplog):
    caplog.set_level(logging.DEBUG, "webapp")
    ada, admin = api.add("Ada"), signed_in_as("admin")
    path, page, key = f"/api/v1/people/{ada}/", f"/people/{ada}/pin/", {"Idempotency-Key": "1"}
    answers = [
        api.post("/api/v1/people/", {"external_id": "2", "name": "B", "pin": PIN}, headers=key),
        api.patch(path, {"pin": f"{PIN}x"}, "application/json"),
        admin.post(page, {"pin": PIN, "again": "8204", "csrfmiddlewaretoken": "a"}),
        admin.post(page, {"pin": PIN, "again": PIN, "csrfmiddlewaretoken": "b"}),
        api.patch(path, {"pin": PIN, "card_number": "90817263"}, "application/json", headers=key),
    ]
    assert [each.status_code for each in answers] == [400, 400, 200, 302, 200]
    assert (answers[-1].json()["has_pin"], tried(ada, PIN)) == (True, None)
    export = ZipFile(io.BytesIO(b"".join(api.get(f"{path}export/").streaming_content)))
    facts = json.loads(export.read("person.json"))
    assert (facts["card_number"], facts["has_pin"]) == ("90817263", True)
    kept = [data_folder_bytes(), settings.SITE.ledger().read_bytes(), caplog.text.encode()]
    for text in (*kept, *map(export.read, export.namelist()), *(a.content for a in answers)):
        assert PIN.encode() not in text
        assert hash_pin(PIN) not in text
    assert not IdempotencyRecord.objects.exists()
    for weak in ("123", "0000", "7890", "4321", "1" * 12 + "2", ""):
        assert refusal(api.call("patch", f"people/{ada}/", pin=weak)) == (400, "invalid")
    api.delete(path)
    assert not Pin.objects.exists()
    assert b"90817263" not in data_folder_bytes() + settings.SITE.ledger().read_bytes()


def test_guesses_are_slowed_and_then_blocked_until_staff_allow_more(api, signed_in_as):
    ada = api.add("Ada")
    assert tried(ada, PIN) == "no_pin"
    api.call("patch", f"people/{ada}/", pin=PIN)
    with time_machine.travel(timezone.now(), tick=False) as clock:
        assert [tried(ada, pin) for pin in ("1", "2", PIN)] == ["wrong_pin", "wrong_pin", None]
        assert [tried(ada, "1") for _ in range(5)] == ["wrong_pin"] * 5
        for _ in range(5):
            assert tried(ada, PIN) == "pin_throttled"
            clock.shift(timedelta(seconds=31))
            assert tried(ada, "1") == "wrong_pin"
        clock.shift(timedelta(days=1))
        assert tried(ada, PIN) == "pin_blocked"
    assert Event.objects.filter(action=Action.PIN_BLOCKED).count() == 1
    assert api.read(f"people/{ada}/")["is_pin_blocked"]
    assert "Their PIN is blocked" in signed_in_as("operator").get(f"/people/{ada}/").text
    assert not api.call("post", f"people/{ada}/reset-tries/").json()["is_pin_blocked"]
    assert tried(ada, PIN) is None


def test_a_restore_brings_back_no_withdrawn_card_or_changed_pin(api):
    ada, ben = api.add("Ada"), api.add("Ben")
    for person, number in ((ada, "1"), (ben, "2")):
        api.call("patch", f"people/{person}/", card_number=number, pin=PIN, is_wrist_exempt=True)
    with lost_afterwards():
        send(api, "ID,Name,Card\nid-Ada,Ada,3", allow_wider_access=True)
        api.call("patch", f"people/{ada}/", pin="5082", is_wrist_exempt=False)
    assert "Cards and PINs that were given or changed" in promote()[1]
    assert cards() == {"id-Ada": "", "id-Ben": "2"}
    assert (tried(ada, PIN), tried(ben, PIN)) == ("no_pin", None)
    assert Person.objects.get(is_wrist_exempt=True).name == "Ben"


def test_a_restore_unblocks_no_pin(api):
    ada = api.add("Ada")
    api.call("patch", f"people/{ada}/", pin=PIN)
    with lost_afterwards():
        Pin.objects.update(misses=Pin.MISSES_ALLOWED - 1)
        assert tried(ada, "5082") == "wrong_pin"
    promote()
    assert tried(ada, PIN) == "pin_blocked"


def test_a_pin_outlives_a_new_master_key(api, settings):
    ada, old = api.add("Ada"), settings.SITE
    api.call("patch", f"people/{ada}/", pin=PIN)
    # Setting it here has the fixture put the old key back.
    settings.SITE = old
    rekey(old, replace(old, master_key=os.urandom(32)), Action.KEY_ROTATED)
    assert settings.SITE.fingerprint != old.fingerprint
    assert (tried(ada, "5082"), tried(ada, PIN)) == ("wrong_pin", None)


def test_an_import_gives_cards_as_spreadsheets_save_them(api):
    book = Workbook()
    for row in (
        ["ID", "Name", "Facility Code", "Card #", "PIN"],
        [1, "Ada", 12, 4711.0, 8204],
        [2, "Ben", None, "04a2b3c4"],
        [3, "Cleo", 12, "N/A"],
    ):
        book.active.append(row)
    book.save(file := io.BytesIO())
    assert send(api, file.getvalue()).json()["ignored_columns"] == ["PIN"]
    assert cards() == {"1": "12:4711", "2": "4A2B3C4", "3": ""}
    same = "ID;Name;Card No.\n1;Ada;012-04711\n2;Ben;04:A2:B3:C4\n3;Cleo;\n"
    assert send(api, same).json()["unchanged"] == 3
    assert send(api, "ID,Name\n1,Ada", suspend_missing=True).json()["changed"] == 2
    assert cards() == {"1": "12:4711", "2": "4A2B3C4", "3": ""}
    assert send(api, "ID,Name,Card\n1,Ada,\n").json()["changed"] == 1
    assert (refusal(send(api, same)), cards()["1"]) == ((422, "needs_answer"), "")
    bad = "ID,Name,Card\n4,D,4A2B3C4\n5,E,7\n6,F,007\n7,G,1.23457E+11\n"
    assert send(api, bad).json()["detail"] == (
        "Row 2: Ben (ID 2) has the card 4A2B3C4. Take it from them first. "
        "Row 4: The card 7 is also in row 3. "
        "Row 5: The card number 1.23457E+11 was rounded by a spreadsheet. Store card numbers as "
        "text."
    )
