"""PostgreSQL, Redis, two servers and two workers, none of which shares a folder with another."""

import re
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect

from benchmarks.browser import Browser
from benchmarks.running_site import running_site
from devicebridge import link
from tests.browser import steps
from tests.support.bridges import station_showing
from tests.support.frames import ADA, BEN, STRANGER, png
from tests.support.processes import eventually, run


@pytest.fixture(scope="module")
def site(postgres):
    with running_site(postgres.new_database(), servers=2, workers=2) as site:
        yield site


def test_the_browser_on_one_server_enrols_from_a_station_on_the_other(site, page):
    station = site.api.post("stations/", json={"name": "Desk"}).json()["id"]
    code = site.api.post(f"stations/{station}/pair/").json()["code"]
    link.pair(site.addresses[1], code).save(site.folder / "station.json")
    (site.folder / "frames").mkdir()
    for number, frame in enumerate([*(png(ADA, n) for n in range(4)), png(STRANGER, 0)]):
        (site.folder / f"frames/{number}.png").write_bytes(frame)
    command = [
        sys.executable,
        "-m",
        "devicebridge",
        "run",
        "--config",
        site.folder / "station.json",
    ]
    bridge = site.start("bridge", [*command, "--camera", f"folder:{site.folder}/frames"])

    steps.sign_in_like(page, site.admin)
    eventually(lambda: steps.preview_brightness(page) > 60)
    steps.add_person(page, "Ada Example", "A-1")
    page.get_by_role("button", name="Record consent").click()
    steps.enrol(page)
    for decision in ("Match", "No match"):
        steps.capture(page)
        steps.expect_decision(page, decision)
    site.api.post(f"stations/{station}/revoke/")
    expect(page.get_by_text("This station has been revoked")).to_be_visible()
    eventually(lambda: "refused this station" in bridge.log.read_text())


def test_a_call_to_one_server_captures_at_a_station_on_the_other(site, tmp_path):
    with station_showing(site.api_at(1), tmp_path, png(STRANGER, 0)) as station:
        attempt = site.api_at(0).post("identify/", json={"station": station}).json()
    assert (attempt.get("decision"), attempt.get("station")) == ("no_match", station), attempt


def test_an_enrolment_and_an_erasure_count_at_once_everywhere(site):
    first, second = site.api_at(0), site.api_at(1)
    ben = first.enrolled("Ben", png(BEN, 0))
    assert {api.identify(png(BEN, 1)).json()["person"] for api in (first, second) * 2} == {ben}
    assert second.delete(f"people/{ben}/").status_code == 204
    assert {api.identify(png(BEN, 1)).json()["person"] for api in (first, second) * 2} == {None}
    ledgers = list(site.folder.glob("[sw]*/*.ledger"))
    assert len(ledgers) == 4
    eventually(lambda: all(f'erased","person:{ben}' in path.read_text() for path in ledgers))


def test_rules_hold_across_servers_under_concurrent_requests(site):
    apis = [site.api_at(number % 2) for number in range(8)]
    people = [site.api.add(f"P{number}") for number in range(4)]
    with ThreadPoolExecutor(8) as pool:
        enrolments = list(pool.map(lambda api, one: api.enrol(one, png(40, 0)), apis, people))
        assert sorted(answer.status_code for answer in enrolments) == [201, 409, 409, 409]
        [person] = [answer.json()["person"] for answer in enrolments if answer.is_success]

        once = {"headers": {"Idempotency-Key": uuid.uuid4().hex}, "data": {"person": person}}
        repeats = pool.map(
            lambda api: api.post("verify/", files={"image": png(40, 1)}, **once), apis
        )
        assert len({answer.json()["id"] for answer in repeats}) == 1

        misses = pool.map(lambda api: api.verify(person, png(STRANGER, 0)), apis)
        assert sorted(answer.status_code for answer in misses) == [200] * 5 + [429] * 3
    assert "is whole" in site.carpus("audit", "verify")


def test_pages_and_metrics_work_on_postgres(site):
    site.api.post("people/import/", files={"file": "ID,Name,Groups\n7,Zoë,Lab".encode()})
    assert "Zoë" in site.admin.get("/people/?q=zoe").text
    for path in ("dashboard/", "logs/attempts/?q=a", "logs/attempts/export/", "settings/site/"):
        assert site.admin.get(path).status_code == 200
    metrics = site.api.get(f"{site.addresses[1]}/metrics").text
    assert re.search(r'carpus_attempts_total\{decision="match"\} \d', metrics)


def test_failed_sign_ins_are_counted_across_servers(site):
    site.admin.get("/")
    for number in range(6):
        with Browser(site.addresses[number % 2]) as browser:
            page = browser.submit("/sign-in/", login="root", password="a guess")
        assert ("Too many failed" in page.text) == (number == 5)


def test_what_needs_a_stopped_site_or_more_settings_says_so(site, tmp_path):
    def refusal(*command, **variables):
        result = run("carpus", *command, folder=tmp_path, **variables)
        assert result.returncode == 2
        return result.stderr

    url = site.variables()["DATABASE_URL"]
    assert "Stop every" in refusal("rotate-key", **site.variables())
    assert "Set REDIS_URL" in refusal("serve", "--port", 0, DATABASE_URL=url)
    assert "Set REDIS_URL" in refusal("worker")
    assert "no key for it" in refusal("audit", "verify", DATABASE_URL=url)
    assert not list(tmp_path.rglob("*.key"))


def test_a_lost_database_is_a_clear_error_and_the_site_comes_back(site, postgres):
    person = site.api.enrolled("Cleo", png(41, 0))
    postgres.stop()
    try:
        answer = site.api.verify(person, png(41, 1))
        assert (answer.status_code, answer.json()["code"]) == (503, "unavailable")
        assert httpx.get(f"{site.addresses[0]}/healthz").status_code == 200
    finally:
        postgres.start()
    eventually(lambda: site.api.verify(person, png(41, 1)).json().get("decision") == "match")
