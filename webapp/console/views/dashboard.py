from django.http import HttpResponse
from django.shortcuts import render

from webapp.accounts.roles import Right
from webapp.attempts.models import Decision
from webapp.attempts.windows import stations_to_clean
from webapp.console.permissions import StaffRequest, requires
from webapp.console.views.alerts import listed_alerts
from webapp.enrolments.damage import damaged_enrolments
from webapp.enrolments.models import Enrolment
from webapp.enrolments.rebuilding import enrolments_to_rebuild
from webapp.notifications.models import Recipient
from webapp.reports import chart, figures
from webapp.reports.names import names_of
from webapp.stations.factors import doors_left_open_to_prints
from webapp.stations.models import Station

_MOST_LISTED = 10


@requires(Right.REVIEW)
def dashboard(request: StaffRequest) -> HttpResponse:
    found = figures.all_figures()
    names = names_of(found["slowed"])
    unusable = Enrolment.objects.active().filter(reason="unusable").select_related("person")
    context = found | {
        "today": found["days"][-1],
        "bars": chart.bars(found["days"]),
        "has_attempts": any(day.total for day in found["days"]),
        "decisions": Decision.choices,
        "retries": [(why.replace("_", " "), n) for why, n in found["retry_reasons"].items()],
        "slowed": [(names[source], runs) for source, runs in found["slowed"].items()],
        "stations": Station.objects.in_use(),
        **listed_alerts(_MOST_LISTED),
        "open_to_prints": doors_left_open_to_prints(),
        "to_clean": stations_to_clean(),
        "to_rebuild": enrolments_to_rebuild().count(),
        "unusable": unusable[:_MOST_LISTED],
        "damaged": damaged_enrolments().select_related("person")[:_MOST_LISTED],
        "unreached": Recipient.objects.exclude(problem=""),
        "latest": figures.LATEST_ATTEMPTS,
    }
    return render(request, "dashboard/dashboard.html", context)
