"""A card reader that types and a keypad."""

from contextlib import closing

import pytest

from devicebridge import keyboards, protocol
from devicebridge.keyboards import Keyboards, Keypad
from tests.devicebridge.test_station import connect  # noqa: F401
from tests.support.processes import eventually
from tests.support.stand_ins.keyboard import Grabs, UsbKeyboard


@pytest.fixture
def devices(tmp_path, monkeypatch):
    monkeypatch.setattr(keyboards.fcntl, "ioctl", grabs := Grabs())
    monkeypatch.setattr(keyboards, "_SECONDS_BETWEEN_OPENINGS", 0.05)
    reader, keypad = UsbKeyboard(tmp_path / "reader"), UsbKeyboard(tmp_path / "keypad")
    with closing(Keyboards(reader.path, keypad.path)) as both:
        both.tell((heard := []).append)
        eventually(lambda: len(grabs) == 2)
        yield reader, keypad, both, heard


def test_cards_are_read_with_or_without_enter_and_never_with_a_key_left_out(devices):
    reader, _, _, heard = devices
    reader.type("0000004711\n\n04a2B3C4\n012:04711\n47q11\n90817")
    eventually(lambda: len(heard) == 5)
    typed = ["0000004711", "04A2B3C4", "012:04711", "47?11", "90817"]
    assert heard == [protocol.CardRead(number) for number in typed]


def test_a_pin_ends_with_enter_or_hash_and_is_forgotten_after_a_pause(devices, monkeypatch):
    _, keypad, _, heard = devices
    keypad.type_on_number_pad("8204\n")
    keypad.type("11*82045\b#")
    eventually(lambda: len(heard) == 2)
    assert (heard, repr(heard[0])) == ([protocol.PinTyped("8204")] * 2, "PinTyped(...)")
    monkeypatch.setattr(Keypad, "pause_seconds", 0.3)
    forget, left = Keypad._on_pause, []
    monkeypatch.setattr(Keypad, "_on_pause", lambda self: (left.append(self._text), forget(self)))
    keypad.type("82")
    eventually(lambda: "82" in left)
    keypad.type("5082#")
    assert eventually(lambda: heard[2:]) == [protocol.PinTyped("5082")]


def test_an_unplugged_reader_is_reported_and_works_once_it_is_back(devices):
    reader, _, both, heard = devices
    reader.unplug()
    eventually(lambda: "The card reader at" in both.fault)
    reader.plug_in()
    eventually(lambda: not both.fault)
    reader.type("4711\n")
    assert eventually(lambda: heard) == [protocol.CardRead("4711")]


def test_a_station_passes_on_a_card_and_then_presents_the_wrist_that_was_waiting(devices, connect):  # noqa: F811
    reader, _, both, _ = devices
    both.tell(None)
    server = connect(keyboards=both)
    server.send(protocol.Settings(unattended=True, bank=0))
    eventually(lambda: server.received(protocol.Presented))
    server.send(protocol.Signal(is_match=False))
    reader.type("4711\n")
    assert eventually(lambda: server.received(protocol.CardRead)) == [protocol.CardRead("4711")]
    server.send(protocol.LookAgain())
    eventually(lambda: protocol.Presented(is_again=True) in server.reports)
    assert (server.reports[0].has_card_reader, server.reports[0].has_keypad) == (True, True)
