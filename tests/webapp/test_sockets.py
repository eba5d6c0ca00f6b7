"""A real server on a real socket, with the test playing bridge and browser."""

import json
import re
import socket
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import httpx
import numpy as np
import pytest
from msgspec.structs import replace
from websockets.exceptions import ConnectionClosed, InvalidStatus

from benchmarks.browser import Browser
from benchmarks.running_site import Api
from devicebridge import link, protocol
from devicebridge.errors import RefusedError
from tests.support import fake_pi
from tests.support.frames import ADA, png, saved
from tests.support.processes import LINK, Process, eventually


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Process("carpus", "serve", "--port", 0, folder=tmp_path_factory.mktemp("site")) as process:
        set_up = process.wait_for(LINK)
        address = set_up.split("/set-up")[0]
        with Browser(address) as browser:
            browser.set_up(set_up)
        yield address


@pytest.fixture
def browser(server):
    with Browser(server) as browser:
        browser.sign_in()
        yield browser


@pytest.fixture
def station(server, browser):
    """The id of a new station, and its bridge's socket."""
    station_id, config = browser.add_station(uuid.uuid4().hex)
    with link.dial(server, protocol.STATION_PATH, config.credential) as bridge:
        bridge.send(protocol.encode(protocol.Status(leds_on=False, has_relay=True, clock=1000)))
        assert protocol.decode_command(bridge.recv(30)) == protocol.Settings(False, 0)
        yield station_id, bridge


def _command(bridge, kind):
    message = _await(bridge, lambda data: isinstance(protocol.decode_command(data), kind))
    return protocol.decode_command(message)


def _status(message):
    return json.loads(message).get("status", {}) if isinstance(message, str) else {}


def _await(socket, wanted):
    while not wanted(message := socket.recv(30)):
        pass
    return message


def _drain(socket):
    _await(socket, lambda _: False)


@pytest.mark.parametrize("path", [protocol.STATION_PATH, protocol.PAIRING_PATH, "ws/other/"])
@pytest.mark.parametrize("secret", ["", "guess"])
def test_a_bridge_needs_its_credential(server, station, path, secret):
    with pytest.raises(RefusedError), link.dial(server, path, secret):
        pass


def test_a_viewer_needs_a_session_and_the_sites_own_page(server, browser, station):
    for viewer, origin in ((Browser(server), None), (browser, "http://localhost:1")):
        with pytest.raises(InvalidStatus, match="403"), viewer.watch(station[0], origin):
            pass


def test_signing_out_ends_the_preview(browser, station):
    with browser.watch(station[0]) as viewer:
        assert _status(viewer.recv(30))["online"]
        browser.submit("/sign-out/")
        viewer.send('{"type": "watch"}')
        with pytest.raises(ConnectionClosed):
            _drain(viewer)


def test_a_slow_viewer_gets_only_the_newest_frame(browser, station):
    station_id, bridge = station
    with browser.watch(station_id) as viewer:
        assert protocol.decode_command(bridge.recv(30)) == protocol.Watch()
        for number in range(20):
            bridge.send(protocol.encode(protocol.Preview(bytes([number]))))
        bridge.send(protocol.encode(protocol.Status(leds_on=True)))
        assert _await(viewer, lambda message: isinstance(message, bytes)) == bytes([0])
        _await(viewer, lambda message: _status(message).get("leds_on"))
        viewer.send('{"type": "next"}')
        assert _await(viewer, lambda message: isinstance(message, bytes)) == bytes([19])


def test_a_frame_counts_only_as_the_first_answer_to_a_capture(browser, station):
    station_id, bridge = station
    with ThreadPoolExecutor() as pool:
        page = pool.submit(browser.submit, "/identify/try/", station=station_id)
        asked = _command(bridge, protocol.Capture)
        for answer in (
            protocol.Captured(uuid.uuid4(), png(ADA, 0)),
            protocol.CaptureFailed(asked.id, "The <cable> is loose."),
            protocol.Captured(asked.id, png(ADA, 0)),
        ):
            bridge.send(protocol.encode(answer))
        assert "The &lt;cable&gt; is loose." in page.result().text
    assert "No attempts" in browser.get("/logs/attempts/", params={"station": station_id}).text


def test_a_bridge_that_talks_nonsense_is_dropped_and_shown_offline(browser, station):
    station_id, bridge = station
    with browser.watch(station_id) as viewer:
        bridge.send(b"nonsense")
        _await(viewer, lambda message: _status(message) == {"online": False})
    with pytest.raises(ConnectionClosed):
        _drain(bridge)


def test_an_oversized_request_is_refused_before_it_is_read(browser):
    large = {"image": bytes(101 * 2**20)}
    page = browser.post("/lab/evaluations/", files=large, headers={"Accept": "text/html"})
    assert re.search("<h1>That did not work.*100 MB in all", page.text, re.S)
    response = browser.post("/api/v1/identify/", files=large)
    assert response.status_code == 413
    assert "25 MB" in response.json()["detail"]


def test_two_operators_cannot_take_one_station(server, browser, station):
    station_id, bridge = station
    with Browser(server) as colleague:
        colleague.sign_in()
        with browser.watch(station_id) as first, colleague.watch(station_id) as second:
            assert "root is using" in _status(second.recv(30))["taken"]
            assert "root is using" in colleague.submit("/identify/try/", station=station_id).text
            bridge.send(protocol.encode(protocol.Preview(b"frame")))
            _await(first, lambda message: message == b"frame")
            first.close()
            eventually(
                lambda: (
                    second.send('{"type": "watch"}')
                    or "online" in json.loads(second.recv(30))["status"]
                )
            )


def test_a_door_is_taken_only_on_purpose_and_is_handed_back(browser, station):
    station_id, bridge = station
    page = f"/stations/{station_id}/"
    browser.submit(page, name=station_id, is_unattended="on")
    assert _command(bridge, protocol.Settings).unattended
    with browser.watch(station_id) as viewer:
        for request in ("watch", "wake"):
            viewer.send(json.dumps({"type": request}))
        assert [_status(viewer.recv(30))["is_unattended"] for _ in "12"] == [True, True]
        assert "Take it over" in browser.submit("/identify/try/", station=station_id).text
        with pytest.raises(TimeoutError):
            bridge.recv(0.1)
        viewer.send('{"type": "take"}')
        assert 200 < _status(viewer.recv(30))["seconds_left"] <= 300
        assert protocol.decode_command(bridge.recv(30)) == protocol.Watch()
        assert "root has taken over this door" in browser.get(page).text
        viewer.send('{"type": "hand_back"}')
        _command(bridge, protocol.Unwatch)
        assert "has taken over" not in browser.get(page).text


def test_a_door_reports_what_happened_without_the_server_once_and_with_its_time(browser, tmp_path):
    station_id, config = browser.add_station(uuid.uuid4().hex)
    (tmp_path / "wrist.png").write_bytes(png(ADA, 0))
    # Nothing pulls the stand-in's pin down, which is an alarm.
    (tmp_path / "wiring.toml").write_text("relay = 26\nfire_input = 12")
    command = ("python", fake_pi.__file__, "run", "--config", "station.json")
    journal = tmp_path / "station.events.json"

    def noted():
        entries = json.loads(journal.read_text())["entries"] if journal.exists() else {}
        return sorted(entry["kind"] for entry in entries.values())

    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        away = replace(config, server=f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        away.save(tmp_path / "station.json")
        with Process(*command, folder=tmp_path) as bridge:
            eventually(lambda: noted() == ["fire", "outage"])
            bridge.popen.kill()
    unanswered, restarted_at = journal.read_bytes(), datetime.now(UTC)
    config.save(tmp_path / "station.json")
    # The second time, the bridge has lost the server's answers.
    for _ in "12":
        journal.write_bytes(unanswered)
        with Process(*command, folder=tmp_path):
            eventually(lambda: noted() == [])
    page = browser.submit("/settings/api-keys/", name=station_id, role="auditor").text
    with Api(browser.address, re.search(r"key_\w{40}", page)[0]) as api:
        events = api.get("door-events/").json()["results"]
    events = [event for event in events if event["station"] == station_id]
    assert sorted(event["kind"] for event in events) == ["fire", "outage"]
    assert all(datetime.fromisoformat(event["created_at"]) < restarted_at for event in events)


def test_an_unpaired_bridge_still_unlocks_for_a_fire(tmp_path):
    (tmp_path / "wrist.png").write_bytes(png(ADA, 0))
    (tmp_path / "wiring.toml").write_text("relay = 26\nfire_input = 12")
    command = ("python", fake_pi.__file__, "run", "--config", "station.json")
    with Process(*command, folder=tmp_path) as bridge:
        bridge.wait_for("not paired.*inputs go on working")
        bridge.wait_for("Door event: fire")
        assert bridge.stop() == 0


def test_preview_frames_bring_guidance_that_keeps_the_leds_lit(browser, station):
    station_id, bridge = station
    with browser.watch(station_id) as viewer:
        _command(bridge, protocol.KeepLit)
        bridge.send(protocol.encode(protocol.Preview(png(ADA, 0))))
        message = _await(viewer, lambda data: isinstance(data, str) and "guidance" in data)
        assert json.loads(message)["guidance"]["advice"] == "Hold still."
        _command(bridge, protocol.KeepLit)


def test_an_unlock_by_hand_needs_a_reason_expires_and_is_logged(browser, station):
    station_id, bridge = station
    assert "required" in browser.submit("/unlock/", station=station_id, reason=" ").text
    with ThreadPoolExecutor() as pool:
        page = pool.submit(browser.submit, "/unlock/", station=station_id, reason="A <courier>")
        order = _command(bridge, protocol.Unlock)
        assert 1000 < order.expires < 1000 + 120
        assert "Not confirmed" in browser.get("/logs/doors/").text
        bridge.send(protocol.encode(protocol.Unlocked(order.id)))
        assert "was unlocked at" in page.result().text
    log = browser.get("/logs/doors/").text
    assert "A &lt;courier&gt;" in log
    assert "Not confirmed" not in log


def test_a_kiosk_needs_its_latest_link(server, browser, station):
    old, new = (
        re.search(r"kiosk_\w+", browser.submit(f"/stations/{station[0]}/kiosk/").text)[0]
        for _ in "12"
    )
    assert [httpx.get(f"{server}/kiosk/{token}/").status_code for token in (old, new)] == [404, 200]
    with pytest.raises(InvalidStatus), Browser(server).open_socket(f"ws/v1/kiosk/{old}/"):
        pass
    with Browser(server).open_socket(f"ws/v1/kiosk/{new}/") as kiosk:
        assert json.loads(kiosk.recv(30)) == {"state": "desk"}


def test_a_flood_of_preview_crowds_out_no_command_and_no_result(browser, station):
    station_id, bridge = station
    with browser.watch(station_id), ThreadPoolExecutor() as pool:
        page = pool.submit(browser.submit, "/identify/try/", station=station_id)
        for _ in range(500):
            bridge.send(protocol.encode(protocol.Preview(bytes(20_000))))
        bridge.send(
            protocol.encode(protocol.Captured(_command(bridge, protocol.Capture).id, png(ADA, 0)))
        )
        assert "No match" in page.result().text
    attempt = re.search(r"/logs/attempts/[\w-]+/", page.result().text)[0]
    assert "No match" in browser.get(f"{attempt}outcome/").text


def test_an_interrupted_led_calibration_stores_nothing(browser, station):
    station_id, bridge = station
    bridge.send(protocol.encode(protocol.Status(leds_on=False, banks=(860, 740))))
    eventually(lambda: "860, 740" in browser.get(f"/stations/{station_id}/").text)
    with ThreadPoolExecutor() as pool:
        page = pool.submit(browser.submit, f"/stations/{station_id}/banks/")
        for file in (png(ADA, 0), saved(np.zeros((480, 640), np.uint8), "PNG")):
            asked = _command(bridge, protocol.Capture)
            bridge.send(protocol.encode(protocol.Captured(asked.id, file)))
        assert "Nothing was changed" in page.result().text
    assert "860 nm, the first in the wiring file" in browser.get(f"/stations/{station_id}/").text


def test_two_bridges_with_one_credential_say_so(server, browser, tmp_path):
    station_id, config = browser.add_station(uuid.uuid4().hex)
    config.save(tmp_path / "station.json")
    (tmp_path / "wrist.png").write_bytes(png(ADA, 0))
    impatient = (
        "from devicebridge import cli, link; link.Link.seconds_after_displacement = 3; cli.main()"
    )
    command = ("python", "-c", impatient, "run", "--config", "station.json", "--camera", "folder:.")
    with Process(*command, folder=tmp_path) as first, Process(*command, folder=tmp_path) as second:
        for bridge in (first, second):
            bridge.wait_for("Another bridge has connected with this station's credential")
        eventually(lambda: "Two bridges are using" in browser.get(f"/stations/{station_id}/").text)
