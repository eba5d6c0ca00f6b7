"""What pages share."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from django.db.models import QuerySet
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.functional import SimpleLazyObject
from django.views import defaults

from webapp.core.errors import Refusal
from webapp.core.models import SiteRecord
from webapp.core.outages import as_refusal

_ROWS_A_PAGE = 50


@dataclass(frozen=True)
class Page:
    rows: list[Any]
    number: int
    has_next: bool


def page_of(request: HttpRequest, rows: QuerySet[Any]) -> Page:
    """Without a total, which would take a pass over a million rows."""
    asked = request.GET.get("page", "")[:7]
    number = max(1, int(asked)) if asked.isdecimal() else 1
    found = list(rows[(number - 1) * _ROWS_A_PAGE :][: _ROWS_A_PAGE + 1])
    return Page(found[:_ROWS_A_PAGE], number, len(found) > _ROWS_A_PAGE)


def posted(request: HttpRequest) -> Any:
    """A form's data. Unlike `request.POST or None`, this binds a form with nothing ticked."""
    return request.POST if request.method == "POST" else None


def submit(form: BaseForm, service: Callable[..., Any], **others: Any) -> Any:
    """Call a service with a valid form's fields. None, with the form's errors set, otherwise."""
    if not form.is_valid():
        return None
    try:
        return service(**form.cleaned_data, **others) or True
    except Refusal as refusal:
        form.add_error(None, refusal.message)
        return None


def scanned_part(request: HttpRequest) -> dict[str, Any]:
    return {"part": SimpleLazyObject(lambda: SiteRecord.current().part)}


def refused(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    """Needs no database, since that may be what has failed."""
    if request.path.startswith(("/api/", "/healthz")):
        return JsonResponse(refusal.as_json(), status=refusal.status, headers=refusal.headers)
    template = "parts/problem.html" if "HX-Request" in request.headers else "refused.html"
    page = render_to_string(template, {"problem": refusal.message})
    headers = {**refusal.headers, "X-Refusal": refusal.code}
    return HttpResponse(page, status=refusal.status, headers=headers)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        refusal = Refusal("not_found", "There is no such address.", HTTPStatus.NOT_FOUND)
        return refused(request, refusal)
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    message = "Something went wrong. The server's log has the cause."
    fault = Refusal("fault", message, HTTPStatus.INTERNAL_SERVER_ERROR)
    return refused(request, as_refusal(sys.exception()) or fault)
