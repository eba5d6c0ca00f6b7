"""Tell whether the site can make decisions."""

from http import HTTPStatus

from django.core.cache import cache

from webapp.core.errors import Refusal
from webapp.core.models import SiteRecord

_WORKER_SILENCE_SECONDS = 15


def record_worker_heartbeat() -> None:
    cache.set("worker", True, _WORKER_SILENCE_SECONDS)


def require_ready() -> None:
    """Refuse unless the database answers and a worker has lately been at work."""
    SiteRecord.current()
    if not cache.get("worker"):
        raise Refusal("no_worker", "No worker is ready.", HTTPStatus.SERVICE_UNAVAILABLE)
