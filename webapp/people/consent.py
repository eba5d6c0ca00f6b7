"""Record consent, and keep the versions of its text."""

from collections.abc import Iterable
from http import HTTPStatus

from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core import idempotency
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.people.models import Consent, ConsentText, Person
from webapp.people.search import require_not_erased


def require_consent(person: Person) -> None:
    """Refuse unless the person has consented.

    It asks the database, since they may have withdrawn after the request began.
    """
    if not Consent.objects.filter(person=person).exists():
        raise Refusal("no_consent", "Record this person's consent first.", HTTPStatus.CONFLICT)


FIRST_CONSENT_TEXT = (
    "I agree that near-infrared images of my wrist or hand, and the vein templates made from them, "
    "are stored and used to recognise me at this site. I can withdraw at any time, and they will "
    "then be erased."
)


@write_transaction()
def record_consent(*, person: Person, version: int | None, actor: AuditActor) -> None:
    """Record and audit a person's consent.

    `version` is that of the text which they were shown. None stands for the present one.
    """
    require_not_erased(person)
    [consent] = store_consents([person], version, actor)
    person.consent = consent
    idempotency.record_effect(person)
    trail.record(actor, Action.CONSENT_GIVEN, person, version=consent.text_id)


def store_consents(
    people: Iterable[Person], version: int | None, actor: AuditActor
) -> list[Consent]:
    """Store these people's consent to the present text. Call it in a transaction."""
    text = ConsentText.objects.latest()
    if version not in (None, text.version):
        message = "The consent text has just changed. Reload the page, and show them the new one."
        raise Refusal("consent_outdated", message, HTTPStatus.CONFLICT)
    return Consent.objects.bulk_create(
        (Consent(person_id=each.pk, text_id=text.pk, recorded_by=str(actor)) for each in people),
        update_conflicts=True,
        update_fields=["text", "recorded_by", "recorded_at"],
        unique_fields=["person"],
    )


@write_transaction()
def add_consent_text(*, text: str, actor: AuditActor) -> ConsentText:
    added = ConsentText.objects.create(text=text)
    idempotency.record_effect(added)
    trail.record(actor, Action.CONSENT_TEXT_ADDED, added, version=added.version)
    return added
