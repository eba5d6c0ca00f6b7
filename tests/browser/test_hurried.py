"""A hurried admin: two tabs, a slow network and a phone."""

import re
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed

from benchmarks.running_site import running_site
from devicebridge import link, protocol
from tests.browser import steps
from tests.support.frames import ADA, BEN, STRANGER, png
from tests.support.processes import eventually

CASES = Path(__file__).parents[1] / "cases/import"
PHONE = {"width": 360, "height": 640}


@pytest.fixture(scope="module")
def site():
    with running_site() as site:
        site.admin.get("/")
        yield site
        assert "Traceback" not in site.servers[0].log.read_text()


@pytest.fixture
def visit(site, page):
    steps.sign_in_like(page, site.admin)
    return lambda path, tab=page: tab.goto(site.addresses[0] + path)


def slow_down(page):
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    speed = {"latency": 700, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", {"offline": False, **speed})


@contextmanager
def door(site, name):
    """Plays a bridge with a relay, and gives the list of the unlocks that it has confirmed."""
    unlocks, status = [], protocol.encode(protocol.Status(leds_on=False, has_relay=True))

    def serve():
        with suppress(ConnectionClosed):
            while True:
                with suppress(TimeoutError):
                    order = protocol.decode_command(bridge.recv(protocol.HEARTBEAT_SECONDS))
                    if isinstance(order, protocol.Unlock):
                        unlocks.append(order)
                        bridge.send(protocol.encode(protocol.Unlocked(order.id)))
                    continue
                bridge.send(status)

    station, config = site.admin.add_station(name)
    with link.dial(site.addresses[0], protocol.STATION_PATH, config.credential) as bridge:
        bridge.send(status)
        threading.Thread(target=serve, daemon=True).start()
        eventually(lambda: f'value="{station}"' in site.admin.get("/unlock/").text)
        yield unlocks


def test_a_form_in_an_older_tab_lifts_no_suspension(site, page, visit, snap):
    access = f"/people/{site.api.add('Tab')}/access/"
    visit(access)
    visit(access, other := page.context.new_page())
    other.get_by_label("Suspended").check()
    other.get_by_label("Valid until").fill("2030-01-01")
    steps.press(other, "Save")
    expect(other.get_by_text("1 Jan 2030")).to_be_visible()
    page.get_by_label("Valid until").fill("2031-02-01")
    page.get_by_label("Time on the last day").fill("17:00")
    steps.press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Valid until is now")
    snap("clash")
    steps.press(page, "Save")
    expect(page.locator("section", has_text="1 Feb 2031, 17:00")).to_contain_text("Suspended")
    page.get_by_role("link", name="audit log").click()
    expect(page.get_by_text("from 1 Jan 2030 to 1 Feb 2031, 17:00")).to_be_visible()
    snap("audit")


def test_a_double_click_and_a_reload_on_a_slow_network_do_it_once(site, page, visit, snap):
    slow_down(page)
    visit("/settings/api-keys/")
    page.get_by_label("Name").fill("Twice")
    page.get_by_label("Role").select_option("operator")
    # `submit()` goes past the page's own guard, and so tries the server's.
    page.evaluate("""() => {
        const form = document.querySelector("main form.card");
        form.submit();
        setTimeout(() => form.submit(), 300);
    }""")
    key = page.locator("pre").inner_text()
    page.reload()
    expect(page.locator("pre")).to_have_text(key)
    expect(page.locator("td", has_text="Twice")).to_have_count(1)

    visit("/stations/")
    page.get_by_label("Name").fill("Gate")
    page.get_by_role("button", name="Add station").dblclick()
    command = page.locator("pre").inner_text()
    page.reload()
    expect(page.locator("pre")).to_have_text(command)
    snap("pair-waiting")
    link.pair(*command.split()[2:])
    expect(page.get_by_text("The station is paired.")).to_be_visible()


def test_unlock_keeps_its_door_and_stations_stay_true(site, page, visit):
    with door(site, "Back") as back, door(site, "Front") as front:
        visit("/unlock/")
        page.get_by_label("Station").select_option("Front")
        for count in (1, 2):
            page.get_by_label("Reason").fill("A courier")
            page.get_by_role("button", name="Unlock").dblclick()
            expect(page.get_by_role("status")).to_contain_text("Front was unlocked")
            expect(page.get_by_label("Reason")).to_be_empty()
            assert (len(front), len(back)) == (count, 0)
        visit("/stations/")
        row = page.locator("tr", has_text="Front")
        expect(row).to_contain_text("Online")
    expect(row).to_contain_text("Offline")
    questions = []
    page.on("dialog", lambda question: questions.append(question.message))
    row.get_by_role("button", name="Revoke").click()
    expect(row).to_contain_text("Revoked")
    row.get_by_role("button", name="Remove").click()
    expect(row).to_have_count(0)
    assert [each.split()[0] for each in questions] == ["Revoke", "Remove"]


def test_an_import_asks_shows_old_beside_new_and_takes_a_corrected_file(
    site, page, visit, snap, tmp_path
):
    site.api.post("people/import/", files={"file": (CASES / "00-first.csv").read_bytes()})
    [ann] = site.api.get("people/", params={"external_id": "1"}).json()["results"]
    site.api.post(f"people/{ann['id']}/consent/")
    site.api.enrol(ann["id"], png(40, 0)).raise_for_status()
    visit("/people/import/")
    chooser, file = page.get_by_label("CSV or XLSX"), tmp_path / "staff.csv"
    file.write_text("No.,Badge,Name,Valid until\n1,E-100,Carol White,soon\n")
    chooser.set_input_files(file)
    expect(page.get_by_role("alert")).to_contain_text("Which column is the ID?")
    page.get_by_label("ID column").select_option("Badge")
    expect(page.locator("tbody")).to_contain_text("soon is no date")
    file.write_text("No.,Badge,Name,Valid until\n1,E-100,Carol White,2031-01-01\n")
    chooser.set_input_files(file)
    page.get_by_label("ID column").select_option("No.")
    expect(page.locator("del")).to_have_text(["was Ann Lee", "was 30 Jun 2026"])
    expect(page.locator("tbody")).to_contain_text("Renamed while enrolled")
    snap("import-called-out")
    steps.press(page, "Import")
    site.api.patch(f"people/{ann['id']}/", json={"name": "Ann Roe"})
    for expected in ("Nothing was imported", "changed 1."):
        page.get_by_label("This renames").check()
        page.get_by_label("This widens").check()
        steps.press(page, "Import")
        expect(page.get_by_text(expected)).to_be_visible()

    page.get_by_label("Group").select_option("Staff")
    page.get_by_label("Not enrolled").check()
    steps.press(page, "Search")
    expect(page.locator("tbody a")).to_have_text(["Bob Ray", "Cy Orr", "Di Fox"])
    page.get_by_label("Choose Cy Orr").check()
    snap("people-filtered")
    steps.press(page, "Change those ticked…")
    page.get_by_label("Change", exact=True).select_option("Suspend them")
    snap("change-many")
    steps.press(page, "Change access")
    expect(page.locator("td:last-child")).to_have_text(["Not valid now", "Suspended", "Active"])


def test_enrolling_on_a_slow_network_loses_nothing_and_asks_before_replacing(
    site, page, visit, snap
):
    ben = site.api.enrolled("Ben", png(BEN, 0))
    visit("/people/", other := page.context.new_page())
    slow_down(page)
    visit(f"/enrol/{ben}/left/")
    for capture in (0, 0, 1):
        page.get_by_label("Or use").set_input_files(steps.files(png(STRANGER, capture)))
    expect(page.locator("#outcome img")).to_have_count(2)
    page.reload()
    expect(page.locator("#outcome img")).to_have_count(2)
    expect(page.get_by_text("Next: the wrist rolled a little the other way")).to_be_visible()
    page.get_by_label("Or use").set_input_files(steps.files(png(STRANGER, 2)))
    steps.press(page, "Save the enrolment")
    expect(page.get_by_role("alert")).to_contain_text("does not match the left wrist")
    snap("replace")
    steps.press(page, "Replace their enrolment")
    expect(page.get_by_text("The left wrist is enrolled.")).to_be_visible()
    other.get_by_role("link", name="1 alert").click()
    expect(other.get_by_text("replaced the left wrist of Ben (ID Ben)")).to_be_visible()
    snap("alerts", other)
    steps.press(other, "Dismiss")
    expect(other.get_by_text("No alerts")).to_be_visible()


def test_long_names_and_a_phone_hide_nothing(site, page, visit, snap):
    def overflow():
        return page.evaluate("""() => [...document.querySelectorAll("body *:not(.unseen, option)")]
            .filter((each) => each.getBoundingClientRect().right > innerWidth)
            .map((each) => each.outerHTML.slice(0, 80))""")

    name, password = "Wolfeschlegelsteinhausenbergerdorff" * 2, "seven green doors"
    person = site.api.enrolled(name, png(ADA, 0))
    site.api.post("stations/", json={"name": name})
    site.api.post("staff/", json={"username": name, "password": password, "role": "admin"})
    page.context.clear_cookies()
    visit("/sign-in/")
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(password)
    steps.press(page, "Sign in")
    expect(page.get_by_role("link", name="Settings")).to_be_in_viewport(ratio=1)
    snap("long-user")
    page.set_viewport_size(PHONE)
    visit(f"/verify/{person}/")
    page.get_by_label("Or use").set_input_files(steps.files(png(ADA, 1)))
    expect(page.locator(".verdict h2")).to_be_in_viewport()
    expect(page.locator(".verdict")).to_contain_text(re.compile(rf"\(ID {name}\).*At \d\d:", re.S))
    snap("phone-verify")
    paths = """/people/ /stations/ /logs/attempts/ /logs/audit/ /logs/doors/ /dashboard/ /unlock/
        /settings/staff/ /settings/api-keys/ /settings/site/ /people/import/ /lab/evaluations/
        /lockdown/ /logs/days/"""
    hidden = []
    for path in (*(f"/people/{person}/{end}" for end in ("", "erase/", "doors/")), *paths.split()):
        visit(path)
        for size in ({"width": 1280, "height": 800}, PHONE):
            page.set_viewport_size(size)
            hidden += [(path, size, each) for each in overflow()[:2]]
        if path in ("/people/", "/stations/", "/logs/attempts/"):
            snap(f"phone{path.replace('/', '-')}")
    assert not hidden, "\n".join(map(str, hidden))


def test_a_failure_is_told_as_what_it_was(site, page, visit, console_errors, tmp_path):
    visit("/lab/evaluations/")
    with (tmp_path / "large.zip").open("wb") as file:
        file.truncate(101 * 2**20)
    page.get_by_label("Images, as a ZIP").set_input_files(tmp_path / "large.zip")
    steps.press(page, "Start")
    expect(page.get_by_role("alert")).to_contain_text("over the limit of 100 MB")

    visit(f"/verify/{(gone := site.api.enrolled('Gone', png(41, 0)))}/")
    page.get_by_label("Or use").set_input_files(tmp_path / "large.zip")
    expect(page.get_by_role("alert")).to_contain_text("over the limit")
    site.api.delete(f"people/{gone}/")
    page.get_by_label("Or use").set_input_files(steps.files(png(41, 1)))
    expect(page.get_by_role("alert")).to_contain_text("has been erased")
    assert all("404" in each for each in console_errors)
    console_errors.clear()
    page.context.clear_cookies()
    expect(page.get_by_role("status")).to_contain_text("Your session has ended")
