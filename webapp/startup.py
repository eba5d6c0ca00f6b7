"""Bring the database up to date, and make sure that it is this site's."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from webapp.audit import ledger, lineage, trail
from webapp.audit.models import Action
from webapp.core.database import write_transaction
from webapp.core.models import ClockRecord, SiteRecord
from webapp.people.consent import FIRST_CONSENT_TEXT
from webapp.people.models import ConsentText
from webapp.site import RESTORE_HINT, SiteError, wrong_key

_OPENING_LOCK = 0x43415251
_ROTATING = "A change of key is running, or was cut short. If so, run `carpus rotate-key` again."


def prepare_database() -> None:
    site = settings.SITE
    if site.restore_marker.exists():
        raise SiteError(
            f"A restore was cut short. Empty {site.folder} and the database, and repeat it."
        )
    if site.next_key_file.exists():
        raise SiteError(_ROTATING)
    with _one_at_a_time():
        if "core_siterecord" not in connection.introspection.table_names():
            _check_is_new()
        migrate()
        if not SiteRecord.objects.exists():
            _check_is_new()
            create_site_record()
    record = SiteRecord.current()
    if record.key_fingerprint != site.fingerprint:
        raise wrong_key(site)
    if record.next_key_fingerprint:
        raise SiteError(_ROTATING)


def require_latest() -> None:
    """Refuse a database that has missed changes: it would let erased people back in."""
    cure = "run `carpus promote`, which first repeats the erasures and revocations that it missed."
    if lineage.has_gone_back():
        raise SiteError(
            f"The database is older than its ledger, {ledger.own_ledger()}. Put the latest one "
            f"back. To go on with this one, {cure}"
        )
    if successor := lineage.successor():
        raise SiteError(
            f"A restored site has taken this one's place, and its ledger is {successor}. To go "
            f"back to this one, {cure}"
        )


def migrate(alias: str = DEFAULT_DB_ALIAS) -> None:
    executor = MigrationExecutor(connections[alias])
    if executor.loader.applied_migrations.keys() - executor.loader.graph.nodes.keys():
        raise SiteError("A later release of Carpus has written this database. Upgrade Carpus.")
    if plan := executor.migration_plan(targets := executor.loader.graph.leaf_nodes()):
        executor.migrate(targets, plan)


@write_transaction()
def create_site_record() -> None:
    site = SiteRecord.objects.create(pk=1, key_fingerprint=settings.SITE.fingerprint)
    ClockRecord(pk=1).save()
    ConsentText.objects.create(text=FIRST_CONSENT_TEXT)
    trail.record(trail.SYSTEM, Action.SITE_FOUNDED, site)


def _check_is_new() -> None:
    """Refuse an empty database if this site has had one before.

    The ledger outlives the database, and so tells a lost one from a new one.
    """
    if not settings.SITE.ledgers:
        return
    if connection.vendor == "postgresql" and settings.SITE.database.exists():
        raise SiteError("The site is still in SQLite. Run `carpus move-to-postgres` first.")
    raise SiteError(f"The database is empty, but this site has had one: it is lost. {RESTORE_HINT}")


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with FileLock(settings.SITE.folder / "opening.lock"):
            yield
        return
    connection.cursor().execute("SELECT pg_advisory_lock(%s)", [_OPENING_LOCK])
    try:
        yield
    finally:
        connection.cursor().execute("SELECT pg_advisory_unlock(%s)", [_OPENING_LOCK])
