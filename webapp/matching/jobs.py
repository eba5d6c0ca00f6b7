"""The life of a job's row: queued on commit, claimed once, finished once."""

import logging
from collections.abc import Callable
from http import HTTPStatus
from typing import TypeVar

from django.core.exceptions import ObjectDoesNotExist
from django.db import transaction

from ml.errors import PoorFrameError
from webapp.celery import app
from webapp.core.errors import Refusal
from webapp.core.waiting import announce, wait_until
from webapp.matching.models import Job

logger = logging.getLogger(__name__)

_Job = TypeVar("_Job", bound=Job)


def task_name(model: type[Job]) -> str:
    return f"carpus.{model.__name__.lower()}"


def queue(job: Job) -> None:
    """The broker gets the id alone, never an image."""
    transaction.on_commit(lambda: app.send_task(task_name(type(job)), [str(job.pk)]))


def wait(job: Job) -> bool:
    """True, with the job refreshed, if it was finished in time."""
    unfinished = type(job)._default_manager.filter(pk=job.pk).exclude(progress=Job.Progress.DONE)
    if not wait_until(job.pk, lambda: not unfinished.exists()):
        return False
    try:
        job.refresh_from_db()
    except ObjectDoesNotExist:
        message = "What this request made has since been erased or replaced."
        raise Refusal("gone", message, HTTPStatus.CONFLICT) from None
    return True


def run(
    model: type[_Job],
    job_id: str,
    work: Callable[[_Job], None],
    give_up: Callable[[_Job, str, str], None],
) -> None:
    """Do `work`, unless another delivery of the task has claimed the row."""
    row = model._default_manager.filter(pk=job_id)
    claimed = row.filter(progress=Job.Progress.QUEUED).update(progress=Job.Progress.RUNNING)
    if not claimed or (job := row.first()) is None:
        return
    try:
        work(job)
    except PoorFrameError as error:
        give_up(job, error.flaw, str(error))
    except Refusal as refusal:
        give_up(job, refusal.code, refusal.message)
    except Exception:
        logger.exception("%s failed", job)
        give_up(job, "fault", "The server could not finish this. Try again, or call an admin.")
    finally:
        announce(job.pk)


def finish(job: Job, **results: object) -> bool:
    """False if the row has been erased meanwhile. It is never brought back."""
    running = type(job)._default_manager.filter(pk=job.pk, progress=Job.Progress.RUNNING)
    return bool(running.update(progress=Job.Progress.DONE, **results))


def resume(model: type[Job]) -> None:
    """At start: queue again what the last run left unfinished."""
    unfinished = model._default_manager.filter(progress__in=["queued", "running"])
    unfinished.update(progress=Job.Progress.QUEUED)
    for job in unfinished.only("pk"):
        queue(job)
