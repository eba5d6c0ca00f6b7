"""A real server on a real socket, with the test playing bridge and browser."""

import json
import re
import uuid
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from devicebridge import link, protocol
from devicebridge.errors import RefusedError
from tests.support.frames import ADA, png
from tests.support.processes import LINK, Process, eventually

PASSWORD = "seven green doors"


class Browser(httpx.Client):
    def submit(self, address, **fields):
        self.get("/password/")
        token = next(value for name, value in self.cookies.items() if name.endswith("csrf"))
        return self.post(address, data=fields, headers={"X-CSRFToken": token})

    def watch(self, station, origin=None):
        cookies = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        address = str(self.base_url).rstrip("/")
        return connect(
            link.socket_address(address, f"ws/v1/preview/{station}/"),
            origin=origin or address,
            additional_headers={"Cookie": cookies},
            proxy=None,
        )


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Process("carpus", "serve", "--port", 0, folder=tmp_path_factory.mktemp("site")) as process:
        set_up = process.wait_for(LINK)
        address = set_up.split("/set-up")[0]
        with Browser(base_url=address, follow_redirects=True, timeout=60) as browser:
            browser.submit(set_up, username="root", password1=PASSWORD, password2=PASSWORD)
        yield address


@pytest.fixture
def browser(server):
    with Browser(base_url=server, follow_redirects=True, timeout=60) as browser:
        browser.submit("/sign-in/", login="root", password=PASSWORD)
        yield browser


@pytest.fixture
def station(server, browser):
    """The id of a new station, and its bridge's socket."""
    name = uuid.uuid4().hex
    code = re.search(r"pair_\w+", browser.submit("/stations/", name=name).text)[0]
    config = link.pair(server, code)
    row = browser.get("/stations/").text.split(name)[1]
    with link.dial(server, protocol.STATION_PATH, config.credential) as bridge:
        bridge.send(protocol.encode(protocol.Status(leds_on=False)))
        eventually(
            lambda: "Online" in browser.get("/stations/").text.split(name)[1].split("</tr>")[0]
        )
        yield re.search(r"/stations/([\w-]+)/pair", row)[1], bridge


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
    for viewer, origin in ((Browser(base_url=server), None), (browser, "http://localhost:1")):
        with pytest.raises(InvalidStatus, match="403"), viewer.watch(station[0], origin):
            pass


def test_signing_out_ends_the_preview(browser, station):
    with browser.watch(station[0]) as viewer:
        assert json.loads(viewer.recv(30))["online"]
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
        _await(viewer, lambda message: json.loads(message)["leds_on"])
        viewer.send('{"type": "next"}')
        assert viewer.recv(30) == bytes([19])


def test_a_frame_counts_only_as_the_first_answer_to_a_capture(browser, station):
    station_id, bridge = station
    with ThreadPoolExecutor() as pool:
        page = pool.submit(browser.submit, f"/identify/at/{station_id}/")
        asked = protocol.decode_command(bridge.recv(30))
        for answer in (
            protocol.Captured(uuid.uuid4(), png(ADA, 0)),
            protocol.CaptureFailed(asked.id, "The <cable> is loose."),
            protocol.Captured(asked.id, png(ADA, 0)),
        ):
            bridge.send(protocol.encode(answer))
        assert "The &lt;cable&gt; is loose." in page.result().text
    assert "No attempts" in browser.get("/log/", params={"station": station_id}).text


def test_a_bridge_that_talks_nonsense_is_dropped_and_shown_offline(browser, station):
    station_id, bridge = station
    with browser.watch(station_id) as viewer:
        bridge.send(b"nonsense")
        _await(viewer, lambda message: not json.loads(message)["online"])
    with pytest.raises(ConnectionClosed):
        _drain(bridge)


def test_an_oversized_request_is_refused_before_it_is_read(browser):
    response = browser.post("/api/v1/identify/", files={"image": bytes(101 * 2**20)})
    assert response.status_code == 413
    assert "25 MB" in response.json()["detail"]
