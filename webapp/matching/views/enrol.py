"""The page on which an operator enrols a wrist from three captures."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from webapp.accounts.access import StaffRequest, requires
from webapp.accounts.roles import Right
from webapp.core.errors import Refusal
from webapp.matching import enrolments
from webapp.matching.models import Sample, Side
from webapp.matching.samples import capture_sample
from webapp.people.models import Person
from webapp.stations.views.operate import station_choice, taken_station

_CAPTURES = 3


@requires(Right.OPERATE)
def enrol(request: StaffRequest, person_id: UUID, side: str) -> HttpResponse:
    person = _person(person_id, side)
    if not person.has_consented:
        return redirect(person)
    context = {"person": person, "side": side, "slots": _slots([]), **station_choice(request)}
    return render(request, "matching/enrol.html", context)


@require_POST
@requires(Right.OPERATE)
def capture(request: StaffRequest, person_id: UUID, side: str, station_id: UUID) -> HttpResponse:
    person = _person(person_id, side)
    try:
        taken = [UUID(sample_id) for sample_id in request.POST.getlist("sample")]
    except ValueError:
        raise BadRequest from None
    problem = ""
    try:
        taken.append(capture_sample(person=person, station=taken_station(request, station_id)).pk)
        if len(taken) >= _CAPTURES:
            complete, taken = taken, []
            _finish(request, person, side, complete)
            return HttpResponseClientRedirect(person.get_absolute_url())
    except Refusal as refusal:
        problem = refusal.message
    return render(request, "matching/samples.html", {"slots": _slots(taken), "problem": problem})


@requires(Right.OPERATE)
def captured_frame(request: StaffRequest, sample_id: UUID) -> HttpResponse:
    """An operator sees a sample only until it is enrolled."""
    sample = get_object_or_404(Sample, pk=sample_id, enrolment=None, reason="")
    return HttpResponse(sample.unseal("image"), content_type="image/png")


def _person(person_id: UUID, side: str) -> Person:
    if side not in Side.values:
        raise Http404
    return get_object_or_404(Person, pk=person_id)


def _slots(taken: list[UUID]) -> list[UUID | None]:
    return [*taken, *[None] * (_CAPTURES - len(taken))]


def _finish(request: StaffRequest, person: Person, side: str, ids: list[UUID]) -> None:
    enrolment = enrolments.enrol_samples(person=person, side=side, ids=ids, actor=request.user)
    if enrolments.await_enrolment(enrolment):
        messages.success(request, f"The {side} wrist is enrolled.")
    else:
        messages.warning(request, "The enrolment is still being checked. Reload in a moment.")
