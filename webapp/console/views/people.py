from uuid import UUID

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db.models import Count
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from webapp.access import groups as access_groups
from webapp.accounts.roles import Right
from webapp.attempts import throttle
from webapp.console.forms.people import (
    AccessForm,
    ConsentForm,
    GroupForm,
    PersonForm,
    RenameForm,
)
from webapp.console.pages import filters_in, page_of, post_data, refusal_as_message, submit_form
from webapp.console.permissions import StaffRequest, requires
from webapp.enrolments.models import Side, with_enrolments
from webapp.people import consent, services
from webapp.people.access import change_access
from webapp.people.models import ConsentText, Group, Person
from webapp.people.search import (
    AccessState,
    PeopleFilter,
    filter_people,
    people_with_clashing_ids,
)
from webapp.people.validity import spell_limit
from webapp.privacy import erasure
from webapp.privacy.export import export_person

_MOST_CLASHES_SHOWN = 40


@requires(Right.SEE_PEOPLE)
def people(request: StaffRequest) -> HttpResponse:
    chosen = filters_in(request, PeopleFilter)
    found = filter_people(**chosen, actor=request.user)
    may_change = Right.ADMINISTER in request.user.rights
    context = {
        "page": page_of(request, with_enrolments(found)),
        "chosen": chosen,
        "groups": Group.objects.all(),
        "states": AccessState.choices,
        "may_change": may_change,
        "clashing": people_with_clashing_ids()[:_MOST_CLASHES_SHOWN] if may_change else (),
    }
    return render(request, "people/list.html", context)


@requires(Right.ADD_PEOPLE)
def add_person(request: StaffRequest) -> HttpResponse:
    text = ConsentText.objects.latest()
    form = PersonForm(post_data(request), initial={"version": text.version})
    if person := submit_form(form, services.add_person, actor=request.user):
        return redirect(person)
    form.ask_again_for(text)
    return render(request, "people/add.html", {"form": form, "statement": text})


@requires(Right.SEE_PEOPLE)
def person(request: StaffRequest, person_id: UUID) -> HttpResponse:
    person = get_object_or_404(Person, pk=person_id)
    enrolments = {enrolment.side: enrolment for enrolment in person.enrolments.active()}
    context = {
        "person": person,
        "sides": [(side, enrolments.get(side)) for side in Side],
        "valid_from": spell_limit(person.starts),
        "valid_until": spell_limit(person.ends),
        "is_enrolled": bool(enrolments),
        "consent_text": ConsentText.objects.latest(),
        "is_throttled": throttle.is_throttled(person),
    }
    return render(request, "people/person.html", context)


@requires(Right.OPERATE)
def rename(request: StaffRequest, person_id: UUID) -> HttpResponse:
    person = get_object_or_404(Person, pk=person_id)
    form = RenameForm(post_data(request), row=person)
    if submit_form(form, services.rename_person, person=person, actor=request.user):
        return redirect(person)
    return render(request, "people/edit.html", {"form": form, "title": f"Name and ID of {person}"})


@require_POST
@requires(Right.OPERATE)
def record_consent(request: StaffRequest, person_id: UUID) -> HttpResponse:
    person = get_object_or_404(Person, pk=person_id)
    if not (form := ConsentForm(request.POST)).is_valid():
        raise BadRequest
    with refusal_as_message(request):
        consent.record_consent(person=person, actor=request.user, **form.cleaned_data)
    return redirect(person)


@require_POST
@requires(Right.OPERATE)
def reset_tries(request: StaffRequest, person_id: UUID) -> HttpResponse:
    person = get_object_or_404(Person, pk=person_id)
    throttle.reset(person=person, actor=request.user)
    return redirect(person)


@requires(Right.ADMINISTER)
def erase_person(request: StaffRequest, person_id: UUID) -> HttpResponse:
    person = get_object_or_404(Person, pk=person_id)
    if request.method != "POST":
        return render(request, "people/erase.html", {"person": person})
    erasure.erase_person(
        person=person, actor=request.user, has_withdrawn="withdrawn" in request.POST
    )
    messages.success(request, "The person and their biometrics have been erased.")
    return redirect("people")


@require_POST
@requires(Right.ADMINISTER)
def export(request: StaffRequest, person_id: UUID) -> HttpResponseBase:
    return export_person(person=get_object_or_404(Person, pk=person_id), actor=request.user)


@requires(Right.ADMINISTER)
def edit_access(request: StaffRequest, person_id: UUID) -> HttpResponse:
    person = get_object_or_404(Person, pk=person_id)
    form = AccessForm(post_data(request), row=person)
    if submit_form(form, change_access, person=person, actor=request.user):
        return redirect(person)
    return render(
        request, "people/edit.html", {"form": form, "title": f"Access of {person.name_and_id}"}
    )


@requires(Right.ADMINISTER)
def groups(request: StaffRequest) -> HttpResponse:
    form = GroupForm(post_data(request))
    if submit_form(form, services.add_group, actor=request.user):
        return redirect("groups")
    counted = Group.objects.annotate(size=Count("people")).order_by("name")
    return render(request, "people/groups.html", {"form": form, "groups": counted})


@require_POST
@requires(Right.ADMINISTER)
def remove_group(request: StaffRequest, group_id: int) -> HttpResponse:
    group = get_object_or_404(Group, pk=group_id)
    with refusal_as_message(request):
        access_groups.remove_group(group=group, actor=request.user)
    return redirect("groups")
