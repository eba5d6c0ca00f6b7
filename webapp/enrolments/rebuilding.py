"""After a change of model, rebuild every template from its sample. It resumes where it stopped."""

import threading
from contextlib import suppress

from django.db.models import F, QuerySet

from ml.errors import PoorFrameError
from webapp.core.engine import engine
from webapp.core.jobs import stopping
from webapp.core.vault import VaultError
from webapp.enrolments import damage
from webapp.enrolments.models import Enrolment, Sample
from webapp.enrolments.samples import template_of
from webapp.enrolments.search import enrolled_samples, rebuild

_BATCH = 500
# The pause leaves the interpreter and the database to live decisions.
_PAUSE_SECONDS = 0.01
_running = threading.Lock()


def enrolments_to_rebuild() -> QuerySet[Enrolment]:
    version = engine().model_version
    # Two ranges of the index, where "not equal" would read every row.
    rows = Enrolment.objects.active()
    return rows.filter(model_version__lt=version) | rows.filter(model_version__gt=version)


def rebuild_all() -> None:
    """Rebuild the templates of every enrolment that another model made, or that is damaged.

    Those who came most recently go first, since they are the likeliest to come again.
    """
    if not _running.acquire(blocking=False):
        return
    try:
        waiting = enrolments_to_rebuild().order_by(F("person__last_contact").desc(nulls_last=True))
        while batch := list(waiting.only("person_id", "side")[:_BATCH]):
            for enrolment in batch:
                if stopping.wait(_PAUSE_SECONDS):
                    return
                rebuild(enrolment)
        for enrolment in list(Enrolment.objects.active().filter(reason=damage.DAMAGED)):
            _repair(enrolment)
    finally:
        _running.release()


def _repair(enrolment: Enrolment) -> None:
    """Make a damaged enrolment's templates again, from those of its images that still open."""
    for sample in list(enrolled_samples().filter(enrolment=enrolment)):
        sample.model_version = ""
        with suppress(VaultError, PoorFrameError, Sample.DoesNotExist):
            template_of(sample)
    rebuild(enrolment)
