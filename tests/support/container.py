"""Debian under its own systemd, in a container that has no network but its loopback."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from benchmarks.services import eventually

PROJECT = Path(__file__).parents[2]
_PACKAGES = "systemd-sysv,dbus,sudo,curl,python3-venv,postgresql,redis-server"
# Kept between runs. Delete it to start afresh.
_CACHE = PROJECT / "build/container"


class Container:
    def __init__(self, root, leader):
        self.root, self._leader = root, leader

    def run(self, script, user="root", check=True):
        """Run a shell script in the user's clone, and return what it prints."""
        enter = ["nsenter", "--all", "--target", self._leader, "env", "-i"]
        shell = ["/usr/sbin/runuser", "--login", user, "--command", f"set -e; cd /clone\n{script}"]
        result = subprocess.run(
            [*enter, *shell], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=900
        )
        assert not (check and result.returncode), (result.stdout + result.stderr)[-4000:]
        return result.stdout.strip()


@contextmanager
def booted(folder):
    """It has this checkout's files in /clone, and pip there finds every wheel that they need."""
    root = folder / "root"
    subprocess.run(["cp", "--archive", _debian(), root], check=True)
    _clone(root / "clone")
    (root / "etc/pip.conf").write_text("[global]\nno-index = yes\nfind-links = /wheels\n")
    command = ["systemd-nspawn", "--boot", "--quiet", "--private-network", "--register=no"]
    command += ["--directory", root, "--machine", "door", f"--bind-ro={_wheels()}:/wheels"]
    if not Path("/run/systemd/system").exists():
        # Without a systemd outside, there is nobody to ask for a unit.
        command.append("--keep-unit")
    with (folder / "console.log").open("w") as log:
        nspawn = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    try:
        eventually(lambda: _leader_of(nspawn) or nspawn.poll() is not None)
        assert nspawn.poll() is None, (folder / "console.log").read_text()
        container = Container(root, _leader_of(nspawn))
        state = "systemctl is-system-running"
        eventually(lambda: container.run(state, check=False) in ("running", "degraded"), 120)
        yield container
    finally:
        nspawn.terminate()
        nspawn.wait(120)
        shutil.rmtree(root)


def _leader_of(nspawn):
    found = subprocess.run(["pgrep", "-x", "systemd", "-P", str(nspawn.pid)], capture_output=True)
    return found.stdout.decode().strip()


def _debian():
    if not (_CACHE / "debian").exists():
        draft = _CACHE / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        command = ["debootstrap", "--variant=minbase", f"--include={_PACKAGES}", "bookworm", draft]
        # debootstrap mounts /proc in there, and must not leave it mounted if it is interrupted.
        environment = os.environ | {"LC_ALL": "C.UTF-8"}
        subprocess.run(["unshare", "--mount", *command], check=True, env=environment)
        draft.rename(_CACHE / "debian")
    return _CACHE / "debian"


def _wheels():
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", _CACHE / "wheels"]
    download += ["--python-version", "3.11", "--only-binary", ":all:"]
    pins = ["--constraint", PROJECT / "requirements.txt"]
    # pip reads markers by this Python. Debian's is 3.11.2, on which redis also needs async-timeout.
    wanted = ["hatchling", "async-timeout", PROJECT]
    subprocess.run([*download, *pins, *wanted], check=True)
    return _CACHE / "wheels"


def _clone(target):
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=PROJECT, text=True).splitlines():
        if (PROJECT / name).exists():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, target / name)
