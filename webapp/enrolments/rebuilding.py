"""After a change of model, rebuild every template from its sample. It resumes where it stopped."""

import threading

from django.db.models import F, QuerySet

from webapp.core.engine import engine
from webapp.core.jobs import stopping
from webapp.enrolments.models import Enrolment
from webapp.enrolments.search import rebuild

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
    """Rebuild the templates of every enrolment that another model made.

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
    finally:
        _running.release()
