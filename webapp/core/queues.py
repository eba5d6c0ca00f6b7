"""The two task queues, live and long, so that no decision waits behind long work.

Each is a Celery app of its own: the workers of one app in one process would share their queues.
"""

import logging
from collections.abc import Callable
from typing import Any

from celery import Celery, signals
from django.conf import settings
from django.db import close_old_connections, transaction
from kombu.exceptions import OperationalError

logger = logging.getLogger(__name__)


def _queue(name: str, schedule: dict[str, float]) -> Celery:
    # Celery's Django fix-up would open a new database connection for every task.
    app = Celery(f"carpus-{name}", fixups=[], set_as_current=False)
    app.config_from_object("django.conf:settings", namespace="CELERY")
    app.add_defaults(
        lambda: {
            "task_default_queue": f"carpus-{settings.SITE.id}-{name}",
            "broker_transport": None if settings.REDIS_URL else "webapp.core.broker:Transport",
            "broker_transport_options": (
                {"max_retries": 0, "socket_connect_timeout": 2} if settings.REDIS_URL else {}
            ),
            "beat_schedule": {
                job: {"task": job, "schedule": seconds, "options": {"expires": 10 * seconds}}
                for job, seconds in schedule.items()
            },
        }
    )
    return app


LIVE = _queue("live", {"carpus.sweep": 2, "carpus.send_alerts": 2})
LONG = _queue(
    "long",
    {
        "carpus.tidy": 60,
        "carpus.rebuild": 60,
        "carpus.check_windows": 30,
        "carpus.retry_webhooks": 5,
    },
)
# A worker's threads look each task up in the default app, whichever queue it came from.
LIVE.set_default()


def task(name: str, work: Callable[..., None]) -> None:
    for app in (LIVE, LONG):
        app.task(name=name, shared=False)(work)


def send(queue: Celery, name: str, *ids: object) -> None:
    """Queue a task once the transaction commits.

    The broker gets ids alone, never an image.
    """

    def publish() -> None:
        try:
            queue.send_task(name, [str(each) for each in ids], ignore_result=True)
        except OperationalError as error:
            logger.warning("%s waits in the database until the broker is back: %s", name, error)

    transaction.on_commit(publish)


@signals.task_postrun.connect
def _release_connection(**_: Any) -> None:
    close_old_connections()
