"""All that the site holds on one person, as a ZIP file."""

import json
from collections.abc import Iterator

from django.http import StreamingHttpResponse

from webapp.attempts.log import log_csv
from webapp.audit import trail
from webapp.audit.models import Action, Event
from webapp.core.exports import csv_chunks, download, zip_chunks
from webapp.core.models import row_reference
from webapp.doors.log import door_log_csv
from webapp.people.models import Person
from webapp.privacy.erasure import probes_of

_FACTS = (
    "id",
    "external_id",
    "name",
    "is_suspended",
    "suspended_on",
    "valid_from",
    "valid_from_time",
    "valid_until",
    "valid_until_time",
    "card_number",
    "has_pin",
    "is_wrist_exempt",
    "created_at",
)
_EVENT_COLUMNS = ("created_at", "actor", "action", "details")


def export_person(*, person: Person, actor: trail.AuditActor) -> StreamingHttpResponse:
    trail.record(actor, Action.PERSON_EXPORTED, person)
    return download(f"person-{person.pk}.zip", zip_chunks(_files(person)))


def _files(person: Person) -> Iterator[tuple[str, bytes]]:
    facts = {name: getattr(person, name) for name in (*_FACTS, "last_contact", "expires_on")}
    facts["groups"] = [group.name for group in person.groups.all()]
    facts["enrolments"] = list(person.enrolments.values("id", "side", "enrolled_by", "created_at"))
    facts["stopped_duplicates"] = list(person.duplicates.values("side", "created_at"))
    if person.has_consented:
        facts["consent"] = {
            name: getattr(person.consent, name) for name in ("text", "recorded_by", "recorded_at")
        }
    yield "person.json", json.dumps(facts, indent=2, default=str, ensure_ascii=False).encode()
    yield "attempts.csv", b"".join(log_csv(person.attempts.all()))
    yield "doors.csv", b"".join(door_log_csv(person.door_events.all()))
    events = Event.objects.filter(subject=row_reference(person)).values_list(*_EVENT_COLUMNS)
    yield "audit.csv", b"".join(csv_chunks(_EVENT_COLUMNS, events))
    for sample in person.samples.filter(reason="").select_related("enrolment"):
        name = f"samples/{sample.enrolment.side if sample.enrolment else 'unfinished'}/{sample.pk}"
        yield f"{name}.png", sample.unseal("image")
        if sample.template:
            yield f"{name}.template", sample.unseal("template")
    # Not the frames of failed attempts: those may be someone else's.
    for probe in probes_of(person, recognised=True).iterator(50):
        yield f"attempts/{probe.pk}.jpg", probe.unseal("image")
