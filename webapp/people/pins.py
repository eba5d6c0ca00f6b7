"""Set people's PINs, check them, and stop anyone from guessing one.

A PIN is hashed at once, and only its digest is ever kept.
"""

import hmac
import os
import re
from datetime import timedelta
from itertools import pairwise

from cryptography.hazmat.primitives.kdf.scrypt import Scrypt
from django.db import models
from django.utils import timezone
from django.views.decorators.debug import sensitive_variables

from devicebridge.cards import LONGEST_PIN, SHORTEST_PIN
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.people.models import Person, Pin, PinKey
from webapp.people.search import require_not_erased

MISSES_BEFORE_WAITING = 5
BETWEEN_TRIES = timedelta(seconds=30)


class PinDenial(models.TextChoices):
    """Why a PIN lets nobody in. The value is for programs, and the label for staff."""

    NO_PIN = "no_pin", "They have no PIN."
    WRONG_PIN = "wrong_pin", "The PIN was wrong."
    PIN_THROTTLED = "pin_throttled", "The PIN came too soon after several wrong ones."
    PIN_BLOCKED = "pin_blocked", "Their PIN is blocked, after too many wrong ones."


@sensitive_variables()
def hash_pin(pin: str) -> bytes:
    """Hash a PIN under the site's PIN key.

    All PINs share that key, because one is typed before the wrist says whose it should be.
    """
    key = PinKey.objects.first() or _make_key()
    return Scrypt(key.unseal("key"), length=32, n=2**13, r=8, p=1).derive(pin.encode())


@write_transaction()
def _make_key() -> PinKey:
    if not (key := PinKey.objects.first()):
        key = PinKey(pk=1)
        key.seal("key", os.urandom(32))
        key.save()
    return key


@sensitive_variables()
def change_pin(*, person: Person, pin: str | None, actor: AuditActor) -> None:
    """Give a person a new PIN, with all its tries. None takes their PIN away."""
    if pin is not None:
        _require_good(pin)
        row = Pin(person_id=person.pk)
        row.seal("digest", hash_pin(pin))
    with write_transaction():
        require_not_erased(person)
        had_one, _ = Pin.objects.filter(person=person).delete()
        if pin is not None:
            row.save(force_insert=True)
        if had_one or pin:
            what = "replaced" if had_one and pin else "given" if pin else "taken"
            trail.record(actor, Action.PIN_CHANGED, person, pin=what)


def _require_good(pin: str) -> None:
    if not re.fullmatch(f"[0-9]{{{SHORTEST_PIN},{LONGEST_PIN}}}", pin):
        raise Refusal("invalid", f"A PIN has {SHORTEST_PIN} to {LONGEST_PIN} digits.")
    if {(int(b) - int(a)) % 10 for a, b in pairwise(pin)} in ({0}, {1}, {9}):
        raise Refusal("invalid", "One digit repeated, or digits in a row, would soon be guessed.")


@write_transaction()
def check_pin(person: Person, digest: bytes) -> PinDenial | None:
    """Say why this is not taken as the person's PIN, or None if it is. A wrong one is counted."""
    if not (pin := Pin.objects.filter(person=person).first()):
        return PinDenial.NO_PIN
    if pin.is_blocked:
        return PinDenial.PIN_BLOCKED
    now, row = timezone.now(), Pin.objects.filter(pk=pin.pk)
    # The clock may have been set back.
    is_soon = pin.missed_at and abs(now - pin.missed_at) < BETWEEN_TRIES
    if pin.misses >= MISSES_BEFORE_WAITING and is_soon:
        return PinDenial.PIN_THROTTLED
    if hmac.compare_digest(digest, pin.unseal("digest")):
        forgive_misses(person)
        return None
    pin.misses += 1
    row.update(misses=pin.misses, missed_at=now)
    if pin.is_blocked:
        trail.record(trail.SYSTEM, Action.PIN_BLOCKED, person)
    return PinDenial.WRONG_PIN


def block_pin(person: Person) -> None:
    Pin.objects.filter(person=person).update(misses=Pin.MISSES_ALLOWED)


def forgive_misses(person: Person) -> None:
    Pin.objects.filter(person=person, misses__gt=0).update(misses=0, missed_at=None)
