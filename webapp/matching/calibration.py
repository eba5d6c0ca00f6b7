"""Refit the model's calibration on this site's enrolments."""

from dataclasses import asdict

from ml.evaluation.refit import MOST_HANDS, refit, stranger_merits
from webapp.matching.engine import engine
from webapp.matching.models import Enrolment, SiteCalibration
from webapp.matching.search import Shelf


def calibrate_site() -> list[str]:
    """What was found, in sentences. The result counts from the next attempt on."""
    # The ids are random, so this is a fair sample, and the same one each time.
    owners = dict(
        Enrolment.objects.active().order_by("pk").values_list("pk", "person")[:MOST_HANDS]
    )
    hands = [(owners[key], templates) for key, templates in Shelf().fetch(owners).items()]
    result = refit(stranger_merits(hands), engine().model.calibration)
    if result.calibration != engine().model.calibration:
        SiteCalibration.objects.create(
            model_version=engine().model_version, **asdict(result.calibration)
        )
    return [f"{len(hands)} enrolled wrists were compared.", *result.findings]
