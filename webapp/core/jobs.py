"""The life of a job's row: queued on commit, claimed by one worker, and finished once."""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta
from functools import cache
from typing import TypeVar, cast
from uuid import UUID

from celery import Celery
from django.core.exceptions import ObjectDoesNotExist
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from ml.errors import PoorFrameError
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal, gone
from webapp.core.models import Job, SiteRecord
from webapp.core.outages import as_refusal
from webapp.core.queues import LIVE, LONG, send, task
from webapp.core.waiting import announce, pass_on, subscribe, wait_for_change, wait_until

logger = logging.getLogger(__name__)

_Job = TypeVar("_Job", bound=Job)
_GiveUp = Callable[[_Job, str, str], None]

# A message may have died with the broker, and a claim with its worker.
_STALLED_AFTER = {
    Job.Progress.QUEUED: timedelta(seconds=3),
    Job.Progress.RUNNING: timedelta(seconds=15),
}
# A job that kills its worker must not do so for ever.
_MOST_TRIES = 8
_FAULT = ("fault", "The server could not finish this. Try again, or call an admin.")
# Long work leaves off when this is set, and the next worker takes it up.
stopping = threading.Event()


def register(model: type[_Job], work: Callable[[_Job], None], give_up: _GiveUp[_Job]) -> type[Job]:
    def run(job_id: str) -> None:
        _run(model, job_id, work, give_up)

    task(_task_name(model), run)
    return model


def queue(job: Job) -> None:
    job.announcement = subscribe(job.pk)
    send(_queue_of(type(job)), _task_name(type(job)), job.pk)


def wait(job: Job) -> bool:
    """Wait for a job to be done, and refresh it. False if the time runs out."""
    announcement, job.announcement = job.announcement, None

    def is_done() -> bool:
        if announcement and announcement.changes:
            for name, value in announcement.changes.items():
                setattr(job, name, value)
            return True
        try:
            vars(job).update(vars(type(job)._default_manager.get(pk=job.pk)))
        except ObjectDoesNotExist:
            raise gone() from None
        return job.is_done

    # A job that has just been queued here needs no look until a worker has announced it.
    return wait_for_change(announcement, is_done) if announcement else wait_until(job.pk, is_done)


def finish(job: Job, **results: object) -> bool:
    """Mark a job as done, with its results.

    False if the row has been erased, or finished by another worker, meanwhile.
    """
    return bool(unfinished(type(job), pk=job.pk).update(progress=Job.Progress.DONE, **results))


def pass_on_results(job: Job, **results: object) -> None:
    """Spare whoever queued a finished job in this process from reading it back.

    Call it in the transaction that finishes the job, with all that differs from the queued row.
    """
    transaction.on_commit(lambda: pass_on(job.pk, {"progress": Job.Progress.DONE, **results}))


def unfinished(model: type[_Job], **filters: object) -> QuerySet[_Job]:
    return cast(QuerySet[_Job], _all_unfinished(model).filter(**filters))


def resume_stalled(model: type[Job], at_once: bool = False) -> None:
    now = timezone.now()
    for job_id, progress, touched_at in list(
        unfinished(model).values_list("pk", "progress", "touched_at")
    ):
        if at_once or abs(now - touched_at) > _STALLED_AFTER[Job.Progress(progress)]:
            stalled = unfinished(model, pk=job_id, touched_at=touched_at)
            with write_transaction():
                if stalled.update(progress=Job.Progress.QUEUED, touched_at=now):
                    send(_queue_of(model), _task_name(model), job_id)


def _run(
    model: type[_Job], job_id: str, work: Callable[[_Job], None], give_up: _GiveUp[_Job]
) -> None:
    if (job := _claim(model, job_id)) is None:
        return
    try:
        if job.tries > _MOST_TRIES:
            raise Refusal(*_FAULT)
        work(job)
    except PoorFrameError as error:
        give_up(job, error.flaw, SiteRecord.current().name_scanned_part(str(error)))
    except Refusal as refusal:
        give_up(job, refusal.code, refusal.message)
    except Exception as error:
        if as_refusal(error):
            logger.error("%s will be tried again: %s", job, error)
            return
        logger.exception("%s failed", job)
        give_up(job, *_FAULT)
    announce(job.pk)


@write_transaction()
def _claim(model: type[_Job], job_id: str) -> _Job | None:
    """Mark a queued job as running, and return it. None if it is no longer queued.

    It is written in SQL, since Django's update cannot return the row.
    """
    claim = (
        f"UPDATE {model._meta.db_table} SET progress = %s, touched_at = %s, tries = tries + 1 "
        "WHERE id = %s AND progress = %s RETURNING *"
    )
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    values = [Job.Progress.RUNNING.value, now, UUID(job_id).hex, Job.Progress.QUEUED.value]
    return next(iter(list(model._default_manager.raw(claim, values))), None)


@cache
def _all_unfinished(model: type[Job]) -> QuerySet[Job]:
    return model._default_manager.filter(progress__in=Job.UNFINISHED).order_by()


def _queue_of(model: type[Job]) -> Celery:
    return LONG if model.is_long else LIVE


def _task_name(model: type[Job]) -> str:
    return f"carpus.{model.__name__.lower()}"
