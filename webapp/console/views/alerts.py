"""Enrolments that an admin should look into, and their count in the header."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts.roles import Right
from webapp.console.permissions import StaffRequest, requires
from webapp.enrolments import enrolling
from webapp.enrolments.models import Duplicate, Replacement

_MOST_LISTED = 500


def count(request: StaffRequest) -> HttpResponse:
    """Give the header's count. Every page polls it, and so notices an ended session too."""
    return render(request, "parts/header_poll.html")


@requires(Right.REVIEW)
def alerts(request: StaffRequest) -> HttpResponse:
    context = {
        "duplicates": Duplicate.objects.select_related("person", "holder")[:_MOST_LISTED],
        "replacements": Replacement.objects.select_related("person")[:_MOST_LISTED],
    }
    return render(request, "alerts/alerts.html", context)


@require_POST
@requires(Right.ADMINISTER)
def dismiss(
    request: StaffRequest, model: type[Duplicate | Replacement], alert_id: int
) -> HttpResponse:
    # A colleague may have dismissed it already.
    if alert := model.objects.filter(pk=alert_id).first():
        enrolling.dismiss_alert(alert=alert, actor=request.user)
    return redirect("alerts")
