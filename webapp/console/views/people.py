from uuid import UUID

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db.models import Count
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from webapp.access import groups as access_groups
from webapp.accounts.roles import Right
from webapp.attempts import throttle
from webapp.console.forms.people import (
    AccessForm,
    ConsentForm,
    GroupForm,
    ImportForm,
    NameForm,
    PersonForm,
)
from webapp.console.pages import page_of, post_data, submit_form
from webapp.console.permissions import StaffRequest, requires
from webapp.enrolments.models import Side, with_enrolments
from webapp.people import consent, services
from webapp.people.importing.plan import import_people
from webapp.people.models import ConsentText, Group, Person
from webapp.people.search import find_people
from webapp.privacy import erasure
from webapp.privacy.export import export_person

_ROWS_IN_PREVIEW = 100


@requires(Right.SEE_PEOPLE)
def people(request: StaffRequest) -> HttpResponse:
    query = request.GET.get("q", "")
    page = page_of(request, with_enrolments(find_people(query=query)))
    return render(request, "people/list.html", {"page": page, "query": query})


@requires(Right.OPERATE)
def add_person(request: StaffRequest) -> HttpResponse:
    text = ConsentText.objects.latest()
    form = PersonForm(post_data(request), initial={"version": text.version})
    if person := submit_form(form, services.add_person, actor=request.user):
        return redirect(person)
    return render(request, "people/add.html", {"form": form, "statement": text})


@requires(Right.SEE_PEOPLE)
def person(request: StaffRequest, person_id: UUID) -> HttpResponse:
    person = get_object_or_404(Person, pk=person_id)
    enrolments = {enrolment.side: enrolment for enrolment in person.enrolments.active()}
    context = {
        "person": person,
        "sides": [(side, enrolments.get(side)) for side in Side],
        "is_enrolled": bool(enrolments),
        "consent_text": ConsentText.objects.latest(),
        "is_throttled": throttle.is_throttled(person),
    }
    return render(request, "people/person.html", context)


@requires(Right.OPERATE)
def rename(request: StaffRequest, person_id: UUID) -> HttpResponse:
    person = get_object_or_404(Person, pk=person_id)
    form = NameForm(post_data(request), initial=vars(person))
    if submit_form(form, services.rename_person, person=person, actor=request.user):
        return redirect(person)
    return render(request, "people/edit.html", {"form": form, "title": f"Name and ID of {person}"})


@require_POST
@requires(Right.OPERATE)
def record_consent(request: StaffRequest, person_id: UUID) -> HttpResponse:
    person = get_object_or_404(Person, pk=person_id)
    if not (form := ConsentForm(request.POST)).is_valid():
        raise BadRequest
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
    present = services.access_of(person, list(person.groups.all()))
    form = AccessForm(post_data(request), initial=present)
    if submit_form(form, services.change_access, person=person, actor=request.user):
        return redirect(person)
    return render(request, "people/edit.html", {"form": form, "title": f"Access of {person}"})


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
    access_groups.remove_group(group=get_object_or_404(Group, pk=group_id), actor=request.user)
    return redirect("groups")


@requires(Right.ADMINISTER)
def import_file(request: StaffRequest) -> HttpResponse:
    """Preview an import, or apply it.

    The browser sends the file again to confirm, so that no list of names waits on the server.
    """
    form = ImportForm(post_data(request), request.FILES or None)
    if not form.is_bound:
        return render(request, "people/import.html", {"form": form})
    if not form.is_valid():
        return render(
            request, "parts/problem.html", {"problem": "Choose a file that is not empty."}
        )
    plan = import_people(
        content=form.cleaned_data["file"].read(),
        date_order=form.cleaned_data["date_order"],
        actor=request.user,
        is_preview="confirm" not in request.POST,
    )
    if plan.is_applied:
        messages.success(request, f"Added {plan.added:,} people and changed {plan.changed:,}.")
        return HttpResponseClientRedirect(reverse("people"))
    rows = plan.refused_rows or sorted(plan.rows, key=lambda row: row.outcome == "unchanged")
    context = {"plan": plan, "rows": rows[:_ROWS_IN_PREVIEW], "total": len(rows)}
    return render(request, "people/import_preview.html", context)
