"""Record consent, and keep the versions of its text."""

from collections.abc import Callable, Sequence
from http import HTTPStatus

from webapp.audit import trail
from webapp.audit.models import Action, Event
from webapp.audit.trail import AuditActor
from webapp.core import idempotency
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.core.models import row_reference
from webapp.core.tokens import digest
from webapp.people.models import Consent, ConsentText, ErasedId, Person, fold_id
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
    present = ConsentText.objects.latest().version
    if version not in (None, present):
        message = "The consent text has just changed. Show them the new one, and ask again."
        raise Refusal("consent_outdated", message, HTTPStatus.CONFLICT)
    idempotency.record_effect(person)
    [person.consent] = store_consents([person], present, actor)


def store_consents(people: Sequence[Person], version: int, actor: AuditActor) -> list[Consent]:
    """Store and audit these people's consent to a text. Call it in a transaction."""
    trail.record_each(
        actor, Action.CONSENT_GIVEN, ((each, {"version": version}) for each in people)
    )
    return Consent.objects.bulk_create(
        (Consent(person_id=each.pk, text_id=version, recorded_by=str(actor)) for each in people),
        update_conflicts=True,
        update_fields=["text", "recorded_by", "recorded_at"],
        unique_fields=["person"],
    )


def remember_erasure(person: Person) -> None:
    """Keep a digest of the ID of someone who is being erased. Call it in that transaction."""
    erased = ErasedId()
    erased.seal("digest", digest(fold_id(person.external_id)).encode())
    erased.save()


def has_untraced_erasures() -> bool:
    """Whether someone was erased under release 0.1.0, which kept no digest of their ID."""
    erasures = Event.objects.filter(action__in=[Action.PERSON_ERASED, Action.CONSENT_WITHDRAWN])
    return erasures.count() > ErasedId.objects.count()


def ended_consents() -> Callable[[str, Person | None], bool]:
    """Make a test of whether someone with an ID was once erased, or a person's consent ran out.

    A file cannot show that such a person has agreed again.
    """
    erased = {row.unseal("digest").decode() for row in ErasedId.objects.iterator()}
    expiries = Event.objects.filter(action=Action.BIOMETRICS_EXPIRED)
    expired = set(expiries.values_list("subject", flat=True))
    return lambda external_id, person: (
        digest(fold_id(external_id)) in erased or row_reference(person or "") in expired
    )


@write_transaction()
def add_consent_text(*, text: str, actor: AuditActor) -> ConsentText:
    """Add a version of the consent text, unless the present one has these very words."""
    if (present := ConsentText.objects.latest()).text.split() == text.split():
        idempotency.record_effect(present)
        return present
    added = ConsentText.objects.create(text=text)
    idempotency.record_effect(added)
    trail.record(actor, Action.CONSENT_TEXT_ADDED, added, version=added.version)
    return added
