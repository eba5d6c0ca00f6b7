"""What an admin should look into, at a door or among the enrolments, and the header's count."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts.roles import Right
from webapp.console.permissions import StaffRequest, requires
from webapp.enrolments import enrolling
from webapp.enrolments.models import Duplicate, Replacement
from webapp.notifications import alerts as station_alerts
from webapp.notifications.wording import line_of

_MOST_LISTED = 500


def count(request: StaffRequest) -> HttpResponse:
    """Give the header's count. Every page polls it, and so notices an ended session too."""
    return render(request, "parts/header_poll.html")


@requires(Right.REVIEW)
def alerts(request: StaffRequest) -> HttpResponse:
    return render(request, "alerts/alerts.html", listed_alerts(_MOST_LISTED))


def listed_alerts(most: int) -> dict[str, Any]:
    """What `alerts/list.html` needs, with no more than `most` of each sort."""
    lists: dict[str, list[Any]] = {
        "station_alerts": [(each, line_of(each)) for each in station_alerts.undismissed()[:most]],
        "duplicates": list(Duplicate.objects.select_related("person", "holder")[:most]),
        "replacements": list(Replacement.objects.select_related("person")[:most]),
    }
    return {**lists, "listed": sum(map(len, lists.values()))}


@require_POST
@requires(Right.ADMINISTER)
def dismiss(
    request: StaffRequest, model: type[Duplicate | Replacement], alert_id: int
) -> HttpResponse:
    # A colleague may have dismissed it already.
    if alert := model.objects.filter(pk=alert_id).first():
        enrolling.dismiss_alert(alert=alert, actor=request.user)
    return redirect("alerts")


@require_POST
@requires(Right.ADMINISTER)
def dismiss_station_alert(request: StaffRequest, alert_id: int) -> HttpResponse:
    with_earlier = "with_earlier" in request.POST
    station_alerts.dismiss(alert_id=alert_id, with_earlier=with_earlier, actor=request.user)
    return redirect("alerts")
