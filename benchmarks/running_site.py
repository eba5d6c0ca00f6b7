"""A new site in a process of its own, for as long as a benchmark needs it."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from benchmarks.browser import Browser
from benchmarks.measure import stopwatch

CARPUS = Path(sys.executable).with_name("carpus")


@dataclass(frozen=True)
class RunningSite:
    pid: int
    folder: Path
    api: httpx.Client
    admin: Browser
    start_up: list[float]


@contextmanager
def process(command: list[Any], **options: Any) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, text=True, stderr=subprocess.DEVNULL, **options) as child:
        try:
            yield child
        finally:
            child.terminate()


@contextmanager
def running_site() -> Iterator[RunningSite]:
    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
        variables = os.environ | {
            "CARPUS_DATA_DIR": f"{folder}/site",
            "CARPUS_KEY_FILE": f"{folder}/key",
        }
        create = ["api-key", "create", "benchmark", "--role", "admin"]
        key = subprocess.check_output([CARPUS, *create], env=variables, text=True).strip()
        start_up: list[float] = []
        with stopwatch(start_up):
            serve = process([CARPUS, "serve", "--port", "0"], env=variables, stdout=subprocess.PIPE)
            server = running.enter_context(serve)
            link = next(line.strip() for line in server.stdout or () if "/set-up/" in line)
            admin = running.enter_context(Browser(re.sub("/set-up/.*", "", link)))
            admin.get("/healthz")
        admin.set_up(link)
        api = httpx.Client(
            base_url=f"{admin.address}/api/v1/", headers={"Authorization": f"Bearer {key}"}
        )
        yield RunningSite(server.pid, folder, running.enter_context(api), admin, start_up)


def megabytes(pid: int) -> float:
    [kilobytes] = re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kilobytes) / 1024
