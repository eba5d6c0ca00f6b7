"""The site's settings, and what another threshold would have made of recent attempts."""

from collections import Counter
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from ml.engine.score import search_threshold
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core.database import writing
from webapp.core.errors import Refusal
from webapp.core.models import SiteRecord
from webapp.matching.models import RECOGNISED, Attempt, Enrolment
from webapp.oversight.figures import LATEST
from webapp.people.models import Person

SETTINGS = ("part", "threshold", "probe_days", "biometric_months")


@dataclass(frozen=True)
class Preview:
    threshold: int
    false_match_rate: str
    recognised: int
    newly_rejected: int
    newly_recognised: int


@writing()
def change_settings(*, actor: trail.Who, **changes: Any) -> SiteRecord:
    site = SiteRecord.current()
    changes = {name: value for name, value in changes.items() if getattr(site, name) != value}
    if "part" in changes and Enrolment.objects.active().exists():
        message = (
            f"People are enrolled by the {site.part}, and would no longer match. Remove them first."
        )
        raise Refusal("people_enrolled", message, HTTPStatus.CONFLICT)
    if "biometric_months" in changes:
        # Retention gives notice again, under the new period.
        Person.objects.filter(expires_on__isnull=False).update(expires_on=None)
    if changes:
        SiteRecord.objects.update(**changes)
        trail.record(actor, Action.SITE_CHANGED, site, **changes)
    return SiteRecord.current()


def threshold_previews() -> list[Preview]:
    latest = Attempt.objects.values_list("score", "searched", "decision")[:LATEST]
    scored = [(score, size, decision in RECOGNISED) for score, size, decision in latest if score]
    previews = []
    for threshold, rate in SiteRecord.FALSE_MATCH_RATES.items():
        counts = Counter(
            (was, score >= search_threshold(threshold, size)) for score, size, was in scored
        )
        kept, lost, gained = counts[True, True], counts[True, False], counts[False, True]
        previews.append(Preview(threshold, rate, kept + gained, lost, gained))
    return previews
