"""Liveness and readiness. Both are public, so they say nothing of the site's people."""

from http import HTTPStatus

from django.contrib.auth.decorators import login_not_required
from django.core.cache import cache
from django.http import HttpRequest, JsonResponse

from webapp.core.errors import Refusal
from webapp.core.models import SiteRecord

_WORKER_SILENCE_SECONDS = 15


def note_worker() -> None:
    cache.set("worker", True, _WORKER_SILENCE_SECONDS)


@login_not_required
def alive(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


@login_not_required
def ready(request: HttpRequest) -> JsonResponse:
    SiteRecord.current()
    if not cache.get("worker"):
        raise Refusal("no_worker", "No worker is ready.", HTTPStatus.SERVICE_UNAVAILABLE)
    return JsonResponse({"status": "ready"})
