"""Celery workers and their clocks, on threads of this process."""

import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from celery.beat import Scheduler, Service
from celery.worker import state
from django.conf import settings

from webapp.core.queues import LIVE, LONG

# The engine keeps a core busy. Long jobs mostly wait, for a child process or for the network.
QUEUES = {"live": (LIVE, 2), "long": (LONG, 8)}
_TICK_SECONDS = 1


class MonotonicScheduler(Scheduler):
    """Sends the regular tasks by the monotonic clock.

    Celery's own scheduler would stand still for as long as the time of day had been set back.
    """

    @cached_property
    def _sent_at(self) -> dict[str, float]:
        return dict.fromkeys(self.schedule, time.monotonic())

    def tick(self, *_: Any, **__: Any) -> float:
        for name, entry in self.schedule.items():
            if (
                time.monotonic() - self._sent_at[name]
                >= self.app.conf.beat_schedule[name]["schedule"]
            ):
                self._sent_at[name] = time.monotonic()
                self.apply_entry(entry, producer=self.producer)
        return _TICK_SECONDS

    def install_default_entries(self, data: Any) -> None:
        """Add none: no task keeps a result that would need cleaning up."""


@contextmanager
def running_workers(queues: Collection[str] = tuple(QUEUES)) -> Iterator[None]:
    from webapp.core import jobs
    from webapp.core.engine import engine
    from webapp.tasks import start_work

    # A model that cannot be loaded should stop the start, and not fail each decision.
    engine()
    threads = []
    for name in queues:
        app, concurrency = QUEUES[name]
        worker = app.WorkController(
            pool_cls="threads",
            concurrency=concurrency,
            use_eventloop=False,
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
        )
        threads.append(threading.Thread(target=worker.start, name=name, daemon=True))
        threads[-1].start()
        clock = Service(app, scheduler_cls=MonotonicScheduler)
        threading.Thread(target=clock.start, name=f"{name}-beat", daemon=True).start()
    try:
        start_work(is_only_worker=not settings.REDIS_URL)
        yield
    finally:
        # As Celery's own signal handler does. Each worker finishes the tasks that it has begun.
        state.should_stop = 0  # type: ignore[assignment]
        jobs.stopping.set()
        for thread in threads:
            thread.join(5)
