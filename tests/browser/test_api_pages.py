"""The pages that go with the API."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.running_site import Api, running_site
from ml.images import encode_png
from tests.browser import steps
from tests.support.bridges import station_showing
from tests.support.frames import ADA, BEN, png
from tests.support.processes import Process, eventually
from tests.support.provider import running_provider

EXAMPLE = Path(__file__).parents[2] / "examples/check_in/app.py"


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


def test_the_example_application_shows_the_preview_and_checks_a_patient_in(
    site, page, snap, tmp_path, console_errors
):
    def expect_state(state):
        expect(preview).to_have_attribute("state", state)
        has_picture = "canvas => canvas.width > 0"
        eventually(
            lambda: (
                preview.get_by_role("img", include_hidden=True).evaluate(has_picture)
                == (state == "live")
            )
        )

    preview, received, sockets = page.locator("carpus-preview"), [], []
    page.on("response", lambda response: received.append(response))
    page.on("websocket", lambda socket: sockets.append(socket.url))
    with station_showing(site.api, tmp_path, *(png(ADA, n) for n in range(4))) as station:
        key = site.api.post(
            "keys/", json={"name": "Check-in", "role": "operator", "stations": [station]}
        ).json()
        variables = {
            "CARPUS_URL": site.addresses[0],
            "CARPUS_STATION": station,
            "CARPUS_API_KEY": key["key"],
            "PORT": "0",
        }
        with (
            Process("python", EXAMPLE, folder=tmp_path, **variables) as application,
            Api(site.addresses[0], key["key"]) as desk,
            ThreadPoolExecutor() as pool,
        ):
            page.goto(application.wait_for(r"http://localhost:\d+/"))
            expect_state("live")
            side = {"station": station, "side": "left"}
            enrolling = pool.submit(desk.post, f"people/{desk.add('P-7')}/enrolments/", json=side)
            expect(preview.get_by_role("status")).to_contain_text("of 3: rolled a little")
            snap("example-enrolling")
            assert enrolling.result().status_code == 201
            steps.press(page, "Check in")
            expect(page.get_by_text("Patient P-7 is checked in.")).to_be_visible()
            assert key["key"] not in "".join([*(each.text() for each in received), *sockets])

            with site.admin.watch(station):
                expect_state("in_use")
            site.api.patch(f"stations/{station}/", json={"is_unattended": True})
            expect_state("unattended")
            site.api.patch(f"stations/{station}/", json={"is_unattended": False})
            expect_state("live")

            # The element asks for the next token by itself, and gets none.
            with page.expect_response("**/preview-token"):
                site.api.delete(f"keys/{key['id']}/")
            expect_state("disconnected")
            page.goto("about:blank")
    assert all("502" in error for error in console_errors)
    console_errors.clear()


def test_the_reference_page_sends_every_kind_of_call(site, page):
    def try_out(summary):
        page.get_by_text(summary, exact=True).click()
        call = page.locator(".opblock.is-open")
        call.get_by_role("button", name="Try it out").click()
        return call

    def execute(call, path=None):
        if path:
            call.locator("[data-param-in=path] input").fill(path)
        # The page takes in what was typed after a pause.
        page.wait_for_timeout(600)
        with page.expect_response("**/api/v1/**") as sent:
            call.get_by_role("button", name="Execute").click()
        assert sent.value.ok, sent.value.text()
        # The page draws every open call again at each change.
        call.locator(".opblock-summary-description").click()
        return sent.value

    steps.sign_in_like(page, site.admin)
    page.goto(f"{site.addresses[0]}/api/docs/")
    page.get_by_role("button", name="Authorize").first.click()
    page.get_by_label("auth-bearer-value").fill(site.key)
    page.get_by_role("button", name="Apply credentials").click()
    page.get_by_role("button", name="Close").last.click()

    site.api.add("B-1")
    (call := try_out("Enrol one side")).get_by_role("button", name="Add string item").click()
    call.locator("[type=file]").first.set_input_files(steps.files(png(BEN, 0)))
    assert execute(call, "external_id:B-1").json()["samples"] == 1
    (call := try_out("Identify (1:N)")).locator("[type=file]").set_input_files(
        steps.files(png(BEN, 1))
    )
    assert execute(call).json()["external_id"] == "B-1"
    (call := try_out("Change the site's settings")).locator("textarea").fill('{"probe_days": 9}')
    assert execute(call).json()["probe_days"] == 9
    assert execute(try_out("Get a person"), "external_id:B-1").json()["name"] == "B-1"
    assert execute(try_out("Erase a person"), "external_id:B-1").status == 204

    methods = (call := try_out("Start an evaluation")).locator("[data-property-name=methods]")
    methods.get_by_role("button", name="Add string item").click()
    for number, method in enumerate(("carpus", "mcmt")):
        methods.get_by_role("textbox").nth(number).fill(method)
    evaluation = execute(call).json()
    assert evaluation["methods"] == ["carpus", "mcmt"]
    site.api.delete(f"lab/evaluations/{evaluation['id']}/")


def test_staff_sign_in_at_the_companys_provider(site, page, snap):
    def sign_in(subject):
        page.context.clear_cookies()
        page.goto(f"{address}/people/")
        page.get_by_role("link", name="Sign in with your company account").click()
        page.locator("input[name=sub]").first.fill(subject)
        page.get_by_role("button", name="Authorize").click()

    address = site.addresses[0]
    # The provider's page asks for a style sheet from the internet.
    page.route(
        re.compile("^https://"), lambda route: route.fulfill(body="", content_type="text/css")
    )
    page.route("**/favicon.ico", lambda route: route.fulfill(body=""))
    with running_provider() as provider:
        steps.sign_in_like(page, site.admin)
        steps.go_to(page, "Settings", "Sign-in")
        fields = provider.register(page.locator("pre").inner_text())
        for name, value in (fields | {"operator_values": "front-desk"}).items():
            page.locator(f"[name={name}]").fill(value)
        steps.press(page, "Save")
        expect(page.get_by_text("Company sign-in is set up.")).to_be_visible()
        snap("sign-in-settings")

        provider.set_claims("1", preferred_username="ada", roles=["front-desk"])
        sign_in("1")
        expect(page.get_by_title("Your account")).to_have_text("ada (company)")
        assert page.url == f"{address}/people/"
        page.get_by_title("Your account").click()
        expect(page.get_by_text("Operator")).to_be_visible()
        snap("company-account")
        session = page.context.cookies(address)

        provider.set_claims("1", preferred_username="ada", roles=[])
        sign_in("1")
        expect(page.get_by_text("has no role in Carpus")).to_be_visible()
        snap("company-sign-in-refused")
        page.context.add_cookies(session)
        page.goto(f"{address}/people/")
        expect(page.get_by_role("heading")).to_have_text("Sign in")
