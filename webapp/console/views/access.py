"""Hours and holidays, and who may pass where."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from webapp.access import hours
from webapp.access.models import Holiday, Hours
from webapp.access.overview import (
    MomentFilter,
    StationPeople,
    StationPeopleFilter,
    verdicts_for_person,
)
from webapp.accounts.roles import Right
from webapp.console.forms.access import HolidayForm, HoursForm
from webapp.console.pages import filters_in, page_of, post_data, submit_form
from webapp.console.permissions import StaffRequest, requires
from webapp.people.models import Person
from webapp.people.validity import spell_limit
from webapp.stations.models import Station

_MOST_SUGGESTED = 20


@requires(Right.ADMINISTER)
def station_hours(request: StaffRequest, station_id: UUID) -> HttpResponse:
    station = get_object_or_404(Station.objects.in_use(), pk=station_id)
    form = HoursForm(post_data(request), row=station)
    if submit_form(form, hours.set_hours, station=station, actor=request.user):
        messages.success(request, "The hours are saved.")
        return redirect("station-hours", station.pk)
    in_use = Hours.objects.values("text").annotate(count=Count("*")).order_by("-count", "text")
    context = {"form": form, "station": station, "in_use": in_use[:_MOST_SUGGESTED]}
    return render(request, "access/hours.html", context)


@requires(Right.ADMINISTER)
def holidays(request: StaffRequest) -> HttpResponse:
    form = HolidayForm(post_data(request))
    if holiday := submit_form(form, hours.add_holiday, actor=request.user):
        messages.success(request, f"{holiday} is a holiday.")
        return redirect("holidays")
    today, listed = timezone.localdate(), Holiday.objects.all()
    context = {
        "form": form,
        "holidays": [*listed.filter(last_day__gte=today), *listed.filter(last_day__lt=today)],
        "today": today,
    }
    return render(request, "access/holidays.html", context)


@require_POST
@requires(Right.ADMINISTER)
def remove_holiday(request: StaffRequest, holiday_id: UUID) -> HttpResponse:
    # A colleague may have removed it already.
    if holiday := Holiday.objects.filter(pk=holiday_id).first():
        hours.remove_holiday(holiday=holiday, actor=request.user)
    return redirect("holidays")


@requires(Right.SEE_PEOPLE)
def person_doors(request: StaffRequest, person_id: UUID) -> HttpResponse:
    person, chosen = get_object_or_404(Person, pk=person_id), filters_in(request, MomentFilter)
    context = {
        "person": person,
        "chosen": chosen,
        "verdicts": verdicts_for_person(person, **chosen),
        "valid_from": spell_limit(person.starts),
        "valid_until": spell_limit(person.ends),
    }
    return render(request, "access/person_doors.html", context)


@requires(Right.REVIEW)
def station_people(request: StaffRequest, station_id: UUID) -> HttpResponse:
    station = get_object_or_404(Station.objects.in_use(), pk=station_id)
    people = StationPeople(station, **(chosen := filters_in(request, StationPeopleFilter)))
    page = page_of(request, people.found)
    context = {
        "station": station,
        "chosen": chosen,
        "page": page,
        "verdicts": people.verdicts(page.rows),
        "let_in": people.rule.people_let_in(station).count(),
        "allows_everybody": people.rule.allows_everybody(station),
    }
    return render(request, "access/station_people.html", context)
