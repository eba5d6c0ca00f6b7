"""The site behind a real nginx, configured by deploy/nginx.conf."""

import json
import re
import shutil
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from benchmarks.browser import Browser
from benchmarks.services import Service, free_port, is_listening
from tests.support.frames import ADA, png
from tests.support.processes import Process, eventually, run
from webapp.site import SiteError, public_url
from webapp.tls import _self_signed

# What a browser sends for the public URL below. The test's own port stands in for 443.
ORIGIN = "https://localhost"
PUBLIC_URL = "https://LocalHost:443/"
_NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    {servers}
}}
"""


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    """`address` is a proxy as shipped, and `bare_address` one that names no client."""
    if not (nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
        pytest.skip("nginx is not installed.")
    folder = tmp_path_factory.mktemp("proxy")
    (certificate := folder / "proxy.pem").write_text(_self_signed("Proxy"))
    site_port, port, bare_port = free_port(), free_port(), free_port()
    shipped = (Path(__file__).parents[2] / "deploy/nginx.conf").read_text()
    shipped = re.sub(r"/etc/ssl/\S+;", f"{certificate};", shipped).replace("8000", str(site_port))
    servers = shipped.replace("443", f"127.0.0.1:{port}")
    servers += re.sub(".*X-Forwarded-For.*", "", shipped.replace("443", f"127.0.0.1:{bare_port}"))
    (folder / "nginx.conf").write_text(_NGINX.format(servers=servers))
    with ExitStack() as running:
        enter = running.enter_context
        enter(pytest.MonkeyPatch.context()).setenv("SSL_CERT_FILE", str(certificate))
        enter(Service([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], folder / "log"))
        serve = ("carpus", "serve", "--port", site_port)
        site = enter(Process(*serve, folder=folder, CARPUS_PUBLIC_URL=PUBLIC_URL))
        link = site.wait_for(rf"{ORIGIN}/set-up/\S+")
        eventually(lambda: is_listening(port))
        admin = enter(visitor(f"{ORIGIN}:{port}"))
        admin.set_up(link.removeprefix(ORIGIN))
        yield SimpleNamespace(
            admin=admin, address=admin.address, bare_address=f"{ORIGIN}:{bare_port}"
        )


def visitor(address, source="127.0.0.1"):
    browser = Browser(address, transport=httpx.HTTPTransport(local_address=source))
    browser.headers["Origin"] = ORIGIN
    return browser


def test_a_station_pairs_streams_and_captures_through_the_proxy(proxied, tmp_path):
    (tmp_path / "wrist.png").write_bytes(png(ADA, 0))
    station, config = proxied.admin.add_station("Door")
    config.save(tmp_path / "station.json")
    bridge = ("carpus-bridge", "run", "--config", "station.json", "--camera", "folder:.")
    with Process(*bridge, folder=tmp_path), proxied.admin.watch(station, ORIGIN) as viewer:
        while not isinstance(viewer.recv(60), bytes):
            viewer.send(json.dumps({"type": "watch"}))
        assert "No match" in proxied.admin.submit("/identify/try/", station=station).text


@pytest.mark.parametrize("proxy", ["address", "bare_address"])
def test_one_visitors_wrong_passwords_lock_nobody_else_out(proxied, proxy):
    address = getattr(proxied, proxy)
    with visitor(address, "127.0.0.2") as guesser, visitor(address, "127.0.0.3") as admin:
        for number in range(11):
            if proxy == "address":
                guesser.headers["X-Forwarded-For"] = f"127.0.1.{number}"
            page = guesser.submit("/sign-in/", login=f"{proxy}{number}", password="wrong")
        assert ("Too many" in page.text) == (proxy == "address")
        admin.sign_in()
        assert admin.get("/stations/").url.path == "/stations/"


@pytest.mark.parametrize(
    ("given", "origin"),
    [
        ("", ""),
        (" HTTPS://Door.Example:443/ ", "https://door.example"),
        ("https://door.example:8443", "https://door.example:8443"),
        ("https://[::1]:443", "https://[::1]"),
        ("https://tür.example", "https://xn--tr-xka.example"),
    ],
)
def test_the_public_url_is_spelt_as_a_browser_spells_it(monkeypatch, given, origin):
    monkeypatch.setenv("CARPUS_PUBLIC_URL", given)
    assert public_url() == origin


@pytest.mark.parametrize(
    "given", ["door.example", "http://a", "https://", "https://a:x", "https://u@a"]
)
def test_a_malformed_public_url_is_refused(monkeypatch, given):
    monkeypatch.setenv("CARPUS_PUBLIC_URL", given)
    with pytest.raises(SiteError, match="must look like"):
        public_url()


def test_a_public_url_with_a_path_stops_the_server_with_the_cause(tmp_path):
    url = "https://clinic.example/carpus"
    result = run("carpus", "serve", "--port", 0, folder=tmp_path, CARPUS_PUBLIC_URL=url)
    assert result.returncode
    assert "cannot have a path" in result.stderr
