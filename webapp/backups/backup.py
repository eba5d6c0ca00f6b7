"""Write a site, keys included, into one file while it runs."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from webapp.audit import trail
from webapp.audit.models import Action
from webapp.backups import tables
from webapp.backups.archive import Archive, write_archive
from webapp.core.engine import engine
from webapp.core.models import SiteRecord


def back_up(*, path: Path, passphrase: str) -> None:
    """Write the site to an encrypted file.

    The file appears whole or not at all, and only once it has been read back, so an earlier one
    of that name is never harmed.
    """
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            trail.record(trail.COMMAND_LINE, Action.SITE_BACKED_UP)
            with tables.snapshot(DEFAULT_DB_ALIAS):
                SiteRecord.current().require_own_key()
                write_archive(file, passphrase, _records())
            file.flush()
            os.fsync(file.fileno())
        Archive(draft, passphrase).check()
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _records() -> Iterator[Any]:
    site = settings.SITE
    yield {
        "site": site.id,
        "master_key": site.master_key,
        "certificate": site.certificate.read_text() if site.certificate.exists() else "",
        "made_at": timezone.now(),
        "model_version": engine().model_version,
        "migrations": MigrationLoader(connection).graph.leaf_nodes(),
    }
    yield from tables.dump(DEFAULT_DB_ALIAS)
