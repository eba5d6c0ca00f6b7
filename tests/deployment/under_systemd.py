"""The systemd units, installed by the manual's own steps. `make test-systemd` runs this.

The container is Debian, not Raspberry Pi OS, so picamera2 and lgpio are the stand-ins there.
"""

import json
import re

import pytest

from tests.support.container import PROJECT, booted
from tests.support.frames import ADA, png
from tests.support.processes import eventually

_ONLY_ON_A_PI = ("apt install", "/boot/firmware")
_STAND_IN = """
import sys
sys.path.append("/clone")
from tests.support.fake_pi import installed_library
sys.modules[__name__] = installed_library(__name__, "/wrist.png")
"""


def steps(page, heading):
    """The blocks of commands under a heading of the manual."""
    section = (PROJECT / "docs" / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"```sh\n(.*?)```", section, re.DOTALL)


class Site:
    def __init__(self, container):
        self.container = container
        self.install, self.command = steps("deploying.md", "Under systemd")

    def make_key(self):
        self._key = self.container.run(self.command, "pi")

    def call(self, path, *options):
        url = f"https://localhost:8000/{path}"
        command = f"curl -sk -H 'Authorization: Bearer {self._key}' {' '.join(options)} {url}"
        return json.loads(self.container.run(command, check=False) or "{}")

    def await_ready(self):
        command = "curl -skf -o /dev/null https://localhost:8000/healthz/ready && echo ready"
        eventually(lambda: self.container.run(command, check=False), 120)

    def enrol(self):
        person = self.call("api/v1/people/", "-d 'external_id=1&name=Ada&consent=true'")["id"]
        self.call(f"api/v1/people/{person}/enrolments/", "-F side=left -F images=@/wrist.png")

    def identify(self):
        return self.call("api/v1/identify/", "-F image=@/wrist.png").get("decision")

    def show(self, unit, name):
        return self.container.run(f"systemctl show --value -p {name} {unit}")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with booted(tmp_path_factory.mktemp("container")) as container:
        (container.root / "wrist.png").write_bytes(png(ADA, 0))
        # What Raspberry Pi OS has from the start.
        container.run("groupadd gpio; useradd --create-home --shell /bin/bash pi; chown -R pi .")
        container.run("echo 'pi ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/pi")
        container.run("echo 127.0.1.1 $(uname -n) >> /etc/hosts")
        site = Site(container)
        try:
            container.run(site.install, "pi")
            site.await_ready()
            site.make_key()
            site.enrol()
            yield site
            assert "Traceback" not in container.run("journalctl -u 'carpus*'")
        finally:
            print(container.run("journalctl --no-pager -u 'carpus*'", check=False))


def test_the_site_prints_its_link_decides_and_comes_back_after_a_kill(site):
    journal = site.container.run("journalctl -u carpus")
    assert re.search(r"https://\S+:8000/set-up/\S+", journal)
    assert site.identify() == "match"

    site.container.run("systemctl kill --signal KILL carpus")
    eventually(lambda: site.show("carpus", "NRestarts") == "1")
    site.await_ready()
    assert site.identify() == "match"
    site.container.run("systemctl stop carpus")
    assert site.show("carpus", "Result") == "success"
    site.container.run("systemctl start carpus")
    site.await_ready()


def test_the_bridge_pairs_runs_and_has_its_outputs_cleared_after_a_kill(site):
    def is_working():
        found = site.call(f"api/v1/stations/{station}/")
        return found["is_online"] and not found["fault"] and not found["needs_update"]

    for library in ("picamera2", "lgpio"):
        (site.container.root / f"usr/lib/python3/dist-packages/{library}.py").write_text(_STAND_IN)
    station = site.call("api/v1/stations/", "-d name=Door")["id"]
    pair = site.call(f"api/v1/stations/{station}/pair/", "-X POST")["command"]
    lines = steps("station.md", "Install")[0].splitlines()
    script = "\n".join(line for line in lines if not any(part in line for part in _ONLY_ON_A_PI))
    assert "ok      LEDs" in site.container.run(re.sub("carpus-bridge pair.*", pair, script), "pi")
    eventually(is_working)

    unit = "carpus-bridge@pi"
    site.container.run(f"systemctl kill --signal KILL --kill-whom main {unit}")
    eventually(lambda: re.search("code=exited ; status=0", site.show(unit, "ExecStopPost")))
    eventually(lambda: site.show(unit, "NRestarts") == "1")
    eventually(is_working)
    site.container.run(f"systemctl stop {unit}")
    assert site.show(unit, "Result") == "success"


def test_a_worker_unit_decides_for_a_scaled_out_site(site):
    site.container.run(
        """systemctl stop carpus
        runuser -u postgres -- createuser carpus
        runuser -u postgres -- createdb --owner carpus --encoding UTF8 --template template0 carpus
        echo DATABASE_URL=postgresql:///carpus >> /etc/carpus.env
        echo REDIS_URL=redis://localhost >> /etc/carpus.env"""
    )
    site.container.run(re.sub("api-key .*", "move-to-postgres", site.command), "pi")
    site.container.run("systemctl enable --now carpus carpus-worker@1")
    site.await_ready()
    assert site.identify() == "match"
    site.container.run("systemctl stop carpus-worker@1")
    assert site.show("carpus-worker@1", "Result") == "success"
