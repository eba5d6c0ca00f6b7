from webapp.celery import app
from webapp.matching import attempts, enrolments, erasure, jobs, samples
from webapp.matching.models import Attempt, Enrolment, Sample
from webapp.matching.search import index


@app.task(name=jobs.task_name(Attempt))
def decide_attempt(attempt_id: str) -> None:
    jobs.run(Attempt, attempt_id, attempts.decide, attempts.ask_to_retry)


@app.task(name=jobs.task_name(Sample))
def examine_sample(sample_id: str) -> None:
    jobs.run(Sample, sample_id, samples.examine, samples.reject)


@app.task(name=jobs.task_name(Enrolment))
def activate_enrolment(enrolment_id: str) -> None:
    jobs.run(Enrolment, enrolment_id, enrolments.activate, enrolments.reject)


@app.task
def load_index() -> None:
    index.catch_up()


@app.task
def tidy() -> None:
    erasure.delete_expired()


def resume_work() -> None:
    tidy.delay()
    load_index.delay()
    for model in (Sample, Enrolment, Attempt):
        jobs.resume(model)
