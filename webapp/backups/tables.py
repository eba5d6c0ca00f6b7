"""Copy a site's rows out of one database and into another, of either kind."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.apps import apps
from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection, connections
from django.db.models import BinaryField, Model

from webapp.core.database import write_transaction

# A model's label, its columns, and some of its rows.
Batch = tuple[str, list[str], list[Any]]

# Sessions and captures last for moments or hours. Django's permissions are not used.
_LEFT_OUT = ("auth.", "contenttypes.", "sessions.", "stations.capture")
_BATCH_BYTES, _BATCH_ROWS = 4 * 2**20, 2000


@contextmanager
def snapshot(alias: str) -> Iterator[None]:
    """Read the database as it is at one moment.

    Unlike Django's transactions, this blocks no writer.
    """
    database = connections[alias]
    isolation = "" if database.vendor == "sqlite" else " ISOLATION LEVEL REPEATABLE READ"
    database.cursor().execute("BEGIN" + isolation)
    try:
        yield
    finally:
        database.cursor().execute("ROLLBACK")


def dump(alias: str) -> Iterator[Batch]:
    for model in apps.get_models(include_auto_created=True):
        if not model._meta.label_lower.startswith(_LEFT_OUT):
            yield from _batches(model, alias)


def _batches(model: type[Model], alias: str) -> Iterator[Batch]:
    fields = model._meta.concrete_fields
    columns = [field.attname for field in fields]
    binary = [place for place, field in enumerate(fields) if isinstance(field, BinaryField)]
    rows, size = [], 0
    everything = model._default_manager.using(alias).order_by().values_list(*columns)
    for row in everything.iterator(10 if binary else _BATCH_ROWS):
        rows.append(row)
        size += sum(len(row[place]) for place in binary)
        if size >= _BATCH_BYTES or len(rows) >= _BATCH_ROWS:
            yield model._meta.label_lower, columns, rows
            rows, size = [], 0
    if rows:
        yield model._meta.label_lower, columns, rows


@write_transaction()
def load(batches: Iterable[Batch], models: Apps = apps) -> None:
    """Insert the batches into empty tables.

    It avoids `bulk_create`, which would set each row's time to now.
    """
    database, loaded = connections["default"], set()
    quoted = database.ops.quote_name
    with connection.cursor() as cursor:
        for label, columns, rows in batches:
            loaded.add(model := models.get_model(label))
            fields: list[Any] = [model._meta.get_field(column) for column in columns]
            cursor.executemany(
                f"INSERT INTO {quoted(model._meta.db_table)} "
                f"({', '.join(quoted(field.column) for field in fields)}) "
                f"VALUES ({', '.join(['%s'] * len(fields))})",
                [
                    [
                        field.get_db_prep_save(field.to_python(value), database)
                        for field, value in zip(fields, row, strict=True)
                    ]
                    for row in rows
                ],
            )
        for statement in database.ops.sequence_reset_sql(no_style(), list(loaded)):
            cursor.execute(statement)
