"""What pages share: forms, filters and paging."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import BadRequest
from django.db.models import QuerySet
from django.forms import BaseForm
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject
from rest_framework.serializers import Serializer

from webapp.core.errors import Refusal
from webapp.core.models import SiteRecord


def filters_in(request: HttpRequest, filters: type[Serializer[Any]]) -> dict[str, Any]:
    """The filters that are set in a page's address."""
    chosen = filters(data=request.GET)
    if not chosen.is_valid():
        raise BadRequest
    return {name: value for name, value in chosen.validated_data.items() if value}


_ROWS_A_PAGE = 50


@dataclass(frozen=True)
class Page:
    rows: list[Any]
    number: int
    has_next: bool


def page_of(request: HttpRequest, rows: QuerySet[Any]) -> Page:
    """The page of these rows that the request asks for.

    It has no total, which would take a pass over a million rows.
    """
    asked = request.GET.get("page", "")[:7]
    number = max(1, int(asked)) if asked.isdecimal() else 1
    found = list(rows[(number - 1) * _ROWS_A_PAGE :][: _ROWS_A_PAGE + 1])
    return Page(found[:_ROWS_A_PAGE], number, len(found) > _ROWS_A_PAGE)


def post_data(request: HttpRequest) -> Any:
    """A form's data. Unlike `request.POST or None`, this binds a form with nothing ticked."""
    return request.POST if request.method == "POST" else None


def submit_form(form: BaseForm, service: Callable[..., Any], **others: Any) -> Any:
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
