"""The pictures that explain an attempt. Drawn on request, so that an erasure leaves none behind."""

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404

from ml.arrays import Array
from ml.engine.pictures import vein_picture
from ml.errors import PoorFrameError
from ml.images import encode_jpeg
from webapp.accounts.models import Actor
from webapp.accounts.roles import Right
from webapp.attempts.models import Attempt, Probe
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core.engine import engine
from webapp.core.images import decrypt_frame

PICTURES = ("frame", "veins", "overlay", "reference")


def may_see_reference(actor: Actor, attempt: Attempt) -> bool:
    """Whether the actor may see the enrolled sample that an attempt came closest to.

    After a miss, the reference would show an impostor what to aim for.
    """
    return Right.REVIEW in actor.rights or attempt.recognised is not None


def show_picture(*, attempt: Attempt, name: str, actor: Actor) -> HttpResponse:
    if name in ("overlay", "reference") and not may_see_reference(actor, attempt):
        raise PermissionDenied
    try:
        pixels = _draw(attempt, name)
    except PoorFrameError:
        raise Http404 from None
    shows_reference = name in ("overlay", "reference") and attempt.reference
    owner = attempt.reference.person if shows_reference else attempt.person  # type: ignore[union-attr]
    trail.record(actor, Action.IMAGE_VIEWED, owner or attempt, attempt=attempt.pk, picture=name)
    return HttpResponse(encode_jpeg(pixels), content_type="image/jpeg")


def _draw(attempt: Attempt, name: str) -> Array:
    if name == "reference" and attempt.reference:
        return decrypt_frame(attempt.reference)
    frame = decrypt_frame(get_object_or_404(Probe, attempt=attempt))
    if name == "frame":
        return frame
    if name == "veins":
        return vein_picture(engine().read(frame).segmentation)
    if name == "overlay" and attempt.reference:
        return engine().overlay(frame, decrypt_frame(attempt.reference))
    raise Http404
