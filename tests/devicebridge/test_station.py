"""A station on a real socket, with the test playing the server."""

import queue
import threading
import time
import uuid
from contextlib import ExitStack, suppress

import msgspec
import numpy as np
import pytest
from websockets.sync.server import serve

from devicebridge import __version__, link, protocol
from devicebridge.cameras.supervised import SupervisedCamera
from devicebridge.errors import BridgeError
from devicebridge.presence import Presence
from devicebridge.rig import open_rig
from devicebridge.station import Station
from devicebridge.wiring import Wiring
from tests.support.processes import eventually
from tests.support.stand_ins.scene import LED_PIN

RELAY, GREEN, RED, BUZZER, BUTTON, PROXIMITY = 26, 5, 6, 13, 16, 20
DOOR = {"relay": RELAY, "match_led": GREEN, "refusal_led": RED, "buzzer": BUZZER, "button": BUTTON}


class Server:
    def __init__(self):
        self.reports = []
        self.sockets = queue.Queue()

    def listen(self, socket):
        self.sockets.put(socket)
        self.reports.extend(map(protocol.decode_report, socket))

    def send(self, *commands):
        for command in commands:
            self.socket.send(protocol.encode(command))

    def received(self, kind):
        return [report for report in self.reports if isinstance(report, kind)]


@pytest.fixture
def connect(scene):
    with ExitStack() as running:

        def start(source="pi", keyboards=None, **wiring):
            server = Server()
            listener = running.enter_context(serve(server.listen, "127.0.0.1", 0))
            threading.Thread(target=listener.serve_forever).start()
            camera, pins = running.enter_context(open_rig(source, Wiring(**wiring)))
            address = f"http://127.0.0.1:{listener.socket.getsockname()[1]}"

            server.presence = Presence(camera, pins)

            def run():
                with suppress(BridgeError), link.dial(address, "", "") as socket:
                    Station(camera, pins, server.presence, socket, keyboards=keyboards).serve()

            server.bridge = threading.Thread(target=run)
            server.bridge.start()
            server.socket = server.sockets.get(timeout=30)
            running.callback(server.bridge.join)
            running.callback(server.socket.close)
            return server

        yield start


def times_on(scene, pin):
    return len(scene.header.rises(pin))


def wait_for_flashes(scene, count):
    wanted = times_on(scene, LED_PIN) + count
    eventually(lambda: times_on(scene, LED_PIN) >= wanted)


def leave(scene, server):
    scene.led_strength = 0
    eventually(lambda: not server.presence.is_present)


def test_an_idle_station_is_dark_and_a_lost_link_leaves_it_dark_and_locked(scene, connect):
    server = connect(relay=RELAY, relay_seconds=30)
    eventually(lambda: server.reports)
    assert times_on(scene, LED_PIN) == 0
    server.send(protocol.Watch(), protocol.Unlock(uuid.uuid4(), time.monotonic() + 60))
    eventually(lambda: scene.header.is_high(LED_PIN) and scene.header.is_high(RELAY))
    server.socket.close()
    server.bridge.join(30)
    assert (scene.header.is_high(LED_PIN), scene.header.is_high(RELAY)) == (False, False)


def test_the_leds_rest_without_a_wrist_and_wake_for_one(scene, connect, monkeypatch):
    monkeypatch.setattr(Station, "rest_after_seconds", 0.5)
    monkeypatch.setattr(protocol, "WATCH_SECONDS", 600)
    scene.led_strength = 0
    server = connect()
    server.send(protocol.Watch())
    eventually(
        lambda: any(s.is_resting and not s.leds_on for s in server.received(protocol.Status))
    )
    leave(scene, server)
    frames = len(server.received(protocol.Preview))
    wait_for_flashes(scene, 1)
    assert len(server.received(protocol.Preview)) == frames
    scene.led_strength = 1
    eventually(lambda: len(server.received(protocol.Preview)) > frames)


def test_a_wrist_is_presented_once_until_it_leaves_or_the_button_is_pressed(scene, connect):
    server = connect(**DOOR)
    server.send(protocol.Settings(unattended=True, bank=0))
    for presented in (1, 2):
        scene.led_strength = 1
        eventually(lambda: len(server.received(protocol.Presented)) == presented)  # noqa: B023
        server.send(protocol.Signal(is_match=True))
        wait_for_flashes(scene, 5)
        assert server.received(protocol.Presented) == [protocol.Presented()] * presented
        leave(scene, server)
    scene.header.drive(BUTTON, False)
    eventually(lambda: len(server.received(protocol.Presented)) == 3)
    assert not server.received(protocol.Preview)


def test_a_proximity_input_needs_no_flashes(scene, connect):
    server = connect(proximity=PROXIMITY)
    server.send(protocol.Settings(unattended=True, bank=0))
    scene.header.drive(PROXIMITY, True)
    eventually(lambda: server.received(protocol.Presented))
    assert times_on(scene, LED_PIN) == 0


def test_an_unlock_pulses_once_and_a_stale_one_not_at_all(scene, connect):
    server = connect(**DOOR, relay_seconds=0.1)
    stale, fresh = (protocol.Unlock(uuid.uuid4(), time.monotonic() + s) for s in (-0.1, 60))
    server.send(stale, fresh, fresh, protocol.Signal(is_match=False))
    eventually(lambda: times_on(scene, BUZZER) == 3)
    assert server.received(protocol.Unlocked) == [protocol.Unlocked(fresh.id)]
    assert (times_on(scene, RELAY), scene.header.is_high(RELAY)) == (1, False)
    assert (times_on(scene, GREEN), times_on(scene, RED)) == (0, 1)


def test_a_capture_can_name_a_bank_and_then_returns_to_the_chosen_one(scene, connect):
    server = connect(banks={740: 22, 860: LED_PIN, 880: 27})
    server.send(
        protocol.Settings(False, 880), protocol.Capture(uuid.uuid4(), 860), protocol.Watch()
    )
    eventually(lambda: server.received(protocol.Captured) and scene.header.is_high(27))
    assert times_on(scene, LED_PIN) > 1
    assert times_on(scene, 22) == 0


def test_a_wrist_that_stays_is_presented_again_when_the_server_asks(scene, connect):
    server = connect(**DOOR)
    server.send(protocol.Settings(unattended=True, bank=0))
    eventually(lambda: server.received(protocol.Presented))
    server.send(protocol.Signal(is_match=False, again_in=0.1))
    eventually(lambda: protocol.Presented(is_again=True) in server.reports)
    assert times_on(scene, BUZZER) == 0

    scene.led_strength = 0
    server.send(protocol.Signal(is_match=False, again_in=0.1))
    leave(scene, server)
    scene.led_strength = 1
    eventually(lambda: len(server.received(protocol.Presented)) == 3)
    assert [each.is_again for each in server.received(protocol.Presented)] == [False, True, False]


@pytest.mark.parametrize(("source", "flashes"), [("pi", 12), ("usb:0", 2)])
def test_with_nobody_there_the_leds_are_lit_a_tenth_of_the_time_at_most(
    scene, connect, source, flashes
):
    scene.reflectance = np.zeros_like(scene.reflectance)
    server = connect(source)
    server.send(protocol.Settings(unattended=True, bank=0))
    wait_for_flashes(scene, flashes)
    first, *_, last = scene.header.rises(LED_PIN)
    assert scene.header.seconds_high(LED_PIN, last) <= 0.1 * (last - first)
    assert not server.received(protocol.Presented)


def test_daylight_that_keeps_rising_is_no_wrist(scene, connect):
    scene.led_strength = 0
    scene.before_frame = lambda _: setattr(scene, "daylight", min(scene.daylight + 0.03, 1))
    server = connect()
    server.send(protocol.Settings(unattended=True, bank=0))
    wait_for_flashes(scene, 6)
    assert not server.received(protocol.Presented)


@pytest.mark.parametrize("rows", [slice(0, 150), slice(330, 480)])
def test_a_wrist_at_the_edge_of_the_view_is_noticed(scene, connect, rows):
    scene.reflectance = np.zeros_like(scene.reflectance)
    scene.reflectance[rows] = 0.4
    server = connect()
    server.send(protocol.Settings(unattended=True, bank=0))
    assert eventually(lambda: server.received(protocol.Presented)) == [protocol.Presented()]


def test_a_camera_with_its_own_lamp_says_so_and_never_works_unattended(scene, connect):
    scene.daylight = scene.reflectance
    looks = []
    server = connect("usb:0", own_lamp=True)
    server.presence.look = lambda: looks.append(1)
    server.send(protocol.Settings(unattended=True, bank=0), protocol.Capture(uuid.uuid4()))
    eventually(lambda: server.received(protocol.Captured))
    frames = []
    scene.before_frame = frames.append
    eventually(lambda: len(frames) > 1)
    assert server.received(protocol.Status)[0].has_own_lamp
    assert not looks


def test_a_broken_camera_does_not_keep_restarting_a_bridge_that_has_an_exit_button(
    scene, connect, monkeypatch
):
    monkeypatch.setattr(Station, "restart_after_seconds", 0)
    monkeypatch.setattr(SupervisedCamera, "call_seconds", 0)
    scene.loose_cable.touch()
    monkeypatch.setattr(SupervisedCamera, "open_seconds", 0.1)
    server = connect(relay=RELAY, exit_button=21)
    eventually(lambda: any(status.fault for status in server.received(protocol.Status)))
    server.bridge.join(1)
    assert server.bridge.is_alive()
    monkeypatch.setattr(Station, "seconds_between_restarts_at_a_door", 0)
    eventually(lambda: not server.bridge.is_alive())


def test_an_order_of_a_later_release_is_skipped(connect):
    server = connect()
    server.socket.send(msgspec.msgpack.encode({"type": "Dance"}))
    server.socket.send(msgspec.msgpack.encode({"type": "Watch", "colour": True}))
    eventually(lambda: server.received(protocol.Preview))
    assert server.received(protocol.Status)[0].release == __version__
