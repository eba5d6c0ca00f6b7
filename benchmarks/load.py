"""Verifies and identifies a second over HTTP, with the sender on the same machine."""

import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import count

import numpy as np

from benchmarks.measure import table
from benchmarks.running_site import RunningSite, megabytes, running_site
from benchmarks.services import running_postgres
from ml.images import encode_png
from ml.synthetic import synthetic_frame

_RATE, _PEOPLE = 40, 20
_CAPACITY_SECONDS, _CAPACITY_SENDERS = 15, 8


def run_embedded(seconds: int) -> None:
    with running_site() as site:
        sender = _Sender(site)
        print(f"At most {sender.capacities()}.\n")
        sender.steady(seconds)


def run_scaled_out(seconds: int) -> None:
    with running_postgres() as postgres, running_site(postgres.new_database(), workers=1) as site:
        sender = _Sender(site)
        print(f"At most {sender.capacities()} with one worker.")
        site.add_worker()
        print(f"At most {sender.capacities()} with two.\n")
        sender.steady(seconds)


class _Sender:
    def __init__(self, site: RunningSite) -> None:
        self._site, self._own = site, threading.local()
        self._requests: dict[str, list[tuple[bytes, dict[str, str]]]] = defaultdict(list)
        for wrist in range(200, 200 + _PEOPLE):
            probe, *samples = (encode_png(synthetic_frame(wrist, capture)) for capture in range(4))
            claim = {"person": site.api.enrolled(str(wrist), *samples)}
            for call, form in (("verify", claim), ("identify", {})):
                request = site.api.build_request("POST", call, data=form, files={"image": probe})
                self._requests[call].append((request.read(), dict(request.headers)))

    def capacities(self) -> str:
        verifies, identifies = self._capacity("verify"), self._capacity("identify")
        return f"{verifies:.0f} verifies or {identifies:.0f} identifies among {_PEOPLE} a second"

    def _capacity(self, call: str) -> float:
        numbers, end = count(), time.monotonic() + _CAPACITY_SECONDS

        def send_until_the_end(_: int) -> int:
            return sum(
                self._send(call, next(numbers)) for _ in iter(lambda: time.monotonic() < end, False)
            )

        with ThreadPoolExecutor(_CAPACITY_SENDERS) as pool:
            return sum(pool.map(send_until_the_end, range(_CAPACITY_SENDERS))) / _CAPACITY_SECONDS

    def steady(self, seconds: int) -> None:
        """A request's time counts from when it was due, however late it could be sent."""
        start, answers, memory = time.monotonic(), [], []
        services = self._site.servers + self._site.workers

        def timed(number: int) -> tuple[bool, float]:
            return self._send("verify", number), 1000 * (time.monotonic() - start - number / _RATE)

        with ThreadPoolExecutor(32) as pool:
            for number in range(seconds * _RATE):
                time.sleep(max(0, start + number / _RATE - time.monotonic()))
                answers.append(pool.submit(timed, number))
                if (number + 1) % (seconds * _RATE // 5) == 0:
                    memory.append(f"{sum(map(megabytes, services)):.0f}")
        matched, times = zip(*(answer.result() for answer in answers), strict=True)
        row = table("Verifies", "Errors", "Median", "95th percentile", "MB, after each fifth")
        percentiles = (f"{time:.0f} ms" for time in np.percentile(times, [50, 95]))
        row(f"{len(times):,} in {seconds} s", matched.count(False), *percentiles, ", ".join(memory))

    def _send(self, call: str, number: int) -> bool:
        """With the standard library, since httpx would take a tenth of a core."""
        # The server closes a connection that has been idle for five seconds.
        if time.monotonic() - getattr(self._own, "used_at", -10) > 3:
            self._own.connection = HTTPConnection(self._site.addresses[0].removeprefix("http://"))
        request = self._requests[call][number % _PEOPLE]
        self._own.connection.request("POST", f"/api/v1/{call}/", *request)
        answer = self._own.connection.getresponse().read()
        self._own.used_at = time.monotonic()
        return b'"decision":"match"' in answer
