"""The match log, and the page that explains an attempt."""

from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts.roles import Right
from webapp.attempts import frames, services
from webapp.attempts.log import LogFilter, export_log, filter_attempts
from webapp.attempts.models import Attempt, Decision, Probe
from webapp.attempts.pictures import may_see_reference, show_picture
from webapp.console.forms.attempts import FlagForm
from webapp.console.pages import filters_in, log_filter_context, page_of, post_data, submit_form
from webapp.console.permissions import StaffRequest, requires
from webapp.core.tokens import digest
from webapp.enrolments.models import Sample
from webapp.people.models import Person

# Past this the odds are far beyond anything that was measured.
_HIGHEST_SPOKEN_SCORE = 9


def outcome_context(request: StaffRequest, attempt: Attempt) -> dict[str, Any]:
    sample_id = attempt.reference_id if attempt.recognised else None
    matched = Sample.objects.filter(pk__in=[sample_id] if sample_id else [])
    return {
        "attempt": attempt,
        "side": next(iter(matched.values_list("enrolment__side", flat=True)), None),
        "has_probe": Probe.objects.filter(attempt=attempt).exists(),
        "may_see_reference": may_see_reference(request.user, attempt),
    }


@requires(Right.REVIEW)
def log(request: StaffRequest) -> HttpResponse:
    chosen = filters_in(request, LogFilter)
    page = page_of(request, filter_attempts(services.attempts_seen_by(request.user), **chosen))
    state = digest(str([(row.pk, row.decision, row.is_flagged) for row in page.rows]))
    context: dict[str, Any] = {"page": page, "chosen": chosen, "state": state}
    # The page asks again and again, and is left alone while nothing is new.
    if shown := request.headers.get("X-Shown"):
        if shown == state:
            return HttpResponse(status=HTTPStatus.NO_CONTENT)
        return render(request, "attempts/log_rows.html", context)
    context |= log_filter_context(chosen) | {"decisions": Decision.choices}
    return render(request, "attempts/log.html", context)


@requires(Right.REVIEW)
def export(request: StaffRequest) -> HttpResponseBase:
    return export_log(actor=request.user, **filters_in(request, LogFilter))


@requires(Right.REVIEW)
def attempt(request: StaffRequest, attempt_id: UUID) -> HttpResponse:
    attempt = get_object_or_404(Attempt, pk=attempt_id)
    form = FlagForm(post_data(request), row=attempt)
    if submit_form(form, services.flag, attempt=attempt, actor=request.user):
        messages.success(request, "The flag and the note are saved.")
        return redirect(attempt)
    people = Person.objects.in_bulk([each["person"] for each in attempt.candidates])
    context = outcome_context(request, attempt) | {
        "form": form,
        "is_review": True,
        "score_odds": _odds(attempt.score),
        "threshold_odds": _odds(attempt.threshold),
        "candidates": [(people.get(UUID(c["person"])), c["score"]) for c in attempt.candidates],
    }
    return render(request, "attempts/attempt.html", context)


@requires(Right.SEE_PEOPLE)
def picture(request: StaffRequest, attempt_id: UUID, name: str) -> HttpResponse:
    attempt = get_object_or_404(services.attempts_seen_by(request.user), pk=attempt_id)
    return show_picture(attempt=attempt, name=name, actor=request.user)


@require_POST
@requires(Right.ADMINISTER)
def delete_frame(request: StaffRequest, attempt_id: UUID) -> HttpResponse:
    attempt = get_object_or_404(Attempt, pk=attempt_id)
    frames.delete_frame(attempt=attempt, actor=request.user)
    return redirect(attempt)


def _odds(score: float | None) -> str:
    if score is None:
        return ""
    if score > _HIGHEST_SPOKEN_SCORE:
        return "less than once in a billion tries"
    tries = int(float(f"{10**score:.1g}"))
    return f"about once in {tries:,} tries" if tries > 1 else "on most tries"
