"""The door's inputs and its journal, on a stand-in Pi with no server."""

import time
import uuid
from contextlib import contextmanager

import pytest

from devicebridge import door_inputs, journal, protocol
from devicebridge.checks import run_checks
from devicebridge.journal import Journal
from devicebridge.rig import open_pins
from devicebridge.wiring import Wiring
from tests.support.processes import eventually

RELAY, CONTACT, EXIT, FIRE = 26, 19, 21, 12
PINS = {"relay": RELAY, "door_contact": CONTACT, "exit_button": EXIT, "fire_input": FIRE}


@pytest.fixture
def start(scene, tmp_path, monkeypatch):
    monkeypatch.setattr(door_inputs, "_SECONDS_OF_GRACE", 0.05)

    @contextmanager
    def start(at_rest=(CONTACT, FIRE), **times):
        with open_pins("pi", Wiring(**PINS, **times)) as pins:
            for pin in at_rest:
                scene.header.drive(pin, False)
            pins.door.inputs.update()
            pins.door.inputs.update()
            with pins.door.monitored(tmp_path / "events.json"):
                yield pins.door

    return start


def unreported(door):
    door.journal.note_new_link()
    return [event.kind for event in door.journal.take_unsent()]


def expect(door, *kinds):
    eventually(lambda: unreported(door) == list(kinds))


def test_the_exit_button_unlocks_for_a_while_and_the_door_is_then_not_forced(scene, start):
    with start(relay_seconds=30) as door:
        scene.header.drive(EXIT, False)
        eventually(lambda: scene.header.is_high(RELAY))
        scene.header.drive(EXIT, True)
        door.lock()
        scene.header.drive(CONTACT, True)
        eventually(lambda: door.inputs.active == {"contact"})
        assert (scene.header.is_high(RELAY), unreported(door)) == (True, ["exit"])
    assert not scene.header.is_high(RELAY)


def test_a_forced_door_is_reported_once_and_so_is_its_being_left_open_and_shut(scene, start):
    with start(held_open_seconds=0.2) as door:
        scene.header.drive(CONTACT, True)
        expect(door, "forced", "held_open")
    with start(at_rest=[FIRE], held_open_seconds=0.01) as door:
        time.sleep(0.1)
        scene.header.drive(CONTACT, False)
        expect(door, "forced", "held_open", "closed")
    assert not scene.header.rises(RELAY)


def test_a_fire_keeps_the_door_unlocked_whatever_the_server_orders(scene, start):
    with start(relay_seconds=0.01, held_open_seconds=0.01) as door:
        scene.header.drive(FIRE, True)
        eventually(lambda: scene.header.is_high(RELAY))
        scene.header.drive(CONTACT, True)
        door.obey(protocol.HoldOpen(uuid.uuid4(), expires=0))
        door.lock()
        time.sleep(0.1)
        scene.header.drive(CONTACT, False)
        eventually(lambda: door.inputs.active == {"fire"})
        assert (scene.header.is_high(RELAY), unreported(door)) == (True, ["fire"])
    with start(at_rest=[CONTACT]) as door:
        eventually(lambda: scene.header.is_high(RELAY))
        scene.header.drive(FIRE, False)
        expect(door, "fire", "fire_ended")
        assert not scene.header.is_high(RELAY)


def test_a_stuck_exit_button_keeps_the_door_unlocked_and_is_reported(scene, start):
    with start(held_open_seconds=0.1) as door:
        scene.header.drive(EXIT, False)
        expect(door, "exit", "exit_stuck")
        assert len(scene.header.rises(RELAY)) == 1


def test_a_spike_on_a_wire_is_ignored_and_the_server_cannot_move_a_real_input(scene):
    with open_pins("pi", Wiring(relay=RELAY, exit_button=EXIT)) as pins:
        pins.door.obey(protocol.SimulateInput("exit", is_active=True))
        pressed = []
        for is_high in (True, True, False, True, False, False, True, False):
            scene.header.drive(EXIT, is_high)
            pins.door.inputs.update()
            pressed.append(len(pins.door.inputs.active))
        assert pressed == [0, 0, 0, 0, 0, 1, 1, 1]


def test_a_hold_is_confirmed_once_and_ends_by_itself_and_a_pulse_does_not_cut_it_short(
    scene, start
):
    with start(relay_seconds=0.01) as door:
        hold = uuid.uuid4()
        assert door.obey(protocol.HoldOpen(hold, time.monotonic() - 1)) is None
        lease = protocol.HoldOpen(hold, time.monotonic() + 60)
        assert [door.obey(lease), door.obey(lease)] == [protocol.Unlocked(hold), None]
        door.unlock(protocol.Unlock(uuid.uuid4(), lease.expires))
        eventually(lambda: door.released_by == ("hold",))
        door.obey(protocol.HoldOpen(hold, time.monotonic() + 0.05))
        eventually(lambda: not scene.header.is_high(RELAY))
        assert len(scene.header.rises(RELAY)) == 1


def test_events_outlast_a_reboot_and_say_whether_their_time_is_certain(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "_BOOT_ID", tmp_path / "missing")
    before, after, last = Journal(), Journal(), Journal()
    with before.kept_in(tmp_path / "events.json"):
        before.add("exit")
        before.set_time(1_000_000)
        before.add("forced")
        assert all(0 < event.clock <= time.monotonic() for event in before.take_unsent())
        assert before.take_unsent() == []
    with after.kept_in(tmp_path / "events.json"):
        first, second = after.take_unsent()
        after.forget(first.id)
    assert (first.clock, first.is_time_certain, second.is_time_certain) == (None, False, True)
    assert second.time == pytest.approx(1_000_000, abs=60)
    with last.kept_in(tmp_path / "events.json"):
        assert last.take_unsent() == [second]


def test_a_full_journal_drops_exits_first_and_a_bad_file_stops_nothing(tmp_path, caplog):
    events = Journal()
    events.most_entries = 2
    with events.kept_in(tmp_path):
        for kind in ("forced", "exit", "fire"):
            events.add(kind)
    assert [event.kind for event in events.take_unsent()] == ["forced", "fire"]
    assert "will not outlast a restart" in caplog.text


def test_the_check_reads_out_the_inputs_and_they_need_a_relay(scene, tmp_path, capsys):
    run_checks("pi", Wiring(relay=RELAY, fire_input=FIRE), tmp_path / "station.json")
    assert "The fire input is in alarm, or its wire is broken." in capsys.readouterr().out
    with pytest.raises(ValueError, match="need a `relay`"):
        Wiring(exit_button=EXIT)
