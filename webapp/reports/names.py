"""Put today's names to the ids in the audit log."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from django.db.models import QuerySet

from webapp.accounts.models import ApiKey, Staff
from webapp.attempts.models import Attempt
from webapp.core.days import spell_moment
from webapp.core.models import row_reference
from webapp.lab.models import Study, Subject
from webapp.notifications.models import Recipient, Webhook
from webapp.people.models import Group, Person
from webapp.stations.models import Station


def _attempt(attempt: Attempt) -> str:
    return f"the {attempt.kind} of {spell_moment(attempt.created_at)}"


def _webhook(webhook: Webhook) -> str:
    return f"the webhook {str(webhook.pk)[:8]} to {webhook.host}"


_NAMED: dict[str, tuple[QuerySet[Any], Callable[[Any], str]]] = {
    "apikey": (ApiKey.objects.all(), str),
    "attempt": (Attempt.objects.all(), _attempt),
    "group": (Group.objects.all(), str),
    "person": (Person.objects.all(), lambda person: person.name_and_id),
    "recipient": (Recipient.objects.all(), str),
    "staff": (Staff.objects.all(), str),
    "station": (Station.objects.all(), str),
    "study": (Study.objects.all(), lambda study: f"the study {study}"),
    "subject": (Subject.objects.select_related("study"), lambda s: f"subject {s} of {s.study}"),
    "webhook": (Webhook.objects.all(), _webhook),
}
# For what has no row, or no longer has one. `{}` stands for its id.
_UNNAMED = {
    "": "an unknown user",
    "command line": "The command line",
    "evaluation": "the evaluation {:.8}",
    "group": "#{}",
    "labimage": "the lab's image {:.8}",
    "matcher": "the matcher {}",
    "nobody": "Someone",
    "person": "an erased person ({:.8})",
    "restore": "A restore",
    "siterecord": "the site",
    "studyimage": "a study's image {:.8}",
    "system": "Carpus",
}


def names_of(references: Iterable[str]) -> dict[str, str]:
    names, wanted = {}, defaultdict(list)
    for each in references:
        kind, _, row_id = each.partition(":")
        names[each] = _UNNAMED.get(kind, f"the {kind} {{:.8}}" if row_id else kind).format(row_id)
        wanted[kind].append(row_id)
    for kind in wanted.keys() & _NAMED.keys():
        rows, name = _NAMED[kind]
        names |= {row_reference(row): name(row) for row in rows.filter(pk__in=wanted[kind])}
    return names
