"""Find the bank of LEDs under which a station sees veins best."""

from dataclasses import dataclass
from http import HTTPStatus

from ml.engine.quality import vein_area_and_depth
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core.database import write_transaction
from webapp.core.engine import engine
from webapp.core.errors import Refusal
from webapp.core.images import decode_frame
from webapp.stations import messaging
from webapp.stations.captures import request_capture
from webapp.stations.models import Station


@dataclass(frozen=True)
class BankTrial:
    """How a wrist looked under one bank of LEDs.

    `contrast` is how much darker the veins are than the skin around them, in percent.
    """

    bank: int
    skin_level: int = 0
    contrast: float = 0
    problem: str = ""


def calibrate_banks(*, station: Station, actor: trail.AuditActor) -> list[BankTrial]:
    """Capture under each bank of LEDs, and keep the bank that shows the veins best.

    Nothing is stored unless every bank gave a usable frame: a wrist that is taken away halfway
    would otherwise leave the choice to whichever banks came first. The frames are not kept.
    """
    _require_no_skin_check(station)
    trials = [_try(station, bank) for bank in sorted(station.reported.get("banks", ()))]
    if is_complete(trials):
        with write_transaction():
            _require_no_skin_check(station)
            station.bank = max(trials, key=lambda trial: trial.contrast).bank
            station.save(update_fields=["bank"])
            trail.record(actor, Action.STATION_CALIBRATED, station, bank=station.bank)
            messaging.on_commit(lambda: messaging.send_settings(station))
    return trials


def is_complete(trials: list[BankTrial]) -> bool:
    return bool(trials) and not any(trial.problem for trial in trials)


def _require_no_skin_check(station: Station) -> None:
    station.refresh_from_db(fields=["skin_limits"])
    if station.skin_check:
        message = "The skin check holds for the bank in use. Switch it off before you calibrate."
        raise Refusal("skin_check_on", message, HTTPStatus.CONFLICT)


def _try(station: Station, bank: int) -> BankTrial:
    try:
        survey = engine().survey(decode_frame(request_capture(station=station, bank=bank).png))
    except Refusal as refusal:
        return BankTrial(bank, problem=refusal.message)
    if survey.flaw:
        return BankTrial(bank, problem=survey.flaw.advice)
    assert survey.limb
    assert survey.segmentation
    _, depth = vein_area_and_depth(survey.limb, survey.segmentation)
    return BankTrial(bank, int(survey.limb.canvas[survey.limb.mask > 0].mean()), 100 * depth)
