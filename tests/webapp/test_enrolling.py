"""Enrolling gets the right wrist."""

import re

from tests.support.frames import ADA, BEN, STRANGER, frame, png, saved
from tests.webapp.conftest import outcome, refusal, upload


def enrol(api, person, files, **fields):
    images = [upload(content, name) for name, content in files.items()]
    body = {"side": "left", "images": images} | fields
    return api.post(f"/api/v1/people/{person}/enrolments/", body)


def test_one_wrist_cannot_be_both_sides(api, signed_in_as):
    ada = api.enrolled("Ada", ADA)
    answer = enrol(api, ada, {"a.png": png(ADA, 2)}, side="right", replace=True)
    assert refusal(answer) == (409, "other_side")
    assert api.enrol(ada, png(BEN, 0), side="right").status_code == 201
    test = f"/verify/{ada}/try/?enrolled=right"
    page = signed_in_as("operator").post(test, {"images": upload(png(ADA, 3))}).text
    assert "by their <b>left wrist" in page
    assert "does not test the right wrist" in page


def test_replacing_an_enrolment_with_another_wrist_must_be_meant(api):
    ada = api.enrolled("Ada", ADA)
    assert api.enrol(ada, png(ADA, 2)).status_code == 201
    assert refusal(answer := api.enrol(ada, png(STRANGER, 0))) == (409, "another_wrist")
    assert "replace=true" in answer.json()["detail"]
    assert outcome(api.verify(ada, png(ADA, 3))) == ("match", ada)
    assert api.read("replacements/")["count"] == 0
    assert enrol(api, ada, {"a.png": png(STRANGER, 0)}, replace="true").status_code == 201
    assert [each["person"] for each in api.read("replacements/")["results"]] == [ada]


def test_copies_count_once_and_a_refusal_names_its_file(api):
    ada = api.add("Ada")
    for bad in (b"text", saved(frame(ADA, 0) // 8, "PNG"), png(BEN, 0)):
        files = {"a.png": png(ADA, 0), "b.png": png(ADA, 1), "odd.png": bad}
        assert "odd.png" in enrol(api, ada, files).json()["detail"]
    copies = {"a.png": png(ADA, 0), "b.png": png(ADA, 0), "c.bmp": saved(frame(ADA, 0), "BMP")}
    assert enrol(api, ada, copies).json()["samples"] == 1


def test_saving_twice_enrols_once(api, signed_in_as):
    ada, operator = api.add("Ada"), signed_in_as("operator")
    page = operator.post(f"/enrol/{ada}/left/samples/", {"images": upload(png(ADA, 0))}).text
    samples = {"sample": re.findall(r'name="sample" value="([\w-]+)"', page)}
    for _ in range(2):
        assert "enrolled=left" in operator.post(f"/enrol/{ada}/left/save/", samples)["HX-Redirect"]
    assert api.read("audit/", action="enrolment.added")["count"] == 1


def test_a_folder_finds_its_person_in_any_letter_case(api, signed_in_as):
    api.add("Ada")
    body = {"folder": "scans/ID-ADA_L", "images": upload(png(ADA, 0))}
    assert (
        signed_in_as("operator").post("/people/enrol-folder/", body).json()["detail"] == "Enrolled"
    )
