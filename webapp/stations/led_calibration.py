"""Find the bank of LEDs under which a station sees veins best."""

from dataclasses import dataclass

from ml.engine.quality import vein_area_and_depth
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core.database import write_transaction
from webapp.core.engine import engine
from webapp.core.errors import Refusal
from webapp.core.images import decode_frame
from webapp.stations import messaging
from webapp.stations.captures import capture_frame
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

    The bridge exposes each capture for the skin. The frames are not kept.
    """
    trials = [_try(station, bank) for bank in sorted(station.reported.get("banks", ()))]
    if usable := [trial for trial in trials if not trial.problem]:
        station.bank = max(usable, key=lambda trial: trial.contrast).bank
        with write_transaction():
            station.save(update_fields=["bank"])
            trail.record(actor, Action.STATION_CALIBRATED, station, bank=station.bank)
            messaging.on_commit(lambda: messaging.send_settings(station))
    return trials


def _try(station: Station, bank: int) -> BankTrial:
    try:
        survey = engine().survey(decode_frame(capture_frame(station=station, bank=bank)))
    except Refusal as refusal:
        return BankTrial(bank, problem=refusal.message)
    if survey.flaw:
        return BankTrial(bank, problem=survey.flaw.advice)
    assert survey.limb
    assert survey.segmentation
    _, depth = vein_area_and_depth(survey.limb, survey.segmentation)
    return BankTrial(bank, int(survey.limb.canvas[survey.limb.mask > 0].mean()), 100 * depth)
