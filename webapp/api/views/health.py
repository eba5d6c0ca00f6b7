"""Liveness and readiness. Both are public, so they say nothing of the site's people."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse

from webapp.core.health import require_ready


@login_not_required
def alive(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


@login_not_required
def ready(request: HttpRequest) -> JsonResponse:
    require_ready()
    return JsonResponse({"status": "ready"})
