"""A program captures at a real bridge, whose camera replays a folder."""

import importlib
import json
import os
import subprocess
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
from tests.support.frames import ADA, BEN, png
from tests.support.processes import BIN
from tests.webapp.conftest import refusal, upload
from tests.webapp.test_docs_examples import example
from webapp.stations.models import Station


@pytest.fixture(scope="module")
def admin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with serving(folder, new_key(folder)) as api:
        yield api


def key_for(admin, role, station):
    made = admin.post("keys/", json={"name": role, "role": role, "stations": [station]})
    return Api(address_of(admin), made.json()["key"])


def key_of(api):
    return api.headers["Authorization"].split()[1]


def run_example(heading, api, folder, **variables):
    """Run a section's shell example from docs/api.md, with the first example's `call`."""
    [call] = [line for line in example("REST").splitlines() if line.startswith("call()")]
    script = f"{call}\n{example(heading)}".replace("http://127.0.0.1:8000", address_of(api))
    environment = (
        os.environ | {"KEY": key_of(api), "PATH": f"{BIN}:{os.environ['PATH']}"} | variables
    )
    return subprocess.check_output(["sh", "-ec", script], cwd=folder, env=environment, text=True)


def test_a_program_enrols_and_recognises_under_the_stations_rules(admin, tmp_path):
    ada = admin.add("A-1")
    with (
        station_showing(admin, tmp_path, *(png(ADA, n) for n in range(4))) as station,
        key_for(admin, "operator", station) as desk,
        key_for(admin, "recogniser", station) as check_in,
    ):
        at = {"station": station}
        output = run_example("Capture at a station", desk, tmp_path, STATION=station)
        enrolment, attempt, cancelled = map(json.loads, output.splitlines())
        assert (enrolment.get("samples"), attempt.get("person")) == (3, ada), output
        assert cancelled["code"] == "not_waiting"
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


def test_a_client_generated_from_the_schema_enrols_and_identifies(admin, tmp_path, monkeypatch):
    run_example("Generate a client", admin, tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    generated = importlib.import_module("carpus_client")
    client = generated.ApiClient(
        generated.Configuration(host=address_of(admin), access_token=key_of(admin))
    )
    people, identify = generated.PeopleApi(client), generated.IdentifyApi(client)

    details = {"external_id": "27/1 é%", "name": "Ben", "consent": True}
    ben = people.people_create(generated.NewPersonWithAccessRequest(**details))
    images = [(f"{n}.png", png(BEN, n)) for n in range(2)]
    enrolment = people.people_enrolments_create("external_id:27/1 é%", side="left", images=images)
    assert (enrolment.person, enrolment.samples) == (ben.id, 2)
    found = identify.identify_create(image=("2.png", png(BEN, 2)))
    assert (found.decision, found.candidates[0].external_id) == ("match", "27/1 é%")
    with pytest.raises(generated.ApiException, match="station_offline"):
        identify.identify_create(station=admin.post("stations/", json={"name": "Off"}).json()["id"])


def test_a_slash_in_an_id_leads_to_nobody_else(admin):
    seven, other = admin.add("7"), admin.add("7/consent")
    assert admin.delete("people/external_id:7%2Fconsent/").status_code == 204
    assert [admin.get(f"people/{each}/").status_code for each in (seven, other)] == [200, 404]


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
