"""Processes on loopback that can be killed and started again. The tests use them too."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, Self, TypeVar

import psycopg

_Result = TypeVar("_Result")


def eventually(condition: Callable[[], _Result], seconds: float = 60) -> _Result:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.03)
    return result


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return int(free.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Service:
    def __init__(self, command: list[Any], log: Path, **options: Any) -> None:
        self._command, self.log, self._options = list(map(str, command)), log, options

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log, **self._options)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Redis(Service):
    """It keeps nothing on disk, so a kill loses every message."""

    def __init__(self, folder: Path) -> None:
        self._port = free_port()
        self.url = f"redis://127.0.0.1:{self._port}"
        command = ["redis-server", "--bind", "127.0.0.1", "--port", self._port, "--save", ""]
        super().__init__(command, folder / "redis.log", cwd=folder)

    def start(self) -> None:
        super().start()
        eventually(lambda: is_listening(self._port))


def postgres_programs() -> Path | None:
    """Debian keeps them off the path."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
    )
    return Path(found).parent if found else None


class Postgres:
    def __init__(self, folder: Path) -> None:
        self._folder, self._port, self._numbers = folder, free_port(), count()
        self._options: dict[str, Any] = {"cwd": folder, "check": True, "stdout": subprocess.DEVNULL}
        # PostgreSQL refuses to run as root.
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
            self._options["user"] = "nobody"
        self._run("initdb", "--username=carpus", "--auth=trust", "--encoding=UTF8", "--no-sync")

    def start(self) -> None:
        options = f"-p {self._port} -h 127.0.0.1 -k {self._folder}"
        self._run("pg_ctl", "start", "--wait", "--log=server.log", "-o", options)

    def stop(self) -> None:
        self._run("pg_ctl", "stop", "--mode=immediate")

    def new_database(self, copy_of: str = "template1") -> str:
        """Give the address of a new database. `copy_of` is the name or address of another."""
        server, name = f"postgresql://carpus@127.0.0.1:{self._port}", f"site{next(self._numbers)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as database:
            database.execute(f"CREATE DATABASE {name} TEMPLATE {copy_of.split('/')[-1]}".encode())
        return f"{server}/{name}"

    def _run(self, program: str, *arguments: str) -> None:
        command = [f"{postgres_programs()}/{program}", *arguments, "--pgdata", "data"]
        subprocess.run(command, **self._options)


@contextmanager
def running_postgres() -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory() as folder:
        postgres = Postgres(Path(folder))
        postgres.start()
        try:
            yield postgres
        finally:
            postgres.stop()
