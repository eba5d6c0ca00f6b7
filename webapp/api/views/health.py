"""Liveness and readiness. Both are public, so they say nothing of the site's people."""

import logging
from http import HTTPStatus

from django.contrib.auth.decorators import login_not_required
from django.db import OperationalError
from django.http import HttpRequest, JsonResponse

from webapp.core.errors import Refusal
from webapp.core.health import require_ready
from webapp.core.outages import as_refusal
from webapp.enrolments.damage import damaged_enrolments
from webapp.enrolments.models import Enrolment

logger = logging.getLogger(__name__)


@login_not_required
def alive(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


@login_not_required
def ready(request: HttpRequest) -> JsonResponse:
    try:
        require_ready()
    except OperationalError as error:
        # One line, since a monitor asks again and again.
        logger.error("The site is not ready: %s", error)
        raise as_refusal(error) or error from None
    if not (damaged := damaged_enrolments().count()):
        return JsonResponse({"status": "ready"})
    # For a few, a load balancer must not shut the door on everybody else.
    if 2 * damaged >= Enrolment.objects.active().count():
        message = "The templates of half or more of the enrolments do not open."
        raise Refusal("damaged", message, HTTPStatus.SERVICE_UNAVAILABLE)
    return JsonResponse({"status": "ready", "damaged_enrolments": damaged})
