"""Celery workers and their clocks, on threads of this process."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from celery.beat import Scheduler, Service
from celery.worker import state
from django.conf import settings

from webapp.core.queues import LIVE, LONG

# The engine keeps a core busy. Long jobs mostly wait, for a child process or for the network.
QUEUES = {"live": (LIVE, 2), "long": (LONG, 8)}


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
        clock = Service(app, scheduler_cls=Scheduler)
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
