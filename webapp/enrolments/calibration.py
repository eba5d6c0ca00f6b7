"""Refit the model's calibration on this site's enrolments."""

from dataclasses import asdict

from ml.evaluation.refit import MOST_HANDS, refit, stranger_merits
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core.database import write_transaction
from webapp.core.engine import scoring_engine
from webapp.core.models import SiteRecord
from webapp.enrolments.models import Enrolment
from webapp.enrolments.search import TemplateLoader


def calibrate_site() -> list[str]:
    """Tighten the calibration if need be, and return what was found in sentences.

    The result counts from the next attempt on.
    """
    # The ids are random, so this is a fair sample, and the same one each time.
    owners = dict(
        Enrolment.objects.active().order_by("pk").values_list("pk", "person")[:MOST_HANDS]
    )
    hands = [(owners[key], templates) for key, templates in TemplateLoader().fetch(owners).items()]
    scoring = scoring_engine()
    result = refit(stranger_merits(scoring, hands), scoring.model.calibration)
    if result.calibration != scoring.model.calibration:
        with write_transaction():
            site, fitted = SiteRecord.current(), asdict(result.calibration)
            site.calibrations[version := scoring.model_version] = fitted
            site.save(update_fields=["calibrations"])
            trail.record(
                trail.COMMAND_LINE, Action.SITE_CALIBRATED, site, model_version=version, **fitted
            )
    return [f"{len(hands)} enrolled wrists were compared.", *result.findings]
