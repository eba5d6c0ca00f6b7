"""The dashboard's figures. Each reads an index alone, or the latest attempts alone."""

import statistics
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Count, QuerySet
from django.utils import timezone

from webapp.attempts.models import Attempt, Decision
from webapp.audit.models import Action, Event
from webapp.core.days import start_of_day
from webapp.people.models import Person

DAYS = 14
LATEST_ATTEMPTS = 2000
_LEAST_REJECTIONS, _LEAST_REJECTED_SHARE = 3, 0.25
# In powers of ten. Even in a search of many, at most one stranger in ten comes this close.
_NEAR_MISS_MARGIN = 2


@dataclass(frozen=True)
class DailyOutcomes:
    day: date
    counts: dict[str, int]

    @property
    def total(self) -> int:
        return sum(self.counts.values())


@dataclass(frozen=True)
class RejectedPerson:
    person: Person
    rejections: int
    tries: int
    verifies: int


def outcomes_by_day() -> list[DailyOutcomes]:
    days = [timezone.localdate() - timedelta(back) for back in reversed(range(DAYS))]
    return [
        DailyOutcomes(
            day,
            {decision: _on(day).filter(decision=decision).count() for decision in Decision.values},
        )
        for day in days
    ]


def _on(day: date) -> QuerySet[Attempt]:
    return Attempt.objects.filter(
        created_at__gte=start_of_day(day), created_at__lt=start_of_day(day + timedelta(1))
    )


def retry_reasons() -> dict[str, int]:
    since = start_of_day(timezone.localdate() - timedelta(DAYS - 1))
    retries = Attempt.objects.filter(decision=Decision.RETRY, created_at__gte=since)
    return dict(retries.values_list("reason").annotate(count=Count("*")).order_by("-count"))


def decision_milliseconds() -> dict[str, int] | None:
    latest = Attempt.objects.values_list("milliseconds", flat=True)[:LATEST_ATTEMPTS]
    if not (times := [time for time in latest if time is not None]):
        return None
    cuts = statistics.quantiles(times * 2, n=20, method="inclusive")
    return {"median": round(cuts[9]), "p95": round(cuts[18])}


def often_rejected() -> list[RejectedPerson]:
    """Find the people whose latest verifies, and identifies at stations, often failed."""
    tries: Counter[UUID] = Counter()
    verifies: Counter[UUID] = Counter()
    rejections: Counter[UUID] = Counter()
    columns = ("kind", "station", "decision", "person", "threshold", "candidates", "try_number")
    for row in Attempt.objects.values_list(*columns, named=True)[:LATEST_ATTEMPTS]:
        is_rejected = row.decision in (Decision.NO_MATCH, Decision.RETRY)
        # A door tries a wrist again and again while it stays, and that is one rejection.
        if (
            is_rejected
            and row.try_number
            and (row.try_number > 1 or row.decision == Decision.RETRY)
        ):
            continue
        if row.kind == Attempt.Kind.VERIFY:
            person = row.person
            verifies[person] += 1
        else:
            person = row.station and (row.person or _nearly_matched(row))
        if person:
            tries[person] += 1
            rejections[person] += is_rejected
    often = [
        person
        for person, count in rejections.most_common()
        if count >= max(_LEAST_REJECTIONS, _LEAST_REJECTED_SHARE * tries[person])
    ]
    people = Person.objects.in_bulk(often[:10])
    return [
        RejectedPerson(people[each], rejections[each], tries[each], verifies[each])
        for each in often
        if each in people
    ]


def _nearly_matched(attempt: Any) -> UUID | None:
    """Whom a failed identify came so close to that it was probably theirs."""
    if attempt.decision == Decision.NO_MATCH and attempt.candidates:
        closest = attempt.candidates[0]
        if closest["score"] >= attempt.threshold - _NEAR_MISS_MARGIN:
            return UUID(closest["person"])
    return None


def slowed_sources() -> Counter[str]:
    """How often each station or caller was slowed down in the last day."""
    recent = Event.objects.filter(
        action=Action.IDENTIFY_SLOWED, created_at__gt=timezone.now() - timedelta(days=1)
    )
    return Counter(recent.values_list("subject", flat=True)[:LATEST_ATTEMPTS])


def expiring() -> QuerySet[Person]:
    return Person.objects.filter(expires_on__isnull=False).order_by("expires_on")


def all_figures() -> dict[str, Any]:
    return {
        "days": outcomes_by_day(),
        "retry_reasons": retry_reasons(),
        "decision_milliseconds": decision_milliseconds(),
        "often_rejected": often_rejected(),
        "slowed": dict(slowed_sources()),
        "expiring_count": expiring().count(),
        "expiring": list(expiring()[:10]),
    }
