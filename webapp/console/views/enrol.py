"""The pages on which an operator enrols someone."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from ml.evaluation.datasets import SUFFIXES
from webapp.accounts.roles import Right
from webapp.console.capturing import image_sources_in, station_choice
from webapp.console.memos import Memo
from webapp.console.permissions import StaffRequest, requires
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.enrolments import enrolling, samples
from webapp.enrolments.from_folder import enrol_folder
from webapp.enrolments.models import Sample, Side
from webapp.people.models import Person
from webapp.people.search import people_of


@requires(Right.OPERATE)
def enrol(request: StaffRequest, person_id: UUID, side: str) -> HttpResponse:
    person = _person(person_id, side)
    if not person.has_consented:
        return redirect(person)
    remembered = _memo(request, person, side).read() or []
    taken = list(person.samples.pending().filter(pk__in=remembered))
    context = _context(request, person, side, taken) | station_choice(request)
    if taken:
        context["problem"] = "These captures were taken earlier, and are not saved yet."
    return render(request, "enrolments/enrol.html", context)


@require_POST
@requires(Right.OPERATE)
def change_samples(request: StaffRequest, person_id: UUID, side: str) -> HttpResponse:
    """Add a capture or some files to the samples on the page, or drop one to take it again."""
    person, problems = _person(person_id, side), []
    taken = _taken(request, person)
    if len(taken) < len(_ids(request)):
        problems.append("Some of the earlier captures were too old, and have been deleted.")
    if dropped := request.POST.get("retake"):
        for sample in taken:
            if str(sample.pk) == dropped:
                samples.discard_sample(sample=sample)
        taken = _taken(request, person)
    for source in () if dropped else image_sources_in(request):
        try:
            samples.require_may_take_sample(person=person, taken=taken)
            file = source.read_or_capture()
            taken.append(samples.take_sample(person=person, file=file, taken=taken))
        except Refusal as refusal:
            problems.append(source.label + refusal.message)
    _memo(request, person, side).write([str(sample.pk) for sample in taken])
    context = _context(request, person, side, taken) | {"problem": " ".join(problems)}
    return render(request, "enrolments/samples.html", context)


@require_POST
@requires(Right.OPERATE)
def save(request: StaffRequest, person_id: UUID, side: str) -> HttpResponse:
    person = _person(person_id, side)
    try:
        enrolment = enrolling.enrol_samples(
            person=person,
            side=side,
            ids=_ids(request),
            actor=request.user,
            replace="replace" in request.POST,
        )
        is_enrolled = enrolling.await_enrolment(enrolment)
    except Refusal as refusal:
        context = _context(request, person, side, _taken(request, person)) | {
            "problem": refusal.message,
            "asks_to_replace": refusal.code == enrolling.ANOTHER_WRIST,
        }
        return render(request, "enrolments/samples.html", context)
    if not is_enrolled:
        messages.warning(
            request, "The enrolment is still being checked. It appears below once it has passed."
        )
        return HttpResponseClientRedirect(person.get_absolute_url())
    query = {"enrolled": side, "then": request.GET.get("then", "")}
    return HttpResponseClientRedirect(reverse("verify", args=[person.pk], query=query))


@require_POST
@requires(Right.ADMINISTER)
def remove(request: StaffRequest, person_id: UUID, side: str) -> HttpResponse:
    person = _person(person_id, side)
    with write_transaction():
        present = person.enrolments.active().filter(side=side).first()
        if present and request.POST.get("enrolment") not in (None, str(present.pk)):
            messages.warning(
                request, "Nothing was removed: this side has just been enrolled again."
            )
        elif present:
            enrolling.remove_enrolment(person=person, side=side, actor=request.user)
    return redirect(person)


@requires(Right.OPERATE)
def captured_frame(request: StaffRequest, sample_id: UUID) -> HttpResponse:
    """Show a sample that is being enrolled.

    An operator sees a sample only until it is enrolled.
    """
    pending = Sample.objects.pending().filter(person__in=people_of(request.user))
    sample = get_object_or_404(pending, pk=sample_id)
    png = samples.read_sample_image(sample=sample, actor=request.user)
    return HttpResponse(png, content_type="image/png")


@requires(Right.OPERATE)
def from_folder(request: StaffRequest) -> HttpResponse:
    if request.method != "POST":
        context = {"suffixes": " ".join(SUFFIXES), "most": settings.MAX_SAMPLES}
        return render(request, "enrolments/from_folder.html", context)
    folder = request.POST.get("folder", "")[-300:].replace("\0", "")
    files = request.FILES.getlist("images")
    try:
        outcome = enrol_folder(folder=folder, files=files, actor=request.user)
    except Refusal as refusal:
        return JsonResponse({"is_done": False, "detail": refusal.message})
    return JsonResponse({"is_done": True, "detail": outcome})


def _person(person_id: UUID, side: str) -> Person:
    if side not in Side.values:
        raise Http404
    return get_object_or_404(Person, pk=person_id)


def _memo(request: StaffRequest, person: Person, side: str) -> Memo:
    """The samples that this operator has taken so far, for when the page is opened again."""
    return Memo(request, f"samples {person.pk} {side}")


def _ids(request: StaffRequest) -> list[UUID]:
    try:
        return [UUID(sample_id) for sample_id in request.POST.getlist("sample")]
    except ValueError:
        raise BadRequest from None


def _taken(request: StaffRequest, person: Person) -> list[Sample]:
    return list(person.samples.pending().filter(pk__in=_ids(request)))


def _context(
    request: StaffRequest, person: Person, side: str, taken: list[Sample]
) -> dict[str, Any]:
    odd = samples.odd_ones_out(taken)
    return {
        "person": person,
        "side": side,
        "samples": [(sample, sample in odd) for sample in taken],
        "blanks": samples.POSES[len(taken) :],
        "all_agree": not odd,
    }
