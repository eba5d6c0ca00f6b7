"""Refuse a field or a filter that a call would otherwise ignore.

What a call takes is read from its OpenAPI declaration, so the two cannot disagree.
"""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.http import QueryDict
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

# A caller who changes one of these in an object that they send back means it.
_NEVER_PASSED_OVER = frozenset({"consent", "is_copy", "username"})
# An object is whole without these, since not every caller is given them.
_WITHHELD_FROM_SOME = frozenset({"card_number"})
_MOST_NAMED = 20
_LONGEST_NAME = 100


@dataclass(frozen=True)
class Inputs:
    """The names that one call takes."""

    filters: frozenset[str]
    fields: frozenset[str]
    lists: frozenset[str]
    # The fields of the object that the call answers with, and those of them that it cannot set.
    answered: frozenset[str]
    read_only: frozenset[str]

    def is_whole_object(self, body: Mapping[str, Any]) -> bool:
        return bool(self.read_only) and self.answered - _WITHHELD_FROM_SOME <= body.keys()

    def check_query(self, query: QueryDict) -> None:
        _refuse_unknown(query, self.filters | {"format"}, "filter", self.filters)
        self._refuse_repeats(query)
        # Other blank filters mean none. This one would answer with somebody else.
        if not all(text.strip() for text in query.getlist("external_id")):
            raise ValidationError({"external_id": "This filter may not be blank."})

    def check_body(self, body: object, present: Callable[[], Mapping[str, Any]]) -> None:
        """Refuse unknown fields, and changes to read-only ones. `present` gives their values."""
        if not isinstance(body, Mapping):
            raise ValidationError("The body must be an object with named fields.")
        _refuse_unknown(body, self.fields | self.read_only, "field", self.fields)
        self._refuse_repeats(body)
        compared = self.read_only & body.keys()
        # The site itself may have changed the others since the caller read the object.
        if self.is_whole_object(body):
            compared &= _NEVER_PASSED_OVER
        values = present() if compared else {}
        if changed := [name for name in compared if (name, body[name]) not in values.items()]:
            raise ValidationError(dict.fromkeys(sorted(changed), "This call cannot set it."))

    def _refuse_repeats(self, given: Mapping[str, Any]) -> None:
        if isinstance(given, QueryDict):
            repeated = {name for name, values in given.lists() if len(values) > 1} - self.lists
            if repeated:
                raise ValidationError(dict.fromkeys(sorted(repeated), "Give it only once."))


def _refuse_unknown(
    given: Mapping[str, Any], known: frozenset[str], kind: str, offered: frozenset[str]
) -> None:
    if unknown := sorted(given.keys() - known)[:_MOST_NAMED]:
        names = ", ".join(repr(name[:_LONGEST_NAME]) for name in unknown)
        takes = ", ".join(sorted(offered)) or "none"
        raise ValidationError(f"Unknown {kind}: {names}. This call takes {takes}.")


_reading_schema = threading.Lock()


@cache
def inputs_of(view_function: Callable[..., Any], method: str) -> Inputs:
    # drf-spectacular loads its extensions on first use, and two threads at once break that.
    with _reading_schema:
        # The view's schema lives only as long as its generator.
        generator = SchemaGenerator()  # type: ignore[no-untyped-call]
        view = generator.create_view(view_function, method)  # type: ignore[no-untyped-call]
        schema = view.schema
        schema.method = method
        filters = {
            name
            for parameter in schema.get_override_parameters()
            if not isinstance(parameter, OpenApiParameter)
            for name in _fields_of(parameter)
        }
        is_list = isinstance(schema.get_response_serializers(), serializers.ListSerializer)
        if view.paginator and (is_list or view.action == "list"):
            filters.add(view.paginator.page_query_param)
        taken = _fields_of(schema.get_request_serializer() if method in ("POST", "PATCH") else None)
        fields = {name for name, field in taken.items() if not field.read_only}
        lists = serializers.ListField | serializers.ManyRelatedField
        is_edit = method == "PATCH"
        answered = _fields_of(view.serializer_class if is_edit or view.action == "create" else None)
        return Inputs(
            filters=frozenset(filters),
            fields=frozenset(fields),
            lists=frozenset(name for name in fields if isinstance(taken[name], lists)),
            answered=frozenset(name for name, field in answered.items() if not field.write_only),
            read_only=frozenset(
                name for name in answered.keys() - fields if is_edit or answered[name].read_only
            ),
        )


def _fields_of(serializer: Any) -> dict[str, Any]:
    if serializer is None:
        return {}
    return dict((serializer() if isinstance(serializer, type) else serializer).fields)
