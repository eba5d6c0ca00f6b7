"""The pages that go with the API."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.running_site import running_site
from ml.images import encode_png
from tests.browser import steps
from tests.support.bridges import station_showing


@pytest.fixture(scope="module")
def site():
    with running_site() as site:
        yield site


def test_the_kiosk_guides_while_a_program_waits(site, page, snap, tmp_path):
    nothing = encode_png(np.zeros((480, 640), np.uint8))
    with station_showing(site.api, tmp_path, nothing) as station, ThreadPoolExecutor() as pool:
        page.goto(site.api.post(f"stations/{station}/kiosk/").json()["link"])
        pool.submit(site.api.post, "identify/", json={"station": station})
        expect(page.get_by_text("Hold a bare wrist")).to_be_visible()
        expect(page.get_by_role("heading")).to_have_text("Hold up your wrist")
        snap("kiosk-guiding")
        site.api.delete(f"stations/{station}/capture/")


def test_the_reference_page_sends_two_methods(site, page):
    steps.sign_in_like(page, site.admin)
    page.goto(f"{site.addresses[0]}/api/docs/")
    page.get_by_role("button", name="Authorize").first.click()
    page.get_by_label("auth-bearer-value").fill(site.key)
    page.get_by_role("button", name="Apply credentials").click()
    page.get_by_role("button", name="Close").last.click()
    page.get_by_text("Start an evaluation").click()
    page.get_by_role("button", name="Try it out").click()
    methods = page.locator("[data-property-name=methods]")
    methods.get_by_role("button", name="Add string item").click()
    for number, method in enumerate(("carpus", "mcmt")):
        methods.get_by_role("textbox").nth(number).fill(method)
    # The page takes in what was typed after a pause.
    page.wait_for_timeout(1000)
    with page.expect_response("**/lab/evaluations/") as sent:
        page.get_by_role("button", name="Execute").click()
    evaluation = sent.value.json()
    assert evaluation.get("methods") == ["carpus", "mcmt"], evaluation
    site.api.delete(f"lab/evaluations/{evaluation['id']}/")
