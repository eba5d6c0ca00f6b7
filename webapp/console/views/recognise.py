"""The Verify and Identify pages."""

from uuid import UUID

from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts.roles import Right
from webapp.attempts import services
from webapp.attempts.models import Attempt
from webapp.console.capturing import image_sources_in, station_choice
from webapp.console.pages import page_of
from webapp.console.permissions import StaffRequest, requires
from webapp.console.views.match_log import outcome_context
from webapp.core import jobs
from webapp.enrolments.models import Enrolment, Side, with_enrolments
from webapp.people.models import Person
from webapp.people.search import find_people, people_of, within_limits


def home(request: StaffRequest) -> HttpResponse:
    return redirect("identify" if Right.IDENTIFY in request.user.rights else "dashboard")


@requires(Right.IDENTIFY)
def identify(request: StaffRequest) -> HttpResponse:
    enrolled = people_of(request.user).filter(enrolments__is_active=True)
    context = {"anyone_enrolled": enrolled.exists(), **station_choice(request)}
    return render(request, "attempts/recognise.html", context)


@requires(Right.OPERATE)
def choose_person(request: StaffRequest) -> HttpResponse:
    people = find_people(query=(query := request.GET.get("q", "").strip()))
    people = within_limits(people, request.user)
    # A search also finds those who are not enrolled, and the page says that they are not.
    if not query:
        people = people.filter(Exists(Enrolment.objects.active().filter(person=OuterRef("pk"))))
    context = {"page": page_of(request, with_enrolments(people)), "verifying": True}
    return render(request, "people/list.html", context | {"chosen": {"q": query} if query else {}})


@requires(Right.OPERATE)
def verify(request: StaffRequest, person_id: UUID) -> HttpResponse:
    person = get_object_or_404(Person, pk=person_id)
    sides = list(person.enrolments.active().values_list("side", flat=True))
    context = {"person": person, "is_enrolled": bool(sides), **station_choice(request)}
    # After an enrolment this page is its test, and leads on to the other side.
    if (enrolled := request.GET.get("enrolled")) in sides:
        then = request.GET.get("then")
        context |= {"enrolled": enrolled, "then": then in Side.values and then}
    return render(request, "attempts/recognise.html", context)


@require_POST
@requires(Right.OPERATE)
def start(request: StaffRequest, person_id: UUID | None = None) -> HttpResponse:
    claimed = get_object_or_404(Person, pk=person_id) if person_id else None
    source = next(image_sources_in(request))
    attempt = services.prepare_attempt(claimed=claimed, station=source.station, actor=request.user)
    file = source.read_or_capture()
    return _outcome(request, services.submit_attempt(attempt=attempt, file=file))


@requires(Right.OPERATE)
def outcome(request: StaffRequest, attempt_id: UUID) -> HttpResponse:
    return _outcome(
        request, get_object_or_404(services.attempts_seen_by(request.user), pk=attempt_id)
    )


def _outcome(request: StaffRequest, attempt: Attempt) -> HttpResponse:
    jobs.wait(attempt)
    tested = request.GET.get("enrolled")
    context = outcome_context(request, attempt) | {"tested_side": tested in Side.values and tested}
    return render(request, "attempts/outcome.html", context)
