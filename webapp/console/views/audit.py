from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts.roles import Right
from webapp.audit import verification
from webapp.audit.filters import EventFilter, find_events
from webapp.audit.models import Action
from webapp.console.pages import filters_in, page_of
from webapp.console.permissions import StaffRequest, requires
from webapp.reports.sentences import sentences_of


@requires(Right.REVIEW)
def log(request: StaffRequest) -> HttpResponse:
    chosen = filters_in(request, EventFilter)
    page = page_of(request, find_events(**chosen))
    context = {
        "page": page,
        "sentences": sentences_of(page.rows),
        "chosen": chosen,
        "actions": sorted(Action.choices, key=lambda choice: choice[1]),
    }
    return render(request, "audit/log.html", context)


@require_POST
@requires(Right.REVIEW)
def verify(request: StaffRequest) -> HttpResponse:
    verdict = verification.verify()
    (messages.error if verdict.problems else messages.success)(request, str(verdict))
    return redirect("audit-log")
