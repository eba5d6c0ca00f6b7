"""Read together the ledgers of a site and of the sites that were restored from it.

A restored site is a copy, whose ledger counts for nothing until it is promoted. Each promotion
starts the next generation, which puts the ledgers in order without a clock.
"""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from django.conf import settings

from webapp.audit import ledger
from webapp.audit.harmless import ADDS_NUMBERED_ROW, HARMLESS
from webapp.audit.ledger import Entry
from webapp.audit.models import Action, Event
from webapp.core.models import SiteRecord
from webapp.site import is_restored

_IRRELEVANT = HARMLESS - ADDS_NUMBERED_ROW


@dataclass
class Missed:
    """What the ledgers hold that this database has neither done nor replayed."""

    # By each ledger's name, the identity of its last entry.
    read_up_to: dict[str, str]
    entries: list[Entry] = field(default_factory=list)
    last_at: datetime | None = None


def has_gone_back() -> bool:
    """Whether this site's own ledger ends on an event that the database knows nothing of."""
    last = ledger.last_entry(path := ledger.own_ledger())
    replayed = SiteRecord.current().replayed_up_to.get(path.name)
    return last is not None and last.identity != replayed and not last.is_in_log()


def successor() -> Path | None:
    """The ledger of a site that has been promoted in this one's place."""
    if SiteRecord.current().is_copy:
        return None
    own, others = _own_generation(), set(settings.SITE.related_ledgers) - {ledger.own_ledger()}
    return next((path for path in others if (_generation_of(path) or 0) > own), None)


def next_generation() -> int:
    generations = (_generation_of(path) or 0 for path in settings.SITE.related_ledgers)
    return 1 + max([_own_generation(), *generations])


def missed_entries(own: Path) -> Missed:
    """Collect what this database has missed, oldest first.

    `own` is the ledger that the database itself wrote to, which counts even if it is a copy's.
    """
    missed = Missed(dict(SiteRecord.current().replayed_up_to))
    logged = Event.objects.exclude(action__in=_IRRELEVANT).values_list("sequence", "created_at")
    in_log, seen = {ledger.identity_of(*row) for row in logged.iterator()}, set()
    for path in _counting_ledgers(own):
        mark, since = missed.read_up_to.get(path.name), _counts_since(path, own)
        unread: list[Entry] = []
        # Rows that were added there and not here. Here, their ids are other rows' or nobody's.
        alien: set[str] = set()
        entry = None
        for entry in ledger.entries(path):
            if entry.action in ADDS_NUMBERED_ROW:
                (alien.discard if entry.identity in in_log else alien.add)(entry.subject)
            elif entry.action not in HARMLESS and entry.identity not in seen:
                seen.add(entry.identity)
                is_ours = entry.identity in in_log or (since and entry.created_at <= since)
                if not is_ours and entry.subject not in alien:
                    unread.append(_without_groups(entry, alien))
            if mark and entry.identity == mark:
                unread, mark = [], None
        missed.entries += unread
        if entry:
            missed.read_up_to[path.name], missed.last_at = entry.identity, entry.created_at
    return missed


def _without_groups(entry: Entry, alien: set[str]) -> Entry:
    """Put 0, which is no group's id, in place of each alien group."""
    if "groups" in entry.details:
        groups = entry.details["groups"]
        entry.details["groups"] = [0 if f"group:{each}" in alien else each for each in groups]
    return entry


def _counting_ledgers(own: Path) -> list[Path]:
    generations = {path: _generation_of(path) for path in settings.SITE.related_ledgers}
    real = {path: number for path, number in generations.items() if number is not None}
    # Among the ledgers of release 0.1.0, a name with a time in it comes after the plain one.
    ordered = sorted(real, key=lambda path: (real[path], path.stem))
    return ordered if own in real else [*ordered, own]


def _counts_since(path: Path, own: Path) -> datetime | None:
    """The time after which a ledger counts, if it is one of those that 0.1.0's restores left.

    They say neither which site was the real one, nor what has been replayed from them.
    """
    of_old_restores = any("." in each.stem for each in settings.SITE.related_ledgers)
    is_unread = path != own and path.name not in SiteRecord.current().replayed_up_to
    if of_old_restores and is_unread and not is_restored(path.name.partition(".")[0]):
        return Event.objects.latest("sequence").created_at
    return None


def _own_generation() -> int:
    promoted = Event.objects.filter(action=Action.SITE_PROMOTED).first()
    return int(promoted.details["generation"]) if promoted else 0


def _generation_of(path: Path) -> int | None:
    """0 for the site that was founded, and None for a copy that has not been promoted."""
    site_id = path.name.partition(".")[0]
    generation = None if is_restored(site_id) else 0
    for entry in ledger.entries(path, Action.SITE_PROMOTED):
        if entry.details["site"] == site_id:
            generation = entry.details["generation"]
    return generation
