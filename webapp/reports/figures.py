"""The dashboard's figures. Each reads an index alone, or the latest attempts alone."""

import statistics
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from webapp.attempts.models import Attempt, Decision
from webapp.audit.models import Action, Event
from webapp.core.days import start_of_day
from webapp.people.models import Person

DAYS = 14
LATEST_ATTEMPTS = 2000
_LEAST_REJECTIONS, _LEAST_REJECTED_SHARE = 3, 0.25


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
    """Find the people whose latest verifies often failed.

    Identifies do not count, since a failed one does not say whose it was.
    """
    latest = Attempt.objects.values("pk")[:LATEST_ATTEMPTS]
    tallies = (
        Attempt.objects.filter(pk__in=latest, kind=Attempt.Kind.VERIFY)
        .values_list("person")
        .annotate(
            rejections=Count("pk", Q(decision__in=[Decision.NO_MATCH, Decision.RETRY])),
            verifies=Count("pk"),
        )
        .filter(rejections__gte=_LEAST_REJECTIONS)
        .order_by("-rejections")
    )
    often = [row for row in tallies if row[0] and row[1] >= _LEAST_REJECTED_SHARE * row[2]][:10]
    people = Person.objects.in_bulk([row[0] for row in often])
    return [RejectedPerson(people[row[0]], row[1], row[2]) for row in often if row[0] in people]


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
