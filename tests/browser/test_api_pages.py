"""The pages that go with the API."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.running_site import running_site
from ml.images import encode_png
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
