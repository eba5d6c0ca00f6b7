"""Start a verify or an identify, flag it, and say who may see it."""

from http import HTTPStatus

from django.conf import settings
from django.db.models import Q, QuerySet

from webapp.accounts.models import Actor, ApiKey
from webapp.accounts.roles import Right
from webapp.attempts import throttle
from webapp.attempts.models import Attempt, Probe
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core import idempotency, jobs
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal, busy
from webapp.core.images import encode_probe
from webapp.core.models import row_reference
from webapp.core.waiting import wait_until
from webapp.enrolments.models import Enrolment
from webapp.people.models import Person
from webapp.people.search import people_of
from webapp.stations.awaiting import await_wrist
from webapp.stations.captures import capture_frame
from webapp.stations.holding import held_for_call
from webapp.stations.models import Station


def prepare_attempt(
    *, claimed: Person | None, station: Station | None, actor: Actor | Station
) -> Attempt:
    """Make an unsaved verify of the `claimed` person, or an identify if there is none.

    Call it before capturing. It may refuse, and it pauses a caller who has missed too often.
    """
    if isinstance(actor, Actor):
        actor.require_station(station.pk if station else None)
    attempt = Attempt(
        kind=Attempt.Kind.VERIFY if claimed else Attempt.Kind.IDENTIFY,
        person=claimed,
        station=station,
        actor=row_reference(actor),
        actor_name=str(actor),
    )
    if not claimed:
        throttle.delay_identify(attempt)
    elif station:
        _require_enrolled(claimed)
    return attempt


def submit_attempt(*, attempt: Attempt, file: bytes, pin_digest: bytes = b"") -> Attempt:
    """Store a prepared attempt with its image file, and queue it for a decision."""
    # Dated from before any pause or capture, so that an erasure meanwhile counts against it.
    claimed, probe = attempt.person, Probe(attempt=attempt, created_at=attempt.touched_at)
    probe.seal("image", encode_probe(file))
    if pin_digest:
        attempt.second_factor = Attempt.SecondFactor.PIN
        probe.seal("pin_digest", pin_digest)

    @write_transaction()
    def save() -> bool:
        undecided = list(jobs.unfinished(Attempt).values_list("person", flat=True))
        if len(undecided) >= settings.MAX_BACKLOG:
            raise busy()
        if claimed:
            _require_enrolled(claimed)
            if not throttle.may_start_verify(claimed, undecided.count(claimed.pk)):
                return False
        attempt.save(force_insert=True)
        probe.save(force_insert=True)
        idempotency.record_effect(attempt)
        jobs.queue(attempt)
        return True

    if not wait_until((claimed or attempt).pk, save):
        raise busy()
    return attempt


def attempt_at_station(*, claimed: Person | None, station: Station, key: ApiKey) -> Attempt:
    """Wait for a good wrist at a station, capture it, and queue it for a decision."""
    if claimed:
        _require_enrolled(claimed)
    with held_for_call(station=station, key=key) as hold:
        await_wrist(hold)
        attempt = prepare_attempt(claimed=claimed, station=station, actor=key)
        file = capture_frame(station=station)
    return submit_attempt(attempt=attempt, file=file)


def _require_enrolled(person: Person) -> None:
    if not Enrolment.objects.filter(person=person.pk, is_active=True).exists():
        raise Refusal("not_enrolled", "This person is not enrolled.", HTTPStatus.CONFLICT)


def attempts_seen_by(actor: Actor) -> QuerySet[Attempt]:
    """The attempts that this actor may see.

    Those who may not review the log still get the outcome of their own attempts.
    """
    attempts = Attempt.objects.prefetch_related("person", "station")
    if actor.has_group_limit:
        attempts = attempts.filter(Q(person=None) | Q(person__in=people_of(actor)))
    return attempts if Right.REVIEW in actor.rights else attempts.filter(actor=row_reference(actor))


@write_transaction()
def flag(*, attempt: Attempt, is_flagged: bool, note: str, actor: Actor) -> None:
    details = {"is_flagged": is_flagged, "note_changed": note != attempt.note}
    before = {"is_flagged": attempt.is_flagged}
    attempt.is_flagged, attempt.note = is_flagged, note
    attempt.save(update_fields=["is_flagged", "note"])
    trail.record(actor, Action.ATTEMPT_FLAGGED, attempt, **details, before=before)
