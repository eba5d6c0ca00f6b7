"""`carpus-bridge` as a process, with the test playing the server."""

import threading
from pathlib import Path

import pytest
from websockets.sync.server import serve

from devicebridge import protocol
from devicebridge.config import Config
from tests.support import fake_pi
from tests.support.frames import ADA, png
from tests.support.processes import Process, eventually, run


class Server:
    def __init__(self):
        self.codes, self.reports = [], []

    def answer(self, socket):
        if socket.request.path == f"/{protocol.PAIRING_PATH}":
            self.codes.append(socket.request.headers["Authorization"])
            socket.send(protocol.encode(protocol.Paired("Door", "secret")))
        else:
            socket.send(protocol.encode(protocol.Watch()))
            self.reports.extend(map(protocol.decode_report, socket))


@pytest.fixture
def server():
    server = Server()
    with serve(server.answer, "127.0.0.1", 0) as listener:
        threading.Thread(target=listener.serve_forever).start()
        server.address = f"http://127.0.0.1:{listener.socket.getsockname()[1]}"
        yield server


def pair(address, config, folder):
    return run("carpus-bridge", "pair", address, "code", "--config", config, folder=folder)


@pytest.mark.parametrize("config", ["a-file/station.json", "a-folder"])
def test_a_code_is_not_spent_if_the_file_cannot_be_written(server, tmp_path, config):
    (tmp_path / "a-file").touch()
    (tmp_path / "a-folder").mkdir()
    result = pair(server.address, config, tmp_path)
    assert (result.returncode, server.codes) == (2, [])
    assert "The pairing code has not been used" in result.stderr


def test_pairing_writes_a_private_file_and_a_failed_one_keeps_it(server, tmp_path):
    file = tmp_path / "config/station.json"
    assert pair(server.address, file, tmp_path).returncode == 0
    assert pair("no address", file, tmp_path).returncode == 2
    assert Config.load(file) == Config(server.address, "Door", "secret")
    assert [(each, each.stat().st_mode & 0o777) for each in file.parent.iterdir()] == [
        (file, 0o600)
    ]


@pytest.mark.parametrize("source", ["pi", "usb:0"])
def test_a_camera_opens_again_after_a_fault(server, tmp_path, source):
    def has_sent(wanted):
        return any(map(wanted, server.reports))

    def is_preview(report):
        return isinstance(report, protocol.Preview)

    (tmp_path / "wrist.png").write_bytes(png(ADA, 0))
    Config(server.address, "Door", "secret").save(tmp_path / "station.json")
    command = ("python", Path(fake_pi.__file__), "run", "--config", "station.json")
    with Process(*command, "--camera", source, folder=tmp_path) as bridge:
        eventually(lambda: has_sent(is_preview))
        (tmp_path / "loose-cable").touch()
        eventually(lambda: has_sent(lambda report: getattr(report, "fault", "")))
        (tmp_path / "loose-cable").unlink()
        server.reports.clear()
        bridge.wait_for("(?s)Restarting.*Connected")
        eventually(lambda: has_sent(is_preview), 20)
