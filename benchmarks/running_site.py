"""A new site, embedded or scaled out, for as long as a benchmark or a test needs it."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx

from benchmarks.browser import Browser
from benchmarks.services import Redis, Service, eventually, free_port

CARPUS = Path(sys.executable).with_name("carpus")
_OWN_VARIABLES = ("CARPUS_", "DJANGO_", "XDG_", "DATABASE_", "REDIS_")
_CHECKOUT = Path(__file__).resolve().parents[1]


def clean_environment() -> dict[str, str]:
    """An environment in which commands run this checkout's code, whichever one is installed."""
    kept = {n: value for n, value in os.environ.items() if not n.startswith(_OWN_VARIABLES)}
    return kept | {"PYTHONPATH": str(_CHECKOUT)}


class Api(httpx.Client):
    def __init__(self, address: str, key: str) -> None:
        headers = {"Authorization": f"Bearer {key}"}
        super().__init__(base_url=f"{address}/api/v1/", headers=headers, timeout=120)

    def add(self, name: str) -> str:
        details = {"external_id": name, "name": name, "consent": True}
        return str(self.post("people/", json=details).raise_for_status().json()["id"])

    def enrol(self, person: str, *files: bytes) -> httpx.Response:
        images = [("images", file) for file in files]
        return self.post(f"people/{person}/enrolments/", data={"side": "left"}, files=images)

    def enrolled(self, name: str, *files: bytes) -> str:
        self.enrol(person := self.add(name), *files).raise_for_status()
        return person

    def verify(self, person: str, file: bytes) -> httpx.Response:
        return self.post("verify/", data={"person": person}, files={"image": file})

    def identify(self, file: bytes) -> httpx.Response:
        return self.post("identify/", files={"image": file})


class RunningSite:
    """Scaled out, each process has a folder and a copy of the key of its own."""

    def __init__(self, folder: Path, running: ExitStack, database_url: str) -> None:
        self.folder, self._running = folder, running
        self.redis = running.enter_context(Redis(folder)) if database_url else None
        self._shared = (
            {"DATABASE_URL": database_url, "REDIS_URL": self.redis.url} if self.redis else {}
        )
        self.addresses: list[str] = []
        self.servers: list[Service] = []
        self.workers: list[Service] = []
        self.key = self.carpus("api-key", "create", "benchmark", "--role", "admin").strip()

    def variables(self, machine: str = "first") -> dict[str, str]:
        home = self.folder / (machine if self._shared else "first")
        if machine != "first" and not home.exists():
            home.mkdir()
            shutil.copy(self.folder / "first/key", home)
        own = {"CARPUS_DATA_DIR": f"{home}/site", "CARPUS_KEY_FILE": f"{home}/key"}
        return clean_environment() | self._shared | own

    def carpus(self, *arguments: Any, **variables: str) -> str:
        command = [str(part) for part in (CARPUS, *arguments)]
        return subprocess.check_output(command, env=self.variables() | variables, text=True)

    def start(self, name: str, command: list[Any]) -> Service:
        service = Service(command, self.folder / f"{name}.log", env=self.variables(name))
        return self._running.enter_context(service)

    def add_server(self) -> None:
        port = free_port()
        self.addresses.append(f"http://127.0.0.1:{port}")
        self.servers.append(self.start(f"server{port}", [CARPUS, "serve", "--port", port]))

    def add_worker(self) -> None:
        self.workers.append(worker := self.start(f"worker{len(self.workers)}", [CARPUS, "worker"]))
        eventually(lambda: "The worker is taking" in worker.log.read_text())

    def await_ready(self) -> None:
        def is_ready() -> bool:
            with suppress(httpx.TransportError):
                return all(client.get(f"{a}/healthz/ready").is_success for a in self.addresses)
            return False

        with httpx.Client() as client:
            eventually(is_ready, 120)

    def api_at(self, server: int) -> Api:
        return self._running.enter_context(Api(self.addresses[server], self.key))

    @cached_property
    def api(self) -> Api:
        return self.api_at(0)

    @cached_property
    def admin(self) -> Browser:
        browser = self._running.enter_context(Browser(self.addresses[0]))
        browser.set_up(re.findall(r"http\S+/set-up/\S+", self.servers[0].log.read_text())[0])
        return browser


@contextmanager
def new_site(database_url: str = "") -> Iterator[RunningSite]:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        yield RunningSite(Path(folder), running, database_url)


@contextmanager
def running_site(
    database_url: str = "", servers: int = 1, workers: int = 0
) -> Iterator[RunningSite]:
    with new_site(database_url) as site:
        for _ in range(servers):
            site.add_server()
        for _ in range(workers):
            site.add_worker()
        site.await_ready()
        yield site


def megabytes(service: Service) -> float:
    status = Path(f"/proc/{service.process.pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) / 1024
