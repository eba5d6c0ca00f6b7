"""Put everything under a new master key. If this is cut short, running it again finishes it."""

from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from allauth.mfa.models import Authenticator
from django.apps import apps
from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import connection
from django.db.models import BinaryField

from ml.progress import tracked
from webapp.accounts.adapter import SECOND_FACTOR
from webapp.audit import trail, verification
from webapp.audit.models import Action, Event
from webapp.core import vault
from webapp.core.database import truncate_write_ahead_log, write_transaction
from webapp.core.models import EncryptedModel, IdempotencyRecord, SiteRecord
from webapp.core.server_lock import exclusive_server_lock
from webapp.site import Site, SiteError, read_key, write_key, wrong_key
from webapp.startup import migrate
from webapp.stations.models import Capture

_BATCH = 50


def rotate_key() -> None:
    old = settings.SITE
    with site_stopped():
        migrate()
        record = SiteRecord.current()
        if not record.next_key_fingerprint:
            write_key(old.next_key_file, old.id)
        new = replace(old, master_key=read_key(old.next_key_file).master_key)
        if record.key_fingerprint == old.fingerprint:
            if record.next_key_fingerprint not in ("", new.fingerprint):
                raise SiteError(
                    f"{old.next_key_file} is not the key that this rotation began with."
                )
            # Rewriting the chain must not hide what was wrong with it.
            problems = len(verification.verify().problems)
            rekey(old, new, Action.KEY_ROTATED, audit_problems=problems)
        elif record.key_fingerprint != new.fingerprint:
            raise wrong_key(old)
        old.next_key_file.replace(old.key_file)
        truncate_write_ahead_log()


@contextmanager
def site_stopped() -> Iterator[None]:
    with exclusive_server_lock():
        if connection.vendor == "postgresql":
            # This process's own pool all carry its name.
            others = (
                "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND "
                "application_name LIKE 'carpus %%' AND application_name != "
                "current_setting('application_name')"
            )
            if connection.cursor().execute(others, []).fetchone():
                raise SiteError("Stop every `carpus serve` and `carpus worker` first.")
        yield


def rekey(old: Site, new: Site, action: Action, **details: Any) -> None:
    """Put the database under the new key, and audit that as `action`."""
    SiteRecord.objects.update(next_key_fingerprint=new.fingerprint)
    for model in apps.get_models():
        if issubclass(model, EncryptedModel):
            _reseal_rows(model, old, new)
    with write_transaction():
        for row in Authenticator.objects.all():
            secret = _resealed(b64decode(row.data["secret"]), SECOND_FACTOR, old, new)
            row.data["secret"] = b64encode(secret).decode()
            row.save()
        for passing in (Session, Capture, IdempotencyRecord):
            passing._default_manager.all().delete()
        _rewrite_chain(old, new)
        SiteRecord.objects.update(key_fingerprint=new.fingerprint, next_key_fingerprint="")
        settings.SITE = new
        trail.record(trail.COMMAND_LINE, action, **details)


def _reseal_rows(model: type[EncryptedModel], old: Site, new: Site) -> None:
    rows = model._default_manager.order_by()
    columns = [field.attname for field in model._meta.fields if isinstance(field, BinaryField)]
    ids = list(rows.values_list("pk", flat=True))
    starts = range(0, len(ids), _BATCH)
    for start in tracked(starts, str(model._meta.verbose_name_plural), len(starts)):
        with write_transaction():
            for row in list(rows.filter(pk__in=ids[start : start + _BATCH])):
                resealed = {
                    c: _resealed(getattr(row, c), row.associated_data(c), old, new) for c in columns
                }
                rows.filter(pk=row.pk).update(**resealed)


def _resealed(sealed: bytes, associated_data: str, old: Site, new: Site) -> bytes:
    """Encrypt a value again under the new key.

    A value that is empty, damaged or already under the new key stays as it is.
    """
    try:
        return vault.seal(vault.unseal(sealed, associated_data, old), associated_data, new)
    except vault.VaultError:
        return bytes(sealed)


def _rewrite_chain(old: Site, new: Site) -> None:
    """Compute the audit log's MACs again under the new key.

    An event that was wrong keeps its MAC, and so stays wrong.
    """
    previous = ""
    update = f"UPDATE {Event._meta.db_table} SET mac = %s WHERE sequence = %s"
    with connection.cursor() as cursor:
        for event, is_right in verification.checked_events(old):
            previous = trail.mac_of(event, previous, new) if is_right else event.mac
            cursor.execute(update, [previous, event.sequence])
