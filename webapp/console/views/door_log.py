"""The door log, and each person's first in and last out."""

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render

from webapp.accounts.roles import Right
from webapp.console.pages import filters_in, log_filter_context, page_of
from webapp.console.permissions import StaffRequest, requires
from webapp.doors.daily_times import (
    DailyTimesExportFilter,
    DailyTimesFilter,
    daily_times,
    day_asked_for,
    export_daily_times,
)
from webapp.doors.log import (
    ENTRY_KINDS,
    ORDER_KINDS,
    DoorLogFilter,
    export_door_log,
    filter_events,
)
from webapp.stations.models import StationEvent


@requires(Right.REVIEW)
def log(request: StaffRequest) -> HttpResponse:
    chosen = filters_in(request, DoorLogFilter)
    context = log_filter_context(chosen) | {
        "page": page_of(request, filter_events(**chosen).prefetch_related("station", "person")),
        "kinds": StationEvent.Kind.choices,
        "entry_kinds": ENTRY_KINDS,
        "order_kinds": ORDER_KINDS,
    }
    return render(request, "doors/door_log.html", context)


@requires(Right.REVIEW)
def export(request: StaffRequest) -> HttpResponseBase:
    return export_door_log(actor=request.user, **filters_in(request, DoorLogFilter))


@requires(Right.REVIEW)
def days(request: StaffRequest) -> HttpResponse:
    chosen = filters_in(request, DailyTimesFilter)
    context = log_filter_context(chosen) | {
        "page": page_of(request, daily_times(**chosen)),
        "day": day_asked_for(**chosen),
    }
    return render(request, "doors/daily_times.html", context)


@requires(Right.REVIEW)
def export_days(request: StaffRequest) -> HttpResponseBase:
    return export_daily_times(actor=request.user, **filters_in(request, DailyTimesExportFilter))
