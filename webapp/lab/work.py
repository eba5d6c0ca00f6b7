"""Run a lab job in a child process, which can be killed and can take no time from a decision."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from datetime import datetime, timedelta

import msgspec
from django.utils import timezone

from ml.methods import OWN_MATCHER
from webapp.core import jobs
from webapp.core.database import release_connection, write_transaction
from webapp.core.errors import Refusal
from webapp.lab.child import ChildMessage, WorkOrder
from webapp.lab.methods import own_matcher_content
from webapp.lab.models import Evaluation, LabImage, LabJob, Trial

_SECONDS_ALLOWED = {Trial: 300, Evaluation: 6 * 3600}
_SECRET_VARIABLES = ("DATABASE_URL", "REDIS_URL", "CARPUS_BACKUP_PASSPHRASE")


def run_trial(trial: Trial) -> None:
    images = {
        f"The {role}, {image.label}": image.unseal("image")
        for role, image in (("probe", trial.probe), ("reference", trial.reference))
    }
    _run(trial, WorkOrder(_methods([trial.method]), images))


def run_evaluation(evaluation: Evaluation) -> None:
    order = WorkOrder(_methods(evaluation.methods), title=evaluation.title)
    if evaluation.archive:
        order.archive = evaluation.unseal("archive")
    if evaluation.study:
        images = evaluation.study.images_under(evaluation.bank).iterator(20)
        order.files = {image.path: image.unseal("image") for image in images}
    _run(evaluation, order)


def give_up(job: LabJob, reason: str, advice: str) -> None:
    _finish(job, reason=reason, advice=advice)


def delete_expired(now: datetime) -> None:
    LabImage.objects.filter(created_at__lt=now - timedelta(days=1)).delete()
    Evaluation.objects.filter(created_at__lt=now - timedelta(days=30)).delete()


def _methods(names: list[str]) -> dict[str, bytes]:
    return {n: own_matcher_content(n) if n.startswith(OWN_MATCHER) else b"" for n in names}


def _finish(job: LabJob, **results: object) -> None:
    with write_transaction():
        jobs.finish(job, **results, **({"archive": b""} if isinstance(job, Evaluation) else {}))


def _run(job: LabJob, order: WorkOrder) -> None:
    with subprocess.Popen(
        ["nice", "-n", "19", sys.executable, "-P", "-m", "webapp.lab.child"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={name: value for name, value in os.environ.items() if name not in _SECRET_VARIABLES},
        # Not a session of its own: Linux would then share the processor equally between the two.
        process_group=0,
    ) as child:
        try:
            message = _follow(job, child, order)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
    if message and message.result:
        job.seal("result", message.result.encode())
        _finish(job, result=job.result, percent=100, advice=message.problem)
    elif message:
        raise Refusal(
            "failed", message.problem or "The method crashed. The server's log may say why."
        )


def _follow(job: LabJob, child: subprocess.Popen[bytes], order: WorkOrder) -> ChildMessage | None:
    """Send the child its order, store its progress, and return its last message.

    It returns None if the job was cancelled, or the worker is stopping.
    """
    latest = deque([ChildMessage("Starting")], maxlen=1)

    def talk() -> None:
        assert child.stdin
        assert child.stdout
        with suppress(OSError, ValueError, msgspec.DecodeError):
            pickle.dump(order, child.stdin)
            child.stdin.flush()
            for line in child.stdout:
                latest.append(message := msgspec.json.decode(line, type=ChildMessage))
                if message.result or message.problem:
                    return

    listener = threading.Thread(target=talk, daemon=True)
    listener.start()
    deadline = time.monotonic() + _SECONDS_ALLOWED[type(job)]
    while listener.is_alive():
        with write_transaction():
            is_wanted = jobs.unfinished(type(job), pk=job.pk).update(
                touched_at=timezone.now(), stage=latest[0].stage, percent=latest[0].percent
            )
        if not is_wanted or jobs.stopping.is_set():
            return None
        if time.monotonic() > deadline:
            raise Refusal("too_slow", "The method took too long, and was stopped.")
        release_connection()
        listener.join(1)
    return latest[0]
