"""A program captures at a real bridge, whose camera replays a folder."""

import json
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import numpy as np
import pytest
from django.utils import timezone
from websockets.sync.client import connect

from benchmarks.running_site import Api
from ml.images import encode_png
from tests.deployment.sites import new_key, serving
from tests.support.bridges import address_of, station_showing
from tests.support.frames import ADA, png
from tests.webapp.conftest import refusal, upload
from webapp.stations.models import Station


@pytest.fixture(scope="module")
def admin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with serving(folder, new_key(folder)) as api:
        yield api


def key_for(admin, role, station):
    made = admin.post("keys/", json={"name": role, "role": role, "stations": [station]})
    return Api(address_of(admin), made.json()["key"])


def test_a_program_enrols_and_recognises_under_the_stations_rules(admin, tmp_path):
    ada = admin.add("A-1")
    with (
        station_showing(admin, tmp_path, *(png(ADA, n) for n in range(4))) as station,
        key_for(admin, "operator", station) as desk,
        key_for(admin, "recogniser", station) as check_in,
    ):
        at = {"station": station}
        enrolment = desk.post(f"people/{ada}/enrolments/", json=at | {"side": "left"})
        assert (enrolment.status_code, enrolment.json().get("samples")) == (201, 3), enrolment.text
        once = {"json": at, "headers": {"Idempotency-Key": "1"}}
        found = check_in.post("identify/", **once).json()
        assert (at | {"decision": "match", "external_id": "A-1"}).items() <= found.items()
        assert check_in.post("identify/", **once).json() == found

        group = admin.post("groups/", json={"name": "Pharmacy"}).json()["id"]
        admin.patch(f"stations/{station}/", json={"allowed_groups": [group]})
        denied = check_in.post("verify/", json=at | {"external_id": "A-1"}).json()
        assert {"decision": "denied", "reason": "not_allowed"}.items() <= denied.items()


def test_a_waiting_call_guides_on_the_kiosk_and_is_cancelled_only_by_its_key(admin, tmp_path):
    attempts = admin.get("attempts/").json()["count"]
    with (
        station_showing(admin, tmp_path, encode_png(np.zeros((480, 640), np.uint8))) as station,
        key_for(admin, "recogniser", station) as check_in,
        ThreadPoolExecutor() as pool,
    ):
        token = admin.post(f"stations/{station}/kiosk/").json()["link"].split("/")[-2]
        socket = f"{address_of(admin).replace('http', 'ws')}/ws/v1/kiosk/{token}/"
        with connect(socket, origin=address_of(admin)) as kiosk:
            kiosk.recv(30)
            waiting = pool.submit(check_in.post, "identify/", json={"station": station})
            shown = json.loads(kiosk.recv(30))
        assert (shown["state"], "Hold a bare wrist" in shown["advice"]) == ("guiding", True)
        second = check_in.post("identify/", json={"station": station})
        assert refusal(second) == (409, "station_taken")
        assert refusal(admin.delete(f"stations/{station}/capture/")) == (409, "not_waiting")
        assert check_in.delete(f"stations/{station}/capture/").status_code == 204
        assert refusal(waiting.result()) == (409, "cancelled")
    assert admin.get("attempts/").json()["count"] == attempts


def test_a_call_that_cannot_capture_says_why_and_frees_the_station(api, api_as, settings):
    settings.WRIST_WAIT_SECONDS = 0.5
    at = {"station": str(Station.objects.create(name="Desk", credential_digest="paired").pk)}
    ada = api.add("Ada", consent=False)
    both = api.post("/api/v1/identify/", at | {"image": upload(png(ADA, 0))})
    assert (refusal(both), refusal(api.call("post", "identify/"))) == ((400, "invalid"),) * 2
    assert refusal(api.call("post", "identify/", station=str(uuid4()))) == (404, "not_found")
    assert refusal(api.call("post", "verify/", person=ada, **at)) == (409, "not_enrolled")
    enrolment = api.call("post", f"people/{ada}/enrolments/", side="left", **at)
    assert refusal(enrolment) == (409, "no_consent")
    elsewhere = api_as("recogniser", station_ids=[Station.objects.create(name="Ward").pk])
    assert refusal(elsewhere.call("post", "identify/", **at)) == (403, "permission_denied")
    assert refusal(api.call("post", "identify/", **at)) == (503, "station_offline")
    Station.objects.update(channel="up", seen_at=timezone.now())
    assert refusal(api.call("post", "identify/", **at)) == (422, "timed_out")
