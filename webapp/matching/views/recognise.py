"""The Verify and Identify pages."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts.access import StaffRequest, requires
from webapp.accounts.roles import Right
from webapp.core.errors import Refusal
from webapp.core.views import page_of
from webapp.matching import attempts, jobs
from webapp.matching.models import Attempt, Enrolment, with_enrolments
from webapp.matching.views.review import outcome_context
from webapp.people.models import Person
from webapp.people.services import find_people
from webapp.stations.views.operate import station_choice, taken_station


def home(request: StaffRequest) -> HttpResponse:
    return redirect("identify" if Right.OPERATE in request.user.rights else "log")


@requires(Right.OPERATE)
def identify(request: StaffRequest) -> HttpResponse:
    context = {"anyone_enrolled": Enrolment.objects.active().exists(), **station_choice(request)}
    return render(request, "matching/recognise.html", context)


@requires(Right.OPERATE)
def choose_person(request: StaffRequest) -> HttpResponse:
    query = request.GET.get("q", "")
    people = find_people(query=query).filter(pk__in=Enrolment.objects.active().values("person"))
    page = page_of(request, with_enrolments(people))
    return render(request, "people/list.html", {"page": page, "query": query, "verifying": True})


@requires(Right.OPERATE)
def verify(request: StaffRequest, person_id: UUID) -> HttpResponse:
    context = {"person": get_object_or_404(Person, pk=person_id), **station_choice(request)}
    return render(request, "matching/recognise.html", context)


@require_POST
@requires(Right.OPERATE)
def capture(request: StaffRequest, station_id: UUID, person_id: UUID | None = None) -> HttpResponse:
    try:
        attempt = attempts.start_attempt(
            source=taken_station(request, station_id),
            claimed=get_object_or_404(Person, pk=person_id) if person_id else None,
            actor=request.user,
        )
    except Refusal as refusal:
        return render(request, "parts/problem.html", {"problem": refusal.message})
    return _outcome(request, attempt)


@requires(Right.OPERATE)
def outcome(request: StaffRequest, attempt_id: UUID) -> HttpResponse:
    return _outcome(
        request, get_object_or_404(attempts.attempts_seen_by(request.user), pk=attempt_id)
    )


def _outcome(request: StaffRequest, attempt: Attempt) -> HttpResponse:
    jobs.wait(attempt)
    return render(request, "matching/outcome.html", outcome_context(request, attempt))
