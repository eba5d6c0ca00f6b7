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
from webapp.people.search import find_people


def home(request: StaffRequest) -> HttpResponse:
    return redirect("identify" if Right.OPERATE in request.user.rights else "dashboard")


@requires(Right.OPERATE)
def identify(request: StaffRequest) -> HttpResponse:
    context = {"anyone_enrolled": Enrolment.objects.active().exists(), **station_choice(request)}
    return render(request, "attempts/recognise.html", context)


@requires(Right.OPERATE)
def choose_person(request: StaffRequest) -> HttpResponse:
    query = request.GET.get("q", "")
    people = find_people(query=query).filter(
        Exists(Enrolment.objects.active().filter(person=OuterRef("pk")))
    )
    page = page_of(request, with_enrolments(people))
    return render(request, "people/list.html", {"page": page, "query": query, "verifying": True})


@requires(Right.OPERATE)
def verify(request: StaffRequest, person_id: UUID) -> HttpResponse:
    context = {"person": get_object_or_404(Person, pk=person_id), **station_choice(request)}
    # After an enrolment this page is its test, and leads on to the other side.
    context |= {
        step: s for step in ("enrolled", "then") if (s := request.GET.get(step)) in Side.values
    }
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
    return render(request, "attempts/outcome.html", outcome_context(request, attempt))
