"""The pages, or over REST the JSON, that report a failure."""

import sys
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from webapp.core.errors import Refusal
from webapp.core.outages import as_refusal


def refusal_response(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    """Show a refusal as JSON, as a part of a page, or as a whole page.

    It needs no database, since that may be what has failed.
    """
    if request.path.startswith(("/api/", "/healthz")):
        return JsonResponse(refusal.as_json(), status=refusal.status, headers=refusal.headers)
    is_part = "HX-Request" in request.headers
    template = "parts/problem.html" if is_part else "refused.html"
    page = render_to_string(template, {"problem": refusal.message})
    headers = {**refusal.headers, "X-Refusal": refusal.code}
    # A refused click is answered like a form with errors, since a browser logs a 4xx as a fault.
    is_answer = is_part and request.method == "POST" and refusal.code != "fault"
    return HttpResponse(page, status=200 if is_answer else refusal.status, headers=headers)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        refusal = Refusal("not_found", "There is no such address.", HTTPStatus.NOT_FOUND)
        return refusal_response(request, refusal)
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    message = "Something went wrong. The server's log has the cause."
    fault = Refusal("fault", message, HTTPStatus.INTERNAL_SERVER_ERROR)
    return refusal_response(request, as_refusal(sys.exception()) or fault)
