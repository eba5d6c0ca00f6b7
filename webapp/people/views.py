from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts.access import StaffRequest, requires
from webapp.accounts.roles import Right
from webapp.core.errors import Refusal
from webapp.core.views import page_of
from webapp.matching.models import Side, with_enrolments
from webapp.people import services
from webapp.people.models import Person


class PersonForm(forms.Form):
    name = forms.CharField(max_length=200, widget=forms.TextInput({"autofocus": True}))
    external_id = forms.CharField(
        label="ID", max_length=100, help_text="The number that your other records use for them."
    )
    consent = forms.BooleanField(
        required=False,
        label="They have read this statement and agree to it",
        help_text=services.CONSENT_TEXT,
    )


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
