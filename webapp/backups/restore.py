"""Fill an empty site from a backup, and take away again what was taken away after it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from webapp.audit import ledger, trail
from webapp.audit.models import Action, Event
from webapp.backups import tables
from webapp.backups.key_rotation import rekey
from webapp.backups.replay import replay
from webapp.core.database import truncate_write_ahead_log, write_transaction
from webapp.core.engine import engine
from webapp.startup import migrate
from webapp.stations.models import Station


def restore(*, header: dict[str, Any], batches: Iterator[tables.Batch]) -> list[str]:
    """Load a backup's rows, replay the ledger, and return what was done in sentences."""
    site = settings.SITE
    # Into the tables as they were then. Later migrations carry the rows forward.
    then = MigrationExecutor(connection).migrate([tuple(node) for node in header["migrations"]])
    tables.load(batches, then.apps)
    migrate()
    Station.objects.update(channel="", holder="", held_until=None)
    backed_up_until = Event.objects.latest("sequence").created_at
    noted = {
        entry.created_at: entry
        for path in site.ledgers
        for entry in ledger.entries(path)
        if entry.created_at >= backed_up_until
    }
    with write_transaction():
        if header["master_key"] != site.master_key:
            rekey(replace(site, master_key=header["master_key"]), site, Action.KEY_ROTATED)
        trail.record(trail.COMMAND_LINE, Action.SITE_RESTORED, made_at=header["made_at"])
    replayed = replay(noted[time] for time in sorted(noted) if time > backed_up_until)
    truncate_write_ahead_log()

    lines = [f"Restored the backup of {timezone.localtime(header['made_at']):%Y-%m-%d %H:%M %Z}."]
    if noted:
        lines.append(
            f"Replayed {replayed} erasures, revocations and changes of access from the ledger, "
            f"which runs to {timezone.localtime(max(noted)):%Y-%m-%d %H:%M %Z}."
        )
    else:
        lines.append(
            f"There was no ledger of later changes beside {site.key_file}, so the site has gone "
            "back to that date. Erase and revoke again what was erased or revoked after it."
        )
    if header["model_version"] != engine().model_version:
        lines.append(
            f"The site ran model {header['model_version']}. Unless CARPUS_MODEL_DIR names that, "
            f"its templates are rebuilt for {engine().model_version} when it starts."
        )
    return lines
