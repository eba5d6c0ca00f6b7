from dataclasses import replace
from datetime import timedelta

import pytest
from django.conf import settings
from django.core.management import call_command
from django.utils import timezone

from ml.engine.template import FORMAT_VERSION
from tests.support.frames import ADA, BEN, png
from tests.support.processes import eventually
from tests.webapp.conftest import data_folder_bytes, outcome, refusal
from webapp import tasks
from webapp.attempts import decisions
from webapp.attempts.models import Attempt, Probe
from webapp.core.models import SiteRecord
from webapp.core.queues import LIVE
from webapp.core.vault import VaultError
from webapp.enrolments import enrolling, rebuilding, search
from webapp.enrolments.calibration import calibrate_site
from webapp.enrolments.models import Enrolment, Sample
from webapp.notifications.delivery import queue_deliveries
from webapp.people.models import Person
from webapp.privacy.erasure import erase_person


def test_the_migrations_are_complete(site):
    call_command("makemigrations", "--check", "--dry-run")


def test_no_image_template_or_key_is_readable_in_the_data_folder(api, engine):
    api.verify(api.enrolled("Ada", ADA), png(ADA, 2))
    sample, stored = Sample.objects.first(), data_folder_bytes()
    assert (sample.model_version, sample.template_format) == (engine.model_version, FORMAT_VERSION)
    assert bytes(sample.image[:40]) in stored
    key = settings.SITE.master_key
    secrets = (b"IHDR", b"JFIF", sample.unseal("template")[:40], key, key.hex().encode())
    assert not any(secret in stored for secret in secrets)


def test_a_template_moved_to_another_row_or_person_opens_nothing(api):
    ada, ben = api.enrolled("Ada", ADA), api.enrolled("Ben", BEN)
    bens = Sample.objects.filter(person=ben)
    Sample.objects.filter(person=ada).update(template=bens.first().template)
    assert api.verify(ada, png(BEN, 2)).json()["decision"] != "match"
    assert api.identify(png(BEN, 2)).json()["person"] == ben
    bens.update(enrolment=Enrolment.objects.get(person=ada))
    assert api.verify(ada, png(BEN, 2)).json()["decision"] != "match"
    bens.update(person=ada)
    assert api.verify(ada, png(BEN, 2)).json()["decision"] != "match"
    with pytest.raises(VaultError):
        Sample.objects.last().unseal("image")


def test_erasing_leaves_nothing_of_the_person_but_a_nameless_log(api):
    ada = api.enrolled("Ada Erasable", ADA)
    api.identify(png(ADA, 2))
    traces = [b"Ada Erasable", b"ada erasable", bytes(Probe.objects.get().image[:40])]
    traces += [bytes(sample.template[:40]) for sample in Sample.objects.all()]
    assert api.delete(f"/api/v1/people/{ada}/").status_code == 204
    assert not any(trace in data_folder_bytes() for trace in traces)
    assert list(Attempt.objects.values_list("decision", "person")) == [("match", None)]
    assert api.identify(png(ADA, 2)).json()["decision"] == "no_match"
    assert api.verify(ada, png(ADA, 2)).status_code == 404


def test_someone_erased_while_the_engine_runs_is_not_let_in(api, monkeypatch):
    ada = api.enrolled("Ada", ADA)

    def compare_then_erase(*arguments):
        found = search.search_person(*arguments)
        for person in Person.objects.all():
            erase_person(person=person, actor="test")
        return found

    monkeypatch.setattr(decisions, "search_person", compare_then_erase)
    assert api.verify(ada, png(ADA, 2)).json()["decision"] == "no_match"


@pytest.mark.parametrize("step", ["fetch", "candidates"])
def test_a_wrist_that_is_enrolled_again_during_its_search_matches(api, monkeypatch, step):
    ada, usual = api.enrolled("Ada", ADA), getattr(search.TemplateLoader, step)

    def enrol_again_first(*arguments):
        monkeypatch.undo()
        assert api.enrol(ada, png(ADA, 3)).status_code == 201
        return usual(*arguments)

    for recognise in (api.identify, lambda file: api.verify(ada, file)):
        monkeypatch.setattr(search.TemplateLoader, step, enrol_again_first)
        assert outcome(recognise(png(ADA, 2))) == ("match", ada)


def test_a_template_that_does_not_open_is_a_fault_until_it_is_repaired(api, signed_in_as):
    def answers():
        both = (api.verify(ada, png(ADA, 2)).json(), api.identify(png(ADA, 2)).json())
        return [(answer["decision"], answer["reason"]) for answer in both]

    ada, ben = api.enrolled("Ada", ADA), api.enrolled("Ben", BEN)
    with rebuilding._running:
        Enrolment.objects.filter(person=ada).update(summary=b"damaged")
        search.index.__init__()
        assert answers() == [("match", ""), ("retry", "fault")]
        Sample.objects.filter(person=ada).update(template=b"damaged")
        assert answers() == [("retry", "fault")] * 2
        assert outcome(api.identify(png(BEN, 2))) == ("match", ben)
        eventually(lambda: refusal(api.get("/healthz/ready")) == (503, "damaged"))
    rebuilding.rebuild_all()
    eventually(lambda: api.get("/healthz/ready").status_code == 200)
    assert answers() == [("match", "")] * 2

    api.enrolled("Cleo", 15)
    Sample.objects.filter(person=ada).update(template=b"damaged", image=b"damaged")
    answers()
    rebuilding.rebuild_all()
    assert answers() == [("retry", "fault")] * 2
    assert api.get("/healthz/ready").json() == {"status": "ready", "damaged_enrolments": 1}
    assert "are damaged" in signed_in_as("auditor").get("/dashboard/").text


def test_a_fault_in_the_engine_is_a_retry(api, monkeypatch):
    ada = api.enrolled("Ada", ADA)
    monkeypatch.setattr(decisions, "search_person", None)
    answer = api.verify(ada, png(ADA, 2)).json()
    assert (answer["decision"], answer["reason"]) == ("retry", "fault")


def test_templates_of_another_model_are_rebuilt_from_their_samples(api, engine):
    ada = api.enrolled("Ada", ADA)
    Sample.objects.update(model_version="older", template=b"")
    Enrolment.objects.update(model_version="older", summary=b"")
    search.index.__init__()
    assert api.identify(png(ADA, 2)).json()["person"] == ada
    assert set(Sample.objects.values_list("model_version", flat=True)) == {engine.model_version}


def test_a_task_delivered_twice_has_one_effect(api):
    attempt = api.verify(api.enrolled("Ada", ADA), png(ADA, 2)).json()
    LIVE.tasks["carpus.attempt"](attempt["id"])
    # A worker that was given up for dead may still finish its copy.
    decisions.decide(Attempt.objects.get(), on_decided=queue_deliveries)
    enrolling.activate(Enrolment.objects.get())
    enrolling.reject(Enrolment.objects.get(), "fault", "")
    assert api.get("/api/v1/attempts/").json()["results"] == [attempt]
    assert Sample.objects.filter(enrolment__is_active=True).count() == 2


def test_unfinished_work_is_picked_up_at_start(api):
    api.verify(api.enrolled("Ada", ADA), png(ADA, 2))
    Attempt.objects.update(progress="running", decision="")
    tasks.start_work(is_only_worker=True)
    assert eventually(lambda: Attempt.objects.get().decision) == "match"


def test_old_probes_and_abandoned_captures_are_deleted(api, signed_in_as):
    ada = api.enrolled("Ada", ADA)
    old, recent = (api.verify(ada, png(ADA, 2)).json()["id"] for _ in range(2))
    Probe.objects.filter(pk=old).update(created_at=timezone.now() - timedelta(days=31))
    Sample.objects.filter(pk=Sample.objects.first().pk).update(enrolment=None)
    Sample.objects.update(created_at=timezone.now() - timedelta(days=400))
    tasks.delete_expired()
    assert [str(probe.pk) for probe in Probe.objects.all()] == [recent]
    assert Sample.objects.get().enrolment
    assert (
        "The frame has been deleted" in signed_in_as("auditor").get(f"/logs/attempts/{old}/").text
    )


def test_a_small_site_cannot_move_its_threshold(api):
    api.enrolled("Ada", ADA), api.enrolled("Ben", BEN)
    assert "too few" in " ".join(calibrate_site())
    assert not SiteRecord.current().calibrations


def test_a_sites_calibration_counts_at_once_and_only_for_its_model(api, engine):
    ada = api.enrolled("Ada", ADA)
    strict = vars(replace(engine.model.calibration, location=100))
    for model_version, decision in (("other", "match"), (engine.model_version, "no_match")):
        SiteRecord.objects.update(calibrations={model_version: strict})
        assert api.verify(ada, png(ADA, 2)).json()["decision"] == decision
        assert api.identify(png(ADA, 2)).json()["decision"] == decision


def test_while_many_templates_are_rebuilt_verify_decides_and_identify_never_guesses(
    api, monkeypatch
):
    monkeypatch.setattr(search, "_MOST_REBUILT_FOR_A_SEARCH", 0)
    ada, ben = api.enrolled("Ada", ADA), api.enrolled("Ben", BEN)
    # The scheduled rebuild waits, as it would if it had not yet reached Ben.
    with rebuilding._running:
        Sample.objects.filter(person=ben).update(model_version="older", template=b"")
        Enrolment.objects.filter(person=ben).update(model_version="older", summary=b"")
        search.index.__init__()
        assert api.identify(png(ADA, 2)).json()["person"] == ada
        assert api.identify(png(BEN, 2)).json()["reason"] == "rebuilding"
        assert api.enrol(api.add("Eve"), png(BEN, 3)).json()["code"] == "rebuilding"
        assert api.verify(ben, png(BEN, 2)).json()["decision"] == "match"
    rebuilding.rebuild_all()
    assert eventually(lambda: api.identify(png(BEN, 2)).json()["person"]) == ben
