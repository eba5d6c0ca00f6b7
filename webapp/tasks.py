"""Every Celery task. Each is safe to run twice."""

import logging
from functools import partial

from django.contrib.sessions.models import Session

from webapp.attempts import decisions, windows
from webapp.attempts.models import Attempt
from webapp.core import clock, health, idempotency, jobs
from webapp.core.database import write_transaction
from webapp.core.models import COPY_NOTICE, SiteRecord
from webapp.core.queues import LIVE, LONG, send, task
from webapp.enrolments import enrolling, rebuilding, samples
from webapp.enrolments.models import Enrolment, Sample
from webapp.enrolments.search import index
from webapp.lab import work as lab
from webapp.lab.models import Evaluation, Trial
from webapp.notifications import alerts, delivery, messages, outages
from webapp.privacy import pending, retention

logger = logging.getLogger(__name__)

_JOBS = [
    jobs.register(
        Attempt,
        partial(decisions.decide, on_decided=delivery.queue_deliveries),
        partial(decisions.ask_to_retry, on_decided=delivery.queue_deliveries),
    ),
    jobs.register(Sample, samples.check_sample, samples.reject),
    jobs.register(Enrolment, enrolling.activate, enrolling.reject),
    jobs.register(Trial, lab.run_trial, lab.give_up),
    jobs.register(Evaluation, lab.run_evaluation, lab.give_up),
]


def sweep() -> None:
    for model in _JOBS:
        jobs.resume_stalled(model)
    index.catch_up()
    health.record_worker_heartbeat()


def send_alerts() -> None:
    outages.watch_stations()
    alerts.raise_alerts()
    messages.queue_due()


def delete_expired() -> None:
    now = clock.trusted_now()
    lab.delete_expired(now)
    idempotency.delete_expired(now)
    delivery.delete_expired(now)
    alerts.delete_expired(now)
    Session.objects.filter(expire_date__lt=now).delete()
    retention.apply_retention(now)
    pending.finish_erasures()


task("carpus.sweep", sweep)
task("carpus.tidy", delete_expired)
task(pending.TASK, pending.finish_erasures)
task("carpus.check_windows", windows.check_windows)
task("carpus.rebuild", rebuilding.rebuild_all)
task("carpus.retry_webhooks", delivery.queue_due)
task(delivery.TASK, delivery.deliver_due)
task("carpus.send_alerts", send_alerts)
task(messages.TASK, messages.tell)


def start_work(is_only_worker: bool) -> None:
    """Take up unfinished jobs, and start the regular tasks.

    The only worker need not wait to see whether another is still busy with a job.
    """
    if SiteRecord.current().is_copy:
        logger.warning(COPY_NOTICE)
    if is_only_worker:
        for model in _JOBS:
            jobs.resume_stalled(model, at_once=True)
        with write_transaction():
            delivery.release_leases()
            messages.release_leases()
    send(LIVE, "carpus.sweep")
    send(LONG, "carpus.rebuild")
    send(LONG, "carpus.tidy")
