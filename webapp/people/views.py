from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts.access import StaffRequest, requires
from webapp.accounts.roles import Right
from webapp.core.errors import Refusal
from webapp.core.views import page_of
from webapp.matching.models import Side, with_enrolments
from webapp.people import services
from webapp.people.forms import AccessForm, GroupForm, PersonForm
from webapp.people.models import Group, Person


@requires(Right.SEE_PEOPLE)
def people(request: StaffRequest) -> HttpResponse:
    query = request.GET.get("q", "")
    page = page_of(request, with_enrolments(services.find_people(query=query)))
    return render(request, "people/list.html", {"page": page, "query": query})


@requires(Right.OPERATE)
def add_person(request: StaffRequest) -> HttpResponse:
    form = PersonForm(request.POST or None)
    if form.is_valid():
        try:
            return redirect(services.add_person(actor=request.user, **form.cleaned_data))
        except Refusal as refusal:
            form.add_error("external_id", refusal.message)
    return render(request, "people/add.html", {"form": form})


@requires(Right.SEE_PEOPLE)
def person(request: StaffRequest, person_id: UUID) -> HttpResponse:
    person = get_object_or_404(Person, pk=person_id)
    enrolments = {enrolment.side: enrolment for enrolment in person.enrolments.active()}
    context = {
        "person": person,
        "sides": [(side, enrolments.get(side)) for side in Side],
        "is_enrolled": bool(enrolments),
        "consent_text": services.CONSENT_TEXT,
    }
    return render(request, "people/person.html", context)


@require_POST
@requires(Right.OPERATE)
def record_consent(request: StaffRequest, person_id: UUID) -> HttpResponse:
    person = get_object_or_404(Person, pk=person_id)
    services.record_consent(person=person, actor=request.user)
    return redirect(person)


@requires(Right.ADMINISTER)
def erase_person(request: StaffRequest, person_id: UUID) -> HttpResponse:
    person = get_object_or_404(Person, pk=person_id)
    if request.method != "POST":
        return render(request, "people/erase.html", {"person": person})
    services.erase_person(person=person)
    messages.success(request, "The person and their biometrics have been erased.")
    return redirect("people")


@requires(Right.ADMINISTER)
def edit_access(request: StaffRequest, person_id: UUID) -> HttpResponse:
    person = get_object_or_404(Person, pk=person_id)
    form = AccessForm(request.POST if request.method == "POST" else None, instance=person)
    if form.is_valid():
        return redirect(form.save())
    return render(request, "people/access.html", {"form": form, "person": person})


@requires(Right.ADMINISTER)
def groups(request: StaffRequest) -> HttpResponse:
    form = GroupForm(request.POST or None)
    if form.is_valid():
        form.save()
        return redirect("groups")
    counted = Group.objects.annotate(size=Count("people")).order_by("name")
    return render(request, "people/groups.html", {"form": form, "groups": counted})
