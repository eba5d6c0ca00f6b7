"""The API's one error shape."""

from typing import Any

from django.core.exceptions import SuspiciousOperation
from drf_spectacular.utils import OpenApiResponse
from rest_framework import exceptions, serializers
from rest_framework.response import Response
from rest_framework.views import exception_handler

from webapp.core.errors import Refusal


class ErrorSerializer(serializers.Serializer[Any]):
    code = serializers.CharField(help_text="The cause, for programs.")
    detail = serializers.CharField(help_text="The cause and its cure, for people.")


REFUSED: dict[Any, Any] = {"4XX": OpenApiResponse(ErrorSerializer, "Refused. Nothing was changed.")}


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refusal):
        return Response(error.as_json(), status=error.status)
    if isinstance(error, SuspiciousOperation | RecursionError):
        error = exceptions.ParseError("The request has too many parts, or is too large or deep.")
    response = exception_handler(error, context)
    if response is None:
        return None
    if isinstance(error, exceptions.ValidationError):
        response.data = Refusal("invalid", _sentences(response.data)).as_json()
    else:
        detail = response.data["detail"]
        response.data = Refusal(detail.code, detail).as_json()
    return response


def _sentences(errors: object) -> str:
    if isinstance(errors, dict):
        return " ".join(f"{field}: {_sentences(inner)}" for field, inner in errors.items())
    if isinstance(errors, list):
        return " ".join(map(_sentences, errors))
    return str(errors)
