from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import pytest
from django.core.management import call_command
from django.utils.timezone import localdate
from PIL import Image

from ml.images import MAX_BYTES, encode_png
from tests.support.frames import ADA, BEN, FORMS, STRANGER, frame, png, saved
from tests.support.processes import eventually
from tests.webapp.conftest import outcome, refusal, upload
from webapp.attempts.models import Attempt
from webapp.enrolments.models import Enrolment, Sample
from webapp.people.models import Person

BLACK = encode_png(np.zeros((200, 200), np.uint8))


def test_enrol_verify_identify_and_read_the_log(api):
    assert outcome(api.identify(png(ADA, 2))) == ("no_match", None)
    ada, ben = api.enrolled("Ada", ADA), api.enrolled("Ben", BEN)
    assert outcome(api.verify(ada, png(ADA, 2))) == ("match", ada)
    assert outcome(api.verify(ada, png(BEN, 2))) == ("no_match", None)
    assert outcome(api.identify(FORMS["full sensor"](frame(BEN, 2)))) == ("match", ben)
    assert outcome(api.identify(png(STRANGER, 2))) == ("no_match", None)

    log = api.get("/api/v1/attempts/").json()["results"]
    assert [row["decision"] for row in log] == ["no_match", "match"] * 2 + ["no_match"]
    assert api.get(log[1]["url"]).json() == log[1]
    assert log[1]["score"] > log[1]["threshold"] == 5
    assert api.get("/api/v1/attempts/", {"person": ada, "decision": "match"}).json()["count"] == 1
    assert refusal(api.get("/api/v1/attempts/", {"person": "Ada"})) == (400, "invalid")


def test_either_enrolled_wrist_verifies(api):
    ada = api.enrolled("Ada", ADA)
    assert api.enrol(ada, png(BEN, 0), side="right").status_code == 201
    assert api.get(f"/api/v1/people/{ada}/").json()["enrolled_sides"] == ["left", "right"]
    assert [outcome(api.verify(ada, png(w, 2)))[0] for w in (ADA, BEN)] == ["match", "match"]


def test_a_poor_frame_gets_retry_with_advice(api):
    answer = api.verify(api.enrolled("Ada", ADA), BLACK).json()
    assert (answer["decision"], answer["reason"], answer["person"]) == ("retry", "no_wrist", None)
    assert "Hold a bare wrist" in answer["advice"]


@pytest.mark.parametrize(
    ("make", "status", "cause"),
    [
        (lambda: b"some text", 400, "not an image"),
        (lambda: b"", 400, "empty"),
        (lambda: png(ADA, 0)[:5000], 400, "cut off"),
        (lambda: bytes(MAX_BYTES + 1), 413, "25 MB"),
        (lambda: saved(Image.new("1", (8000, 8000)), "PNG"), 413, "50 megapixels"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(api, make, status, cause):
    for response in (api.identify(make()), api.enrol(api.add("Ada"), png(ADA, 0), make())):
        assert response.status_code == status
        assert cause in response.json()["detail"]
    assert not any(model.objects.exists() for model in (Attempt, Enrolment, Sample))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (lambda: [png(STRANGER, 0), BLACK], (422, "no_wrist")),
        (lambda: [png(STRANGER, 0), png(ADA, 0)], (422, "samples_disagree")),
        (lambda: [png(BEN, 2)], (409, "duplicate_wrist")),
        (lambda: [png(ADA, 0)] * 11, (400, "sample_count")),
        (lambda: [png(ADA, 0)[:99]] * 101, (400, "parse_error")),
    ],
)
def test_a_refused_enrolment_saves_nothing_and_keeps_the_old_one(api, files, expected):
    ada, _ = api.enrolled("Ada", ADA), api.enrolled("Ben", BEN)
    assert refusal(api.enrol(ada, *files())) == expected
    assert (Enrolment.objects.count(), Sample.objects.count()) == (2, 4)
    assert outcome(api.verify(ada, png(ADA, 2))) == ("match", ada)


def test_enrolling_again_replaces_the_old_wrist(api):
    ada = api.enrolled("Ada", ADA)
    assert outcome(api.identify(png(ADA, 2))) == ("match", ada)
    assert api.enrol(ada, png(BEN, 0), replace=True).status_code == 201
    assert outcome(api.identify(png(ADA, 2))) == ("no_match", None)
    assert outcome(api.identify(png(BEN, 2))) == ("match", ada)
    assert Sample.objects.count() == 1


def test_one_wrist_enrolled_for_several_people_at_once_counts_once(api_as):
    clients = [api_as("operator") for _ in range(4)]
    people = [client.add(f"P{number}") for number, client in enumerate(clients)]
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(
            lambda client, person: client.enrol(person, png(ADA, 0)), clients, people
        )
    assert sorted(answer.status_code for answer in answers) == [201, 409, 409, 409]


def test_consent_comes_before_enrolling_and_enrolling_before_verifying(api):
    ada = api.add("Ada", consent=False)
    assert refusal(api.enrol(ada, png(ADA, 0))) == (409, "no_consent")
    assert refusal(api.verify(ada, png(ADA, 0))) == (409, "not_enrolled")
    assert api.post(f"/api/v1/people/{ada}/consent/").json()["consent"] is True
    assert api.enrol(ada, png(ADA, 0)).status_code == 201


def test_people_are_unique_by_id_and_found_without_case_or_accents(api):
    zoe = api.add("Zoë Müller")
    api.add("Ben")
    again = api.post("/api/v1/people/", {"external_id": "id-Ben", "name": "B"}, "application/json")
    assert refusal(again) == (409, "duplicate_id")
    assert [p["id"] for p in api.get("/api/v1/people/", {"q": "MULLER zoe"}).json()["results"]] == [
        zoe
    ]


@pytest.mark.parametrize(
    "body",
    ["{", "[]", "[" * 100_000, '{"name": "A"}', '{"name": "\\u0000", "external_id": "\\ud800"}'],
    ids=["cut off", "list", "deep", "incomplete", "not text"],
)
def test_a_malformed_body_is_a_bad_request(api, body):
    assert refusal(api.post("/api/v1/people/", body, "application/json"))[0] == 400


def test_a_slow_task_gets_a_url_to_poll(api, settings):
    ada = api.add("Ada")
    settings.TASK_WAIT_SECONDS = 0
    enrolment = api.enrol(ada, png(ADA, 0), png(ADA, 1))
    assert enrolment.status_code == 202
    eventually(lambda: api.get(enrolment["Location"]).json()["is_active"])
    attempt = api.verify(ada, png(ADA, 2))
    assert (attempt.status_code, attempt.json()["decision"]) == (202, None)
    assert eventually(lambda: api.get(attempt.json()["url"]).json()["decision"]) == "match"


def test_an_operator_gets_no_score_and_no_colleagues_attempt(api_as):
    operator, colleague = api_as("operator"), api_as("operator")
    attempt = operator.verify(operator.enrolled("Ada", ADA), png(BEN, 0)).json()
    assert attempt["score"] is None
    assert operator.get(attempt["url"]).json() == attempt
    assert colleague.get(attempt["url"]).status_code == 404
    assert api_as("auditor").get(attempt["url"]).json()["score"] >= 0


def test_the_schema_is_valid_and_lists_the_calls(api, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    paths = api.get("/api/schema/", {"format": "json"}).json()["paths"]
    assert {"/api/v1/verify/", "/api/v1/identify/", "/api/v1/people/{id}/"} <= paths.keys()


def test_every_operation_has_a_summary_and_typed_answers(api):
    schema = api.get("/api/schema/", {"format": "json"}).json()
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            assert operation.get("summary"), (method, path)
            for status, answer in operation["responses"].items():
                assert status == "204" or answer["content"], (method, path, status)
    untyped = {
        f"{name}.{field}"
        for name, component in schema["components"]["schemas"].items()
        for field, kind in component.get("properties", {}).items()
        if kind.get("items", kind).get("additionalProperties") == {}
        or not kind.keys() & {"type", "$ref", "allOf", "oneOf"}
    }
    for name, component in schema["components"]["schemas"].items():
        fields = component.get("properties", {})
        for kind in fields.values():
            assert "enum" not in kind or kind.get("default", kind["enum"][0]) in kind["enum"], name
        # The lab's found hands are of a data set's people, not the site's.
        assert "person" not in fields or "external_id" in fields or "FoundHand" in name, name
    # An audit event's details differ with its action.
    assert untyped == {"Event.details"}


@pytest.mark.parametrize(
    ("changes", "decision", "reason"),
    [
        ({"is_suspended": True}, "denied", "suspended"),
        ({"valid_until": -1}, "denied", "out_of_date"),
        ({"valid_from": 1}, "denied", "out_of_date"),
        ({"valid_from": 0, "valid_until": 0}, "match", ""),
    ],
)
def test_someone_who_may_not_enter_is_denied_and_never_matched(api, changes, decision, reason):
    ada = api.enrolled("Ada", ADA)
    dates = {
        name: localdate() + timedelta(days) for name, days in changes.items() if "valid" in name
    }
    Person.objects.update(**changes | dates)
    for answer in (api.verify(ada, png(ADA, 2)), api.identify(png(ADA, 2))):
        assert outcome(answer) == (decision, ada if decision == "match" else None)
        assert answer.json()["reason"] == reason
    assert outcome(api.verify(ada, png(BEN, 2))) == ("no_match", None)


def test_their_own_id_names_a_person_and_comes_back_only_with_a_match(api):
    def verify(wrist, **who):
        return api.post("/api/v1/verify/", {"image": upload(png(wrist, 2)), **who})

    def ids(response):
        return [response.json()[name] for name in ("person", "external_id", "claimed_external_id")]

    ada, _ = api.enrolled("Ada", ADA), api.add("Ben")
    assert ids(verify(ADA, external_id="ID-ADA")) == [ada, "id-Ada", "id-Ada"]
    assert ids(verify(BEN, external_id="id-Ada")) == [None, None, "id-Ada"]
    assert ids(api.identify(png(ADA, 2))) == [ada, "id-Ada", None]
    api.call("patch", f"people/{ada}/", is_suspended=True)
    assert ids(api.identify(png(ADA, 2))) == [None, None, None]

    assert refusal(verify(ADA, external_id="id-Ad")) == (404, "not_found")
    for who in ({}, {"external_id": ""}, {"person": ada, "external_id": "id-Ben"}):
        assert refusal(verify(ADA, **who)) == (400, "invalid")
    counts = [
        api.read("attempts/", external_id=each)["count"] for each in ("id-ada", "id-Ben", "?")
    ]
    assert counts == [4, 0, 0]
    assert api.read(f"people/{ada}/enrolments/")["results"][0]["external_id"] == "id-Ada"
    assert refusal(api.get("/api/v1/people/?external_id=")) == (400, "invalid")
