"""Call a site whose processes may die at any moment."""

import random
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any

import httpx

from benchmarks.running_site import RunningSite
from benchmarks.services import eventually

# An order that was not confirmed is never given again, and a kill leaves a station taken.
_FINAL, _PASSING = "unconfirmed", "station_taken"


class Caller:
    def __init__(self, site: RunningSite) -> None:
        self._apis = [site.api_at(number) for number in range(len(site.servers))]

    def insist(
        self, method: str, path: str, before: Callable[[], None] = lambda: None, **body: Any
    ) -> httpx.Response:
        """Repeat a request under one Idempotency-Key, at any server, until it is answered."""
        headers = {"Idempotency-Key": uuid.uuid4().hex}

        def answer() -> httpx.Response | None:
            before()
            with suppress(httpx.TransportError):
                response = random.choice(self._apis).request(method, path, headers=headers, **body)
                assert response.status_code != 500, f"{method} {path} crashed."
                code = response.json()["code"] if response.is_error else ""
                if code == _FINAL or (code != _PASSING and response.status_code not in (202, 503)):
                    return response
            time.sleep(0.2)
            return None

        response = eventually(answer, 600)
        assert response
        return response

    def post(self, path: str, **body: Any) -> Any:
        return self.insist("POST", path, **body).raise_for_status().json()

    def all(self, path: str | None) -> list[Any]:
        rows: list[Any] = []
        while path:
            page = self._apis[0].get(path).raise_for_status().json()
            rows, path = [*rows, *page["results"]], page["next"]
        return rows


def created_at(row: dict[str, Any]) -> float:
    return datetime.fromisoformat(row["created_at"]).timestamp()
