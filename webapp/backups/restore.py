"""Make a copy of a site from a backup, and make a copy the real site.

Both take away again what the real site took away meanwhile.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from webapp.audit import ledger, lineage, trail
from webapp.audit.models import Action
from webapp.backups import tables
from webapp.backups.key_rotation import rekey
from webapp.backups.replay import LOST_ID_PREFIX, replay
from webapp.core import jobs
from webapp.core.database import truncate_write_ahead_log, write_transaction
from webapp.core.engine import engine
from webapp.core.models import COPY_NOTICE, SiteRecord
from webapp.enrolments.models import Enrolment
from webapp.notifications.alerts import drop_untold
from webapp.people.models import Person
from webapp.site import SiteError
from webapp.startup import migrate
from webapp.stations.models import HoldOpen, Station


def restore(*, header: dict[str, Any], batches: Iterator[tables.Batch]) -> list[str]:
    """Load a backup's rows, replay the ledgers, and return what was done in sentences."""
    site = settings.SITE
    # Into the tables as they were then. Later migrations carry the rows forward.
    then = MigrationExecutor(connection).migrate([tuple(node) for node in header["migrations"]])
    tables.load(batches, then.apps)
    migrate()
    backed_up = replace(site, master_key=header["master_key"])
    if SiteRecord.current().key_fingerprint != backed_up.fingerprint:
        raise SiteError("This backup was made while the key changed, and is useless. Use another.")
    SiteRecord.objects.update(is_copy=True)
    _drop_work_in_hand()
    missed = lineage.missed_entries(ledger.own_ledger(header["site"]))
    rekey(backed_up, site, Action.SITE_RESTORED, made_at=header["made_at"])
    lines = [f"Restored the backup of {_spoken(header['made_at'])}.", *_replay(missed)]
    truncate_write_ahead_log()
    if not missed.last_at:
        lines.append(
            f"There was no ledger of later changes beside {site.key_file}, so the site has gone "
            "back to that date. Erase and revoke again what was erased or revoked after it."
        )
    if header["model_version"] != engine().model_version:
        lines.append(
            f"The site ran model {header['model_version']}. Unless CARPUS_MODEL_DIR names that, "
            f"its templates are rebuilt for {engine().model_version} when it starts."
        )
    return [*lines, COPY_NOTICE]


@write_transaction()
def promote() -> list[str]:
    """Make this the real site, and return what was done in sentences."""
    site = SiteRecord.current()
    if lineage.has_gone_back() or lineage.successor():
        _drop_work_in_hand()
    elif not site.is_copy:
        return ["This is already the real site."]
    lines = _replay(lineage.missed_entries(ledger.own_ledger()))
    SiteRecord.objects.update(is_copy=False)
    details = {"site": settings.SITE.id, "generation": lineage.next_generation()}
    trail.record(trail.COMMAND_LINE, Action.SITE_PROMOTED, site, **details)
    return [*lines, "This is now the real site."]


@write_transaction()
def _replay(missed: lineage.Missed) -> list[str]:
    count = replay(missed.entries)
    SiteRecord.objects.update(replayed_up_to=missed.read_up_to)
    if not missed.last_at:
        return []
    lines = [
        f"Replayed {count} erasures, revocations and changes of access from the ledger, "
        f"which runs to {_spoken(missed.last_at)}."
    ]
    if any(entry.action == Action.ENROLLED for entry in missed.entries):
        lines.append("Wrists that were enrolled or replaced meanwhile must be enrolled again.")
    if any(entry.action in (Action.CARD_CHANGED, Action.PIN_CHANGED) for entry in missed.entries):
        lines.append("Cards and PINs that were given or changed meanwhile must be given again.")
    if Person.objects.filter(external_id__startswith=LOST_ID_PREFIX).exists():
        lines.append(
            f"IDs that were changed meanwhile must be given again. Search for {LOST_ID_PREFIX} "
            "under People."
        )
    if any(entry.action == Action.PROVIDER_SET_UP for entry in missed.entries):
        lines.append("Company sign-in was changed meanwhile. It is off until you set it up again.")
    return lines


def _drop_work_in_hand() -> None:
    """Drop what was under way in an old database. The real site has since finished it."""
    Station.objects.update(channel="", holder="", held_until=None)
    for hold in HoldOpen.objects.all():
        hold.end("The site was restored.")
    Session.objects.all().delete()
    jobs.unfinished(Enrolment).delete()
    drop_untold()


def _spoken(moment: datetime) -> str:
    return f"{timezone.localtime(moment):%Y-%m-%d %H:%M %Z}"
