"""Give a request that is repeated under one Idempotency-Key a single effect."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime, timedelta
from http import HTTPStatus
from uuid import UUID

from django.db.models import Model

from webapp.core.errors import Refusal
from webapp.core.models import IdempotencyRecord, row_reference

_KEPT_FOR = timedelta(hours=24)
_UNCONFIRMED = "unconfirmed:"
_current_record: ContextVar[IdempotencyRecord | None] = ContextVar(
    "idempotency_record", default=None
)


class RepeatedRequestError(Exception):
    def __init__(self, subject: str) -> None:
        self.subject = subject


@contextmanager
def idempotent_request(record: IdempotencyRecord) -> Iterator[None]:
    """Run a request that has an Idempotency-Key.

    Raises `RepeatedRequestError`, now or from `record_effect`, if the key has had its effect.
    """
    _check_is_new(record)
    before = _current_record.set(record)
    try:
        yield
    finally:
        _current_record.reset(before)


def record_effect(subject: Model | str = "") -> None:
    """Record that the current request has had its effect, on this row.

    Each service that a POST reaches calls it, in the transaction that has the effect. Only the
    first call of a request counts, and none does outside a request with an Idempotency-Key.
    """
    if (record := _current_record.get()) and record._state.adding:
        _check_is_new(record)
        record.subject = row_reference(subject)
        record.save(force_insert=True)


def record_order(order_id: UUID) -> None:
    """Record that the current request has given an order, which may or may not be carried out.

    A repeat gives no second order, and is refused until `confirm_order` has been called.
    """
    record_effect(f"{_UNCONFIRMED}{order_id}")


def confirm_order(order_id: UUID, subject: Model) -> None:
    ordered = IdempotencyRecord.objects.filter(subject=f"{_UNCONFIRMED}{order_id}")
    ordered.update(subject=row_reference(subject))


def forget_effect(subject: Model) -> None:
    """Let a request be tried again, because its effect has been undone."""
    IdempotencyRecord.objects.filter(subject=row_reference(subject)).delete()


def delete_expired(now: datetime) -> None:
    IdempotencyRecord.objects.filter(created_at__lt=now - _KEPT_FOR).delete()


def _check_is_new(record: IdempotencyRecord) -> None:
    if earlier := IdempotencyRecord.objects.filter(pk=record.pk).first():
        if earlier.request_digest != record.request_digest:
            message = "This Idempotency-Key was used for another request."
            raise Refusal("key_reused", message, HTTPStatus.UNPROCESSABLE_ENTITY)
        if earlier.subject.startswith(_UNCONFIRMED):
            message = (
                "The order that was given under this Idempotency-Key has not been confirmed. To "
                "give another, use a new key."
            )
            raise Refusal("unconfirmed", message, HTTPStatus.SERVICE_UNAVAILABLE)
        raise RepeatedRequestError(earlier.subject)
