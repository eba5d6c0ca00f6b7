"""Idempotency-Key. A receipt is written in the transaction that has the request's effect."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from http import HTTPStatus

from django.db.models import Model
from django.utils import timezone

from webapp.core.errors import Refusal
from webapp.core.models import Receipt, reference

_KEPT_FOR = timedelta(hours=24)
_expected: ContextVar[Receipt | None] = ContextVar("expected_receipt", default=None)


class RepeatedError(Exception):
    def __init__(self, subject: str) -> None:
        self.subject = subject


@contextmanager
def expecting(receipt: Receipt) -> Iterator[None]:
    """Run a request that has an Idempotency-Key.

    Raises `RepeatedError`, now or from `record_effect`, if the key has already had its effect.
    """
    _check_is_new(receipt)
    before = _expected.set(receipt)
    try:
        yield
    finally:
        _expected.reset(before)


def record_effect(subject: Model | str = "") -> None:
    """Record that the current request has had its effect, on this row.

    Each service that a POST reaches calls it, in the transaction that has the effect. Only the
    first call of a request counts, and none does outside a request with an Idempotency-Key.
    """
    if (receipt := _expected.get()) and not receipt.subject:
        _check_is_new(receipt)
        receipt.subject = reference(subject)
        receipt.save(force_insert=True)


def withdraw(subject: Model) -> None:
    """The effect has been undone, so the same request may be tried again."""
    Receipt.objects.filter(subject=reference(subject)).delete()


def delete_expired() -> None:
    Receipt.objects.filter(created_at__lt=timezone.now() - _KEPT_FOR).delete()


def _check_is_new(receipt: Receipt) -> None:
    if earlier := Receipt.objects.filter(pk=receipt.pk).first():
        if earlier.request_digest != receipt.request_digest:
            message = "This Idempotency-Key was used for another request."
            raise Refusal("key_reused", message, HTTPStatus.UNPROCESSABLE_ENTITY)
        raise RepeatedError(earlier.subject)
