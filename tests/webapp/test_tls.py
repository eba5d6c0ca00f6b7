"""A site that serves the network. The test reaches it on loopback."""

import re
import socket
import ssl

import httpx
import pytest

from benchmarks.browser import Browser
from tests.support.frames import ADA, png
from tests.support.processes import Process, run


def test_a_station_pins_the_sites_own_certificate_and_reconnects(tmp_path):
    (tmp_path / "wrist.png").write_bytes(png(ADA, 0))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"https://localhost:{port}"
    serve = ("carpus", "serve", "--host", "0.0.0.0", "--port", port)

    def bridge(*arguments):
        return run("carpus-bridge", *arguments, folder=tmp_path)

    with Process(*serve, folder=tmp_path) as server:
        set_up = server.wait_for(r"/set-up/\S+")
        with pytest.raises(httpx.TransportError):
            httpx.get(f"http://localhost:{port}/healthz")
        [certificate] = tmp_path.rglob("*.tls.pem")
        assert not certificate.is_relative_to(tmp_path / "data")
        with Browser(address, verify=ssl.create_default_context(cafile=certificate)) as browser:
            browser.set_up(set_up)
            assert all(cookie.secure for cookie in browser.cookies.jar)
            page = browser.submit("/stations/", name="Door").text
        host, code, pin = re.search(r"pair https://(\S+):\d+ (\S+) --pin (\w+)", page).groups()
        assert host == socket.gethostname()
        assert "is not trusted" in bridge("pair", address, code).stderr
        assert "another certificate" in bridge("pair", address, code, "--pin", "0" * 64).stderr
        assert bridge("pair", address, code, "--pin", pin).returncode == 0

        with Process("carpus-bridge", "run", "--camera", "folder:.", folder=tmp_path) as station:
            station.wait_for("Connected")
            server.stop()
            with Process(*serve, folder=tmp_path):
                station.wait_for("(?s)Connected.*Connected")

    certificate.unlink()
    with Process(*serve, folder=tmp_path) as impostor:
        impostor.wait_for("Carpus is at")
        assert "is not trusted" in bridge("check", "--camera", "folder:.").stdout
