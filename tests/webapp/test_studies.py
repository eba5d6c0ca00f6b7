import csv
import io
from zipfile import ZipFile

import numpy as np
import pytest

from ml.evaluation.datasets import read_archive
from ml.images import encode_png
from tests.support.frames import ADA, BEN, STRANGER, frame, png
from tests.webapp.conftest import data_folder_bytes, outcome, refusal, upload
from tests.webapp.test_lab import finished
from webapp.enrolments.models import Sample
from webapp.lab.models import StudyImage, Subject
from webapp.people.models import Person

PLAN = {"name": "Zoë's study", "consent_text": "I agree <freely>.", "sessions": 2, "captures": 1}


@pytest.fixture
def study(api):
    return f"lab/studies/{api.call('post', 'lab/studies/', **PLAN).json()['id']}/"


def add_subject(api, study, *wrists):
    subject = api.call("post", f"{study}subjects/", consent=True).json()
    for side, wrist in zip(("left", "right"), wrists, strict=False):
        for session in (1, 2):
            assert add_image(api, subject, png(wrist, session), session, side).status_code == 201
    return subject


def add_image(api, subject, file, session=1, side="left"):
    body = {"session": session, "side": side, "image": upload(file)}
    return api.post(f"/api/v1/lab/subjects/{subject['id']}/images/", body)


def downloaded(api, study):
    return b"".join(api.get(f"/api/v1/{study}download/").streaming_content)


def test_a_study_is_evaluated_and_downloaded_until_a_subject_withdraws(api, study, signed_in_as):
    assert refusal(api.call("post", f"{study}evaluations/")) == (400, "no_images")
    ada = add_subject(api, study, ADA)
    assert refusal(api.call("post", f"{study}evaluations/")) == (400, "too_few")
    ben = add_subject(api, study, BEN, STRANGER)
    assert not any(plain in data_folder_bytes() for plain in (b"IHDR", b"data:image"))
    assert (Person.objects.count(), Sample.objects.count()) == (0, 0)
    api.enrolled("Cleo", 15)
    assert outcome(api.identify(png(ADA, 1))) == ("no_match", None)

    started = api.call("post", f"{study}evaluations/").json()
    assert started["found"]["overview"].startswith("Found 6 images of 3 hands of 2 people")
    assert not finished(api, path := f"lab/evaluations/{started['id']}/")["advice"]
    assert "0 false matches and 0 false non-matches" in api.get(f"/api/v1/{path}report/").text

    images = read_archive(content := downloaded(api, study)).images
    labels = {(image.identity, image.person, image.session): image for image in images}
    assert len(labels) == 6
    assert np.array_equal(
        labels[f"{ben['pseudonym']}_R", ben["pseudonym"], 2].read(), frame(STRANGER, 2)
    )
    archive = ZipFile(io.BytesIO(content))
    rows = csv.DictReader(io.StringIO(archive.read("images.csv").decode("utf-8-sig")))
    assert {row["file"] for row in rows} == {image.name for image in images}
    sheet = archive.read("DATASHEET.md").decode()
    assert PLAN["consent_text"] in sheet
    assert f"- {ada['pseudonym']}, session 2, right: 1 of 1" in sheet

    stored = bytes(StudyImage.objects.filter(subject=ben["id"]).first().image)[100:200]
    for _ in range(2):
        assert api.call("delete", f"{study}subjects/{ben['id']}/").status_code == 204
    assert stored not in data_folder_bytes()
    assert api.get(f"/api/v1/{path}report/").status_code == 404
    assert refusal(add_image(api, ben, png(BEN, 0))) == (409, "withdrawn")
    content = downloaded(api, study)
    assert {image.person for image in read_archive(content).images} == {ada["pseudonym"]}
    sheet = ZipFile(io.BytesIO(content)).read("DATASHEET.md").decode()
    assert f"every earlier copy.\n\n- {ben['pseudonym']}" in sheet
    log = signed_in_as("admin").get("/logs/audit/", {"action": "lab.subject_withdrew"}).text
    assert log.count(f"subject {ben['pseudonym']} of Zoë") == 1

    api.call("delete", study)
    assert (Subject.objects.count(), StudyImage.objects.count()) == (0, 0)


def test_a_capture_that_would_spoil_the_labels_is_refused(api, study):
    assert refusal(api.call("post", f"{study}subjects/", consent=False)) == (400, "no_consent")
    ada, ben = add_subject(api, study), add_subject(api, study)
    first = add_image(api, ada, png(ADA, 0)).json()
    for answer, cause in (
        (add_image(api, ada, png(ADA, 1)), "complete"),
        (add_image(api, ada, png(ADA, 1), side="right"), "other_side"),
        (add_image(api, ada, png(ADA, 1), session=3), "invalid"),
        (add_image(api, ada, png(ADA, 0), session=2), "duplicate_image"),
        (add_image(api, ben, png(ADA, 1)), "other_subject"),
        (add_image(api, ben, encode_png(np.zeros((480, 640), np.uint8))), "no_wrist"),
        (add_image(api, ben, b"text"), "unreadable_image"),
    ):
        assert refusal(answer)[1] == cause
    assert len(api.read(f"{study}subjects/{ada['id']}/")["missing"]) == 3
    api.call("delete", f"lab/subjects/{ada['id']}/images/{first['id']}/")
    assert api.read(f"{study}subjects/{ada['id']}/")["missing"][0] == {
        "session": 1,
        "side": "left",
        "captures": 1,
    }


def test_a_poor_frame_is_kept_so_that_refusals_can_be_measured(api, study):
    burnt = encode_png(np.clip(frame(ADA, 0) * 3.0, 0, 255).astype(np.uint8))
    assert add_image(api, add_subject(api, study), burnt).json()["flaw"] == "too_bright"


def test_a_plan_must_be_one_that_can_be_evaluated(api, study):
    assert refusal(api.call("post", "lab/studies/", **PLAN)) == (409, "duplicate_name")
    for change in ({"sessions": 1}, {"sides": []}, {"consent_text": " "}, {"captures": 99}):
        answer = api.call("post", "lab/studies/", **PLAN | {"name": "Other"} | change)
        assert refusal(answer) == (400, "invalid")
