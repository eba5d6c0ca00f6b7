"""The API's one error shape."""

import logging
from typing import Any

from django.core.exceptions import SuspiciousOperation
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.views import exception_handler

from webapp.core.errors import Refusal
from webapp.core.outages import as_refusal

logger = logging.getLogger(__name__)


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if refusal := as_refusal(error):
        if refusal is not error:
            logger.error("%s %s", refusal.message, error)
        return Response(refusal.as_json(), refusal.status, headers=refusal.headers)
    if isinstance(error, SuspiciousOperation | RecursionError):
        error = exceptions.ParseError("The request has too many parts, or is too large or deep.")
    response = exception_handler(error, context)
    if response is None:
        return None
    if isinstance(error, exceptions.ValidationError):
        response.data = Refusal("invalid", errors_as_text(response.data)).as_json()
    else:
        detail = response.data["detail"]
        response.data = Refusal(detail.code, detail).as_json()
    return response


def errors_as_text(errors: object) -> str:
    if isinstance(errors, dict):
        return " ".join(f"{field}: {errors_as_text(inner)}" for field, inner in errors.items())
    if isinstance(errors, list):
        return " ".join(map(errors_as_text, errors))
    return str(errors)
