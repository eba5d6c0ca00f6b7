"""Repeated tries, repeated requests and too many requests."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db.models import F

from tests.support.frames import ADA, BEN, STRANGER, png
from tests.webapp.conftest import outcome, refusal, upload
from webapp.attempts import throttle
from webapp.attempts.models import Attempt, MissStreak
from webapp.enrolments.models import Enrolment


def let_pass(**period):
    MissStreak.objects.update(last_at=F("last_at") - timedelta(**period))


@pytest.fixture
def ada(api):
    """Someone has just failed five times to pass for her."""
    ada = api.enrolled("Ada", ADA)
    assert {outcome(api.verify(ada, png(STRANGER, 0)))[0] for _ in range(5)} == {"no_match"}
    return ada


def test_after_five_misses_tries_are_thirty_seconds_apart(api, ada):
    refused = api.verify(ada, png(ADA, 2))
    assert refusal(refused) == (429, "throttled")
    assert 0 < int(refused["Retry-After"]) <= 30
    assert outcome(api.verify(api.enrolled("Ben", BEN), png(BEN, 2)))[0] == "match"
    let_pass(seconds=30)
    assert [api.verify(ada, png(STRANGER, 0)).status_code for _ in range(2)] == [200, 429]


@pytest.mark.parametrize("relief", ["match", "quiet spell", "reset"])
def test_what_ends_the_throttle(api, ada, signed_in_as, relief):
    if relief == "match":
        let_pass(seconds=30)
        assert outcome(api.verify(ada, png(ADA, 2)))[0] == "match"
    elif relief == "quiet spell":
        let_pass(minutes=15)
    else:
        operator = signed_in_as("operator")
        assert "Allow tries again" in operator.get(f"/people/{ada}/").text
        operator.post(f"/people/{ada}/reset-tries/")
    assert [api.verify(ada, png(STRANGER, 0)).status_code for _ in range(6)] == [200] * 5 + [429]


@pytest.mark.parametrize(
    ("wrist", "statuses"), [(STRANGER, [200] * 5 + [429] * 7), (ADA, [200] * 12)]
)
def test_concurrent_requests_get_no_further_misses_and_lose_no_match(api_as, wrist, statuses):
    clients = [api_as("operator") for _ in statuses]
    ada = clients[0].enrolled("Ada", ADA)
    with ThreadPoolExecutor(len(clients)) as pool:
        answers = pool.map(lambda client: client.verify(ada, png(wrist, 2)), clients)
    assert sorted(answer.status_code for answer in answers) == statuses


def test_failed_identifies_slow_only_their_caller_and_alert_the_admin(
    api_as, signed_in_as, monkeypatch
):
    pauses, (door, other) = [], (api_as("operator"), api_as("operator"))
    monkeypatch.setattr(throttle, "time", type("Clock", (), {"sleep": pauses.append}))
    ada = door.enrolled("Ada", ADA)
    for api in (*[door] * 5, other):
        api.identify(png(STRANGER, 0))
    assert pauses == []
    assert "was slowed down" in signed_in_as("admin").get("/dashboard/").text
    assert [outcome(door.identify(png(ADA, 2))) for _ in range(2)] == [("match", ada)] * 2
    assert pauses == [2]


def test_a_repeated_post_has_one_effect(api, api_as):
    def twice(path, body, **options):
        options["headers"] = {"Idempotency-Key": path}
        first, second = (api.post(f"/api/v1/{path}", body(), **options) for _ in range(2))
        assert (first.status_code, first.json()) == (second.status_code, second.json())
        return first.json()

    details = {"external_id": "1", "name": "Ada", "consent": True}
    ada = twice("people/", lambda: details, content_type="application/json")["id"]
    twice(f"people/{ada}/enrolments/", lambda: {"side": "left", "images": upload(png(ADA, 0))})
    twice("verify/", lambda: {"person": ada, "image": upload(png(ADA, 1))})
    twice("groups/", lambda: {"name": "Lab"}, content_type="application/json")
    assert (Enrolment.objects.count(), Attempt.objects.count()) == (1, 1)
    assert api.read("audit/", action="enrolment.added")["count"] == 1

    def stranger(client):
        body = {"person": ada, "image": upload(png(STRANGER, 1))}
        return client.post("/api/v1/verify/", body, headers={"Idempotency-Key": "verify/"})

    assert refusal(stranger(api)) == (422, "key_reused")
    assert outcome(stranger(api_as("operator"))) == ("no_match", None)


def test_a_refused_request_does_not_use_up_its_key(api):
    path, once = f"/api/v1/people/{api.add('Ada')}/enrolments/", {"Idempotency-Key": "1"}
    for wrists, status in (((ADA, BEN), 422), ((ADA, ADA), 201)):
        body = {"side": "left", "images": [upload(png(wrist, 0)) for wrist in wrists]}
        assert api.post(path, body, headers=once).status_code == status


def test_past_the_backlog_an_attempt_is_refused(api, settings):
    settings.MAX_BACKLOG = 0
    refused = api.identify(png(ADA, 0))
    assert (*refusal(refused), refused["Retry-After"]) == (503, "busy", "1")
