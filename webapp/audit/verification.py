"""Find the rows of the audit log that were changed, removed or cut off."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile, islice

from django.conf import settings

from webapp.audit import ledger
from webapp.audit.models import Action, Event
from webapp.audit.trail import mac_of
from webapp.site import Site

_MOST_PROBLEMS = 100
_BATCH = 2000
# The ledger's lines before one of these no longer describe the chain. A rotation rewrites it, and
# a promotion accepts a database that has gone back.
_RESETS = (Action.KEY_ROTATED, Action.SITE_PROMOTED)


@dataclass
class ChainReport:
    events: int = 0
    has_ledger: bool = False
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        if self.problems:
            return "\n".join(self.problems[:_MOST_PROBLEMS])
        tail = "" if self.has_ledger else " This machine has no ledger to check its end against."
        return f"The audit log is whole: {self.events:,} events.{tail}"


def checked_events(site: Site) -> Iterator[tuple[Event, bool | None]]:
    """Yield each event, and whether its MAC is right.

    After a gap that cannot be told, and the answer is None.
    """
    sequence, mac = 0, ""
    in_order = Event.objects.order_by("sequence")
    while batch := list(in_order.filter(sequence__gt=sequence)[:_BATCH]):
        for event in batch:
            follows = event.sequence == sequence + 1
            is_right = event.mac == mac_of(event, mac, site) if follows else None
            sequence, mac = event.sequence, event.mac
            yield event, is_right


def verify() -> ChainReport:
    path = ledger.own_ledger()
    # What reaches the ledger from now on may be missing from the rows that are read below.
    noted = sum(1 for _ in ledger.entries(path))
    verdict, last, macs, reset = ChainReport(has_ledger=bool(noted)), 0, {}, ""
    for event, is_right in checked_events(settings.SITE):
        if is_right is None:
            verdict.problems.append(f"{_events(last + 1, event.sequence - 1)} missing.")
        elif not is_right:
            verdict.problems.append(f"Event {event.sequence} has been changed.")
        elif event.action in _RESETS:
            reset = ledger.identity_of(event.sequence, event.created_at)
        last = event.sequence
        macs[last] = event.mac[: ledger.MAC_CHARACTERS]
    verdict.events = len(macs)
    if hidden := Event.objects.filter(sequence__lt=1).count():
        verdict.problems.append(f"{hidden} events have been put before the first.")

    end, replaced = last, []
    lines = islice(ledger.entries(path), noted)
    for entry in dropwhile(lambda line: reset and line.identity != reset, lines):
        end = max(end, entry.sequence)
        if macs.get(entry.sequence, entry.mac) != entry.mac:
            replaced.append(entry.sequence)
    if replaced:
        span = _events(min(replaced), max(replaced))
        verdict.problems.append(f"{span} not as the ledger has it: cut off and written again.")
    if end > last:
        verdict.problems.append(f"The log's tail is cut off. {_events(last + 1, end)} missing.")
    return verdict


def _events(first: int, last: int) -> str:
    return f"Event {first} is" if first == last else f"Events {first} to {last} are"
