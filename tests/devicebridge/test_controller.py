"""The station as an OSDP reader, against libosdp's own control panel."""

import ctypes
import math
import time
import uuid
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from osdp import LEDColor, LibFlag, StatusReportType, commands, events

from devicebridge import commands as bridge_commands
from devicebridge import controller, protocol
from devicebridge.cards import CardFormatError, wiegand_bits
from devicebridge.controller import Controller
from devicebridge.controller_setup import check_controller, open_controller
from devicebridge.errors import BridgeError
from devicebridge.wiring import OsdpWiring, Wiring
from tests.support.processes import eventually
from tests.support.stand_ins.controller import ADDRESS, KEY, Line, Panel, flash, rest_on

GREEN, RED = LEDColor.Green, LEDColor.Red
# Even parity over three ones, facility code 12, number 4711, and odd parity over six ones.
CARD, BITS = "12:4711", "1" "00001100" "0001001001100111" "1"  # fmt: skip


@pytest.fixture
def line(tmp_path):
    line = Line(tmp_path / "port")
    yield line
    line.unplug()


@pytest.fixture
def key_file(tmp_path):
    (path := tmp_path / "station.osdp-key").write_text(f"{KEY.hex().upper()}\r\n")
    return path


@pytest.fixture
def reader(line, key_file, monkeypatch):
    # A busy test machine must not make a poll or an answer late.
    monkeypatch.setattr(protocol, "CONTROLLER_SECONDS", 30)
    monkeypatch.setattr(controller, "_SECONDS_TO_BE_POLLED", 30)
    with ExitStack() as opened:

        def start(**wiring):
            wiring = OsdpWiring(str(line.port), ADDRESS, **wiring)
            return opened.enter_context(closing(Controller(wiring, key_file)))

        yield start


def ask(station, card=CARD, seconds=math.inf):
    answer = station.ask(protocol.Unlock(uuid.uuid4(), time.monotonic() + seconds, card))
    return "granted" if isinstance(answer, protocol.Unlocked) else answer.reason


def test_known_cards_have_their_known_bits():
    assert wiegand_bits(CARD, 26) == wiegand_bits("4711", 26, 12) == BITS
    assert wiegand_bits(CARD, 26, 99) == wiegand_bits(str(12 << 16 | 4711), 26) == BITS
    assert wiegand_bits("1:1", 26) == "1" "00000001" "0000000000000001" "0"  # fmt: skip
    # The middle one of 35 data bits counts towards both parities.
    assert wiegand_bits(str(1 << 17), 37) == "1" + "0" * 17 + "1" + "0" * 17 + "0"
    for card, length in (("256:1", 26), ("1:65536", 26), ("1:524288", 37), ("4A2B", 37), ("", 26)):
        with pytest.raises(CardFormatError):
            wiegand_bits(card, length)


@given(st.integers(0, 2**16 - 1), st.integers(1, 2**19 - 1))
def test_37_bits_hold_the_facility_code_and_the_number(code, number):
    bits = wiegand_bits(f"{code}:{number}", 37)
    assert (len(bits), int(bits[1:17], 2), int(bits[17:36], 2)) == (37, code, number)
    assert (bits[:19].count("1") % 2, bits[18:].count("1") % 2) == (0, 1)


def test_the_controller_gets_the_card_encrypted_and_its_led_is_the_answer(reader, line, key_file):
    station = reader()
    with Panel(line) as panel:
        eventually(lambda: not station.fault)
        assert (ask(station), panel.cards) == ("granted", [BITS])
        assert int(BITS.ljust(32, "0"), 2).to_bytes(4) not in line.heard
        refused = "The controller refused the card."
        for answer, outcome in (
            ([flash(LEDColor.Amber), flash(RED)], refused),
            ([flash(GREEN, RED)], refused),
            ([rest_on(RED)], refused),
            ([rest_on(RED), commands.Buzzer(on_count=1), rest_on(GREEN)], "granted"),
            ([rest_on(GREEN), rest_on(RED), flash(GREEN)], "granted"),
        ):
            panel.answer = answer
            assert ask(station) == outcome
        assert ask(station, "12:65536") == "The card's number does not fit in 26 bits."
        assert len(panel.cards) == 6
        assert station._device.command_queue.empty()

        panel.send(commands.Status(type=StatusReportType.Local))
        eventually(lambda: isinstance(panel.osdp.get_event(ADDRESS), events.Status))
        panel.send(commands.Keyset(data=KEY[::-1]))
        eventually(lambda: key_file.read_text() == KEY[::-1].hex() and station.is_secure)
        assert (ask(station), key_file.stat().st_mode & 0o077) == ("granted", 0)


@pytest.mark.parametrize(
    "panel", [{"key": KEY[::-1]}, {"key": KEY[::-1], "flags": []}, {"key": None, "flags": []}]
)
def test_a_wrong_key_or_plain_text_gets_no_card(reader, line, panel):
    station = reader()
    with Panel(line, **panel) as panel:
        eventually(lambda: "There is no Secure Channel" in station.fault)
        assert ask(station).startswith("The card's number was not sent. There is no Secure")
        # Even if the station did not look first, libosdp must keep the card back.
        assert not station._send(BITS, time.monotonic() + 0.7)
        assert (panel.cards, station.is_secure) == ([], False)


def test_plain_text_works_where_the_wiring_allows_it(reader, line, key_file):
    key_file.unlink()
    with pytest.raises(BridgeError, match="link-controller"):
        reader()
    station = reader(allow_plain_text=True, card_bits=37, facility_code=1200)
    with Panel(line, key=None, flags=[]) as panel:
        eventually(lambda: not station.fault)
        assert (ask(station, "500123"), panel.cards) == (
            "granted",
            [wiegand_bits("1200:500123", 37)],
        )


def test_a_card_that_met_a_dropped_line_never_arrives_later(reader, line, monkeypatch):
    station = reader()
    with Panel(line) as panel:
        eventually(lambda: not station.fault)
        line.is_cut = True
        time.sleep(0.1)
        eventually(lambda: time.monotonic() > station._line.heard_at + 0.2)
        assert ask(station, "1:1", seconds=0.2).endswith("not sent. No poll came in time.")
        line.is_cut = False
        assert (ask(station), panel.cards) == ("granted", [BITS])

        # Now the line drops under the very packet that has the card.
        line.cuts_at = lambda packet: station._is_sent.is_set() and len(packet) > 24
        with monkeypatch.context() as brief:
            brief.setattr(protocol, "CONTROLLER_SECONDS", 1)
            brief.setattr(controller, "_SECONDS_OF_SILENCE", 0.5)
            assert ask(station, "1:1").endswith("showed neither green nor red.")
        line.cuts_at, line.is_cut = lambda packet: False, False
        heard = len(line.heard)
        eventually(lambda: len(line.heard) > heard)
        time.sleep(0.2)
        assert panel.cards == [BITS]

    line.unplug()
    eventually(lambda: "Plug its adapter in" in station.fault)
    line.plug_in()
    with Panel(line) as panel:
        eventually(lambda: panel.osdp.is_sc_active(ADDRESS) and not station.fault)
        assert (ask(station), panel.cards) == ("granted", [BITS])


def test_the_readers_challenge_differs_from_one_start_to_the_next(line, key_file):
    challenges = set()
    for _ in range(2):
        # This is the state in which every process starts.
        ctypes.CDLL(None).srand(1)
        line.heard = b""
        with (
            closing(Controller(OsdpWiring(str(line.port), ADDRESS), key_file)) as station,
            Panel(line),
        ):
            eventually(lambda: station.is_secure)
        # osdp_CCRYPT, in its security block, has the reader's id and then its challenge.
        challenges.add(line.heard.split(bytes([3, 0x12, 1, 0x76]))[1][8:16])
    assert len(challenges) == 2


def test_a_controller_sets_the_first_key_only_while_it_is_being_linked(line, tmp_path):
    wiring = tmp_path / "wiring.toml"
    wiring.write_text(f'[osdp]\nport = "{line.port}"\naddress = {ADDRESS}')
    options = Namespace(config=tmp_path / "station.json", wiring=None)
    with ThreadPoolExecutor() as threads:
        linked = threads.submit(bridge_commands.link_controller, options)
        with Panel(line, flags=[LibFlag.InstallMode]):
            assert linked.result() == 0
    assert (tmp_path / "station.osdp-key").read_text() == KEY.hex()
    with Panel(line):
        told = check_controller(Wiring.load(wiring).osdp, options.config)
    assert told == "polls this station securely."


def test_replayed_images_reach_no_real_port_and_a_reader_has_no_relay(tmp_path):
    wiring = Wiring(osdp=OsdpWiring(str(tmp_path / "ttyUSB0")))
    with (
        pytest.raises(BridgeError, match="replays images"),
        open_controller("folder:x", wiring, tmp_path),
    ):
        pass
    with pytest.raises(ValueError, match="take `relay` out"):
        Wiring(relay=26, osdp=wiring.osdp)
    with pytest.raises(ValueError, match="too large for 26 bits"):
        OsdpWiring("/port", facility_code=256)
