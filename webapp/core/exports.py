"""Downloads that are sent while they are made."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import Any
from zipfile import ZipFile

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from ml.spreadsheets import as_text

_ROWS_A_CHUNK = 1000
_BATCH = 2000


def newest_first(log: QuerySet[Any], columns: Iterable[str]) -> Iterator[tuple[Any, ...]]:
    """Read these columns of a log's rows. The first must be `created_at`.

    It reads in batches, so that a slow download holds no snapshot of the database open.
    """
    everything = rows = log.order_by("-created_at").values_list(*columns)
    while len(batch := list(rows[:_BATCH])) == _BATCH:
        edge = batch[-1][0]
        yield from (row for row in batch if row[0] != edge)
        yield from everything.filter(created_at=edge)
        rows = everything.filter(created_at__lt=edge)
    yield from batch


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """Yield a CSV file piece by piece.

    It starts with a byte order mark, without which Excel misreads accents.
    """
    zone, lines = timezone.get_current_timezone(), chain([header], rows)

    def cell(value: object) -> object:
        if isinstance(value, datetime):
            return value.astimezone(zone).isoformat(timespec="seconds")
        return as_text(value) if isinstance(value, str) else value

    yield "\ufeff".encode()
    while chunk := list(islice(lines, _ROWS_A_CHUNK)):
        text = io.StringIO()
        csv.writer(text).writerows(map(cell, row) for row in chunk)
        yield text.getvalue().encode()


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self.written: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.written.append(bytes(data))
        return len(data)


def zip_chunks(files: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
    pipe = _Pipe()
    with ZipFile(pipe, "w") as archive:
        for name, content in files:
            archive.writestr(name, content)
            yield b"".join(pipe.written)
            pipe.written.clear()
    yield b"".join(pipe.written)


def download(name: str, chunks: Iterator[bytes]) -> StreamingHttpResponse:
    kind = "application/zip" if name.endswith(".zip") else "text/csv; charset=utf-8"
    headers = {"Content-Disposition": str(content_disposition_header(True, name))}
    return StreamingHttpResponse(chunks, content_type=kind, headers=headers)
