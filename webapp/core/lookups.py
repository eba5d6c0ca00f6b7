"""Queries on the path of a decision. Building each anew took a quarter of the server's time."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar
from uuid import UUID, uuid4

from django.db import connection
from django.db.models import Model, QuerySet

_Row = TypeVar("_Row", bound=Model)


def row_by_id(model: type[_Row], value: object, column: str = "pk") -> _Row | None:
    """`column` must be unique."""
    field, query = _lookup(model, column)
    rows = model._default_manager.raw(query, [field.get_db_prep_value(value, connection)])
    return next(iter(rows), None)


@cache
def _lookup(model: type[Model], column: str) -> tuple[Any, str]:
    field: Any = model._meta.pk if column == "pk" else model._meta.get_field(column)
    return field, f'SELECT * FROM "{model._meta.db_table}" WHERE "{field.column}" = %s'


def built_once(build: Callable[[UUID], QuerySet[_Row]]) -> Callable[[UUID], list[_Row]]:
    """For a query of one table's rows, in which nothing varies but one id."""
    blank = uuid4()

    @cache
    def built() -> tuple[type[_Row], str, tuple[Any, ...]]:
        rows = build(blank)
        return rows.model, *rows.query.sql_with_params()

    def run(row_id: UUID) -> list[_Row]:
        model, query, values = built()
        # Each database has its own form of an id.
        forms = {blank: row_id, blank.hex: row_id.hex}
        return list(model._default_manager.raw(query, [forms.get(each, each) for each in values]))

    return run
