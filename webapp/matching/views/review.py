"""The match log, and the pictures that explain an attempt."""

from typing import Any
from uuid import UUID

from django.core.exceptions import BadRequest, PermissionDenied
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render

from ml.engine.pictures import overlay_picture, vein_picture
from ml.errors import PoorFrameError
from ml.images import encode_png
from webapp.accounts.access import StaffRequest, requires
from webapp.accounts.roles import Right
from webapp.core.views import page_of
from webapp.matching.attempts import attempts_seen_by, may_see_reference
from webapp.matching.engine import engine
from webapp.matching.frames import frame_of
from webapp.matching.log import LogFilter
from webapp.matching.models import Attempt, Decision, Probe
from webapp.people.models import Person
from webapp.stations.models import Station

# Past this the odds are far beyond anything that was measured.
_HIGHEST_SPOKEN_SCORE = 9


def outcome_context(request: StaffRequest, attempt: Attempt) -> dict[str, Any]:
    return {
        "attempt": attempt,
        "has_probe": Probe.objects.filter(attempt=attempt).exists(),
        "may_see_reference": may_see_reference(request.user, attempt),
    }


@requires(Right.REVIEW)
def log(request: StaffRequest) -> HttpResponse:
    chosen = LogFilter(data=request.GET)
    if not chosen.is_valid():
        raise BadRequest
    context = {
        "page": page_of(request, attempts_seen_by(request.user).filter(**chosen.validated_data)),
        "chosen": chosen.validated_data,
        "person": Person.objects.filter(pk=chosen.validated_data.get("person")).first(),
        "decisions": Decision.choices,
        "stations": Station.objects.all(),
    }
    return render(request, "matching/log.html", context)


@requires(Right.REVIEW)
def attempt(request: StaffRequest, attempt_id: UUID) -> HttpResponse:
    attempt = get_object_or_404(attempts_seen_by(request.user), pk=attempt_id)
    context = outcome_context(request, attempt)
    context |= {"score_odds": _odds(attempt.score), "threshold_odds": _odds(attempt.threshold)}
    return render(request, "matching/attempt.html", context)


@requires(Right.SEE_PEOPLE)
def picture(request: StaffRequest, attempt_id: UUID, name: str) -> HttpResponse:
    """Drawn on request, so that erasing a sample leaves no picture of it behind."""
    attempt = get_object_or_404(attempts_seen_by(request.user), pk=attempt_id)
    if name == "overlay" and not may_see_reference(request.user, attempt):
        raise PermissionDenied
    pixels = frame_of(get_object_or_404(Probe, attempt=attempt))
    try:
        if name == "veins":
            pixels = vein_picture(engine().read(pixels))
        elif name == "overlay" and attempt.reference:
            pixels = overlay_picture(engine(), pixels, frame_of(attempt.reference))
        elif name != "frame":
            raise Http404
    except PoorFrameError:
        raise Http404 from None
    return HttpResponse(encode_png(pixels), content_type="image/png")


def _odds(score: float | None) -> str:
    if score is None:
        return ""
    if score > _HIGHEST_SPOKEN_SCORE:
        return "less than once in a billion tries"
    tries = int(float(f"{10**score:.1g}"))
    return f"about once in {tries:,} tries" if tries > 1 else "on most tries"
