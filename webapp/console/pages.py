"""What pages share: forms, filters and paging."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.forms import BaseForm
from django.http import HttpRequest
from rest_framework.serializers import Serializer

from webapp.console.forms.editing import EditForm
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.people.models import Person
from webapp.stations.models import Station


def filters_in(request: HttpRequest, filters: type[Serializer[Any]]) -> dict[str, Any]:
    """The filters that are set in a page's address."""
    chosen = filters(data={name: text for name, text in request.GET.dict().items() if text.strip()})
    if not chosen.is_valid():
        raise Refusal("invalid", f"The filter cannot be used: check {', '.join(chosen.errors)}.")
    return {name: value for name, value in chosen.validated_data.items() if value}


def log_filter_context(chosen: dict[str, Any]) -> dict[str, Any]:
    """What a log's filters by person and station need, to show what is chosen."""
    person = Person.objects.filter(pk=chosen["person"]).first() if "person" in chosen else None
    return {"chosen": chosen, "person": person, "stations": Station.objects.all()}


_ROWS_A_PAGE = 50


@dataclass(frozen=True)
class Page:
    rows: list[Any]
    number: int
    has_next: bool


def page_of(request: HttpRequest, rows: QuerySet[Any]) -> Page:
    """The page of these rows that the request asks for.

    It has no total, which would take a pass over a million rows. Past the end, it is the last page.
    """
    asked = request.GET.get("page", "")[:7]
    number = max(1, int(asked)) if asked.isdecimal() else 1
    found = list(rows[(number - 1) * _ROWS_A_PAGE :][: _ROWS_A_PAGE + 1])
    if number > 1 and not found:
        number = max(1, math.ceil(rows.count() / _ROWS_A_PAGE))
        found = list(rows[(number - 1) * _ROWS_A_PAGE :][:_ROWS_A_PAGE])
    return Page(found[:_ROWS_A_PAGE], number, len(found) > _ROWS_A_PAGE)


def post_data(request: HttpRequest) -> Any:
    """A form's data. Unlike `request.POST or None`, this binds a form with nothing ticked."""
    return request.POST if request.method == "POST" else None


def submit_form(form: BaseForm, service: Callable[..., Any], **others: Any) -> Any:
    """Call a service with a valid form's fields. None, with the form's errors set, otherwise."""
    if not form.is_valid():
        return None
    try:
        if isinstance(form, EditForm):
            with write_transaction():
                return service(**form.merge(), **others) or True
        return service(**form.cleaned_data, **others) or True
    except Refusal as refusal:
        form.add_error(None, refusal.message)
        return None


@contextmanager
def refusal_as_message(request: HttpRequest) -> Iterator[None]:
    """Show a refusal on the page that a button goes back to."""
    try:
        yield
    except Refusal as refusal:
        messages.warning(request, refusal.message)
