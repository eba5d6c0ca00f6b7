"""Prove on a station that it tells skin from paper, and switch that check on or off.

The bridge measures the veins' contrast under a second bank of LEDs, over that under the usual one.
"""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import timedelta
from http import HTTPStatus

from django.utils import timezone

from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core.database import write_transaction
from webapp.core.engine import engine
from webapp.core.errors import Refusal
from webapp.core.images import decode_frame
from webapp.stations import messaging
from webapp.stations.captures import request_capture
from webapp.stations.models import SkinCheck, SkinTrial, Station
from webapp.stations.skin_limits import Separation, separate

Kind = SkinTrial.Kind
TRIALS_NEEDED = {Kind.FLAT_PRINT: 2, Kind.WRAPPED_PRINT: 2, Kind.WRIST: 5}
# Older trials may have been made with other LEDs.
_TRIALS_COUNT_FOR = timedelta(days=1)


def trials_of(station: Station) -> list[SkinTrial]:
    since = timezone.now() - _TRIALS_COUNT_FOR
    return list(station.skin_trials.filter(bank=station.bank_in_use, created_at__gt=since))


def kinds_still_needed(trials: Sequence[SkinTrial]) -> list[Kind]:
    kinds = [trial.kind for trial in trials]
    return [kind for kind, needed in TRIALS_NEEDED.items() if kinds.count(kind) < needed]


def separations(station: Station, trials: Sequence[SkinTrial]) -> list[tuple[int, Separation]]:
    """Each other bank that gave enough measurements, with the best first."""
    found = []
    for bank in station.other_banks:
        measured = [trial for trial in trials if str(bank) in trial.ratios]
        if not kinds_still_needed(measured):
            prints = [trial.ratios[str(bank)] for trial in measured if trial.kind != Kind.WRIST]
            wrists = [trial.ratios[str(bank)] for trial in measured if trial.kind == Kind.WRIST]
            found.append((bank, separate(prints=prints, wrists=wrists)))
    return sorted(found, key=lambda each: (each[1].limits is not None, each[1].gap), reverse=True)


def why_impossible(station: Station) -> str:
    """Why the check cannot be set up on this station, or nothing if it can."""
    if not station.reported:
        return "The station has not connected yet."
    if station.has_own_lamp:
        return "This camera has its own lamp, and the check needs two banks of LEDs."
    if station.needs_update:
        return "Update the station's bridge first."
    if not station.other_banks:
        return "The check needs a second bank of LEDs, such as 740 nm beside 860 nm."
    return ""


def add_trial(*, station: Station, kind: Kind) -> None:
    """Measure what is held up, under every bank. The frames are not kept."""
    if reason := why_impossible(station):
        raise Refusal("no_skin_check", reason, HTTPStatus.CONFLICT)
    captured = request_capture(station=station, skin_banks=station.other_banks)
    # A print in which the engine finds no veins proves nothing, since it could open nothing.
    if flaw := engine().survey(decode_frame(captured.png)).flaw:
        hint = "" if kind == Kind.WRIST else " Many inkjet inks are invisible in infrared."
        raise Refusal(flaw.value, flaw.advice + hint)
    if not captured.skin:
        message = "The veins could not be compared. Hold still, and keep daylight off the station."
        raise Refusal("skin_unmeasured", message)
    station.skin_trials.create(kind=kind, bank=captured.bank, ratios=captured.skin)


def clear_trials(*, station: Station) -> None:
    station.skin_trials.all().delete()


@write_transaction()
def switch_on(*, station: Station, actor: trail.AuditActor) -> None:
    station.refresh_from_db()
    if station.skin_check:
        return
    found = separations(station, trials_of(station))
    if not (found and (limits := found[0][1].limits)):
        message = "The check stays off: prints and wrists have not been shown to be far apart."
        raise Refusal("not_far_apart", message, HTTPStatus.CONFLICT)
    check = SkinCheck(station.bank_in_use, found[0][0], *limits)
    store(station=station, limits=asdict(check))
    trail.record(actor, Action.SKIN_CHECK_CHANGED, station, limits=asdict(check))
    messaging.on_commit(lambda: messaging.send_settings(station))


@write_transaction()
def switch_off(*, station: Station, actor: trail.AuditActor) -> None:
    station.refresh_from_db()
    if station.skin_check:
        store(station=station, limits={})
        trail.record(actor, Action.SKIN_CHECK_CHANGED, station, limits={})


def store(*, station: Station, limits: dict[str, float]) -> None:
    """The limits hold for one bank, so that becomes the station's own."""
    station.skin_limits, station.bank = limits, int(limits.get("bank", station.bank))
    station.save(update_fields=["skin_limits", "bank"])
    clear_trials(station=station)
