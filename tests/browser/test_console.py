"""Each role's day on the console."""

import base64
import re
import time

import pytest
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from playwright.sync_api import expect

from benchmarks.receiver import http_receiver
from benchmarks.running_site import running_site
from benchmarks.services import free_port
from ml.methods import SHIPPED
from tests.browser import steps
from tests.support.frames import ADA, BEN, STRANGER, frame, png, saved

PASSWORD = "seven green doors"
# Lab work gives way to everything else, other tests included.
LAB_MILLISECONDS = 400_000


@pytest.fixture
def site():
    with running_site() as site:
        site.admin.get("/")
        yield site
        assert "Traceback" not in site.servers[0].log.read_text()


def sign_in(page, site, role):
    site.api.post("staff/", json={"username": role, "password": PASSWORD, "role": role})
    page.goto(site.addresses[0])
    page.get_by_label("Username").fill(role)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")


def test_an_operators_day(site, page, snap, tmp_path):
    site.api.enrolled("Cleo", png(15, 0))
    page.set_viewport_size({"width": 820, "height": 1100})
    sign_in(page, site, "operator")
    steps.add_person(page, "Zoë Müller", "A-1")
    steps.press(page, "Record consent")
    page.get_by_role("link", name="Enrol both wrists").click()
    chooser = page.get_by_label("Or use")
    chooser.set_input_files(steps.files(png(ADA, 0), png(STRANGER, 0), b"text", png(ADA, 1)))
    expect(page.get_by_role("alert")).to_contain_text("2.png: The file is not an image")
    expect(page.get_by_text("They do not agree")).to_be_visible()
    snap("enrol-disagree")
    page.locator("figure", has_text="The odd one").get_by_role("button").click()
    expect(page.get_by_text("They agree")).to_be_visible()
    chooser.set_input_files(steps.files(png(ADA, 2)))
    steps.press(page, "Save the enrolment")
    expect(page.get_by_text("The left wrist is enrolled.")).to_be_visible()
    chooser.set_input_files(steps.files(png(ADA, 3)))
    steps.expect_decision(page, "Match")
    snap("test-verify")

    page.get_by_role("link", name="Next: the right wrist").click()
    for wrist, outcome in ((15, "An admin has been told"), (BEN, "The right wrist is enrolled.")):
        chooser.set_input_files(steps.files(*(png(wrist, capture) for capture in (1, 2, 3))))
        steps.press(page, "Save the enrolment")
        expect(page.get_by_text(outcome)).to_be_visible()
        assert "Cleo" not in page.content()

    site.api.add("B-2")
    for path, wrist in (("B-2/Left", 40), ("C-3_R", 41), ("A-1/left", ADA)):
        (tmp_path / "scans" / path).mkdir(parents=True)
        (tmp_path / "scans" / path / "1.PNG").write_bytes(png(wrist, 0))
        (tmp_path / "scans" / path / "Thumbs.db").write_text("junk")
    steps.go_to(page, "People")
    page.get_by_label("Name or ID").fill("MULLER")
    page.keyboard.press("Enter")
    expect(page.locator("tbody .badge")).to_have_text(["Left", "Right"])
    page.get_by_role("link", name="Enrol from a folder").click()
    page.get_by_label("Folder", exact=True).set_input_files(tmp_path / "scans")
    steps.press(page, "Enrol")
    outcomes = ["Nobody has the ID C-3.", "Already enrolled", "Enrolled"]
    expect(page.locator("td:last-child")).to_have_text(outcomes)
    snap("enrol-folder")


def test_an_auditors_day(site, page, snap, console_errors):
    ada = site.api.enrolled("Ada Example", png(ADA, 0), png(ADA, 1))
    site.api.enrolled("Ben Example", png(BEN, 0))
    site.api.enrol(site.api.add("Eve Example"), png(ADA, 3))
    for file in (*[png(ADA, 2)] * 4, *[png(STRANGER, 0)] * 2, saved(frame(ADA, 0) // 8, "PNG")):
        site.api.verify(ada, file)
    page.emulate_media(color_scheme="dark")
    sign_in(page, site, "auditor")
    expect(page.get_by_text("3 of 7 tries")).to_be_visible()
    expect(page.get_by_text("was stopped from enrolling")).to_contain_text("under Ada Example")
    snap("dashboard-dark")

    steps.go_to(page, "Logs")
    page.get_by_label("Person").fill("ada")
    page.get_by_label("Decision").select_option("Match")
    steps.press(page, "Filter")
    expect(page).to_have_url(re.compile("q=ada&decision=match"))
    expect(page.locator("tbody tr")).to_have_count(4)
    site.api.identify(png(ADA, 2))
    expect(page.locator("tbody tr")).to_have_count(5)
    snap("log-dark")
    with page.expect_download() as export:
        page.get_by_role("link", name="Export CSV").click()
    assert export.value.path().read_text().count("identify,match") == 1

    page.locator("tbody a").first.click()
    expect(page.get_by_role("link", name="Ben Example")).to_be_visible()
    page.get_by_label("Flag this attempt").check()
    page.get_by_label("Note").fill("<b>Odd</b> hour")
    steps.press(page, "Save")
    expect(page.get_by_label("Note")).to_have_value("<b>Odd</b> hour")
    snap("attempt-dark")
    steps.go_to(page, "Logs", "Audit log")
    steps.press(page, "Verify the chain")
    expect(page.get_by_role("status")).to_contain_text("The audit log is whole")
    snap("audit-dark")

    steps.go_to(page, "Logs", "Match log")
    page.get_by_label("Flagged").check()
    steps.press(page, "Filter")
    expect(page.locator("tbody tr")).to_have_count(1)
    assert not console_errors
    site.servers[0].kill()
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")


def test_an_admins_day(site, page, snap):
    sign_in(page, site, "admin")
    steps.go_to(page, "Dashboard")
    snap("dashboard-empty")
    steps.go_to(page, "People")
    page.get_by_role("link", name="Import").click()
    sheet = "Staff\nID;Name;Groups;Valid until;Consent\n1;Ada;Lab;01/02/2031;yes\n2;Zoë;Lab;;no\n"
    page.get_by_label("CSV or XLSX").set_input_files(steps.files(sheet.encode("cp1252")))
    expect(page.locator("tbody")).to_contain_text("day or the month first")
    snap("import-refused")
    page.get_by_label("Dates such as").select_option("Day first")
    expect(page.locator("tbody")).to_contain_text("1 Feb 2031")
    snap("import")
    steps.press(page, "Import")
    expect(page.locator("tbody a")).to_have_text(["Ada", "Zoë"])

    steps.go_to(page, "Settings", "Who is told")
    with http_receiver() as ntfy:
        page.get_by_label("Name").fill("Facilities")
        page.get_by_label("Address").fill(f"ntfy://{ntfy.address}/topic")
        page.get_by_label("A window is dirty").uncheck()
        steps.press(page, "Add recipient")
        steps.press(page, "Send a test")
        expect(page.locator("tbody .badge")).to_have_text("Sent")
        assert [post.json["title"] for post in ntfy.posts] == ["Carpus: a test"]
    snap("recipients")
    site.api.delete(f"recipients/{site.api.get('recipients/').json()['results'][0]['id']}/")

    steps.go_to(page, "Settings", "Webhooks")
    page.get_by_label("Address").fill(f"http://127.0.0.1:{free_port()}/door")
    steps.press(page, "Add webhook")
    expect(page.locator("pre")).to_contain_text("whsec_")
    snap("webhooks")
    ada = site.api.get("people/", params={"q": "ada"}).json()["results"][0]["id"]
    site.api.enrol(ada, png(ADA, 0))
    site.api.verify(ada, png(ADA, 1))
    page.locator("tbody a").click()
    expect(page.locator("tbody .badge")).to_have_text("Waiting")
    snap("deliveries")
    steps.go_to(page, "Settings", "Site")
    page.get_by_label("False match rate").select_option("1 in 1,000,000")
    steps.press(page, "Save")
    expect(page.locator("tr", has_text="In use")).to_contain_text("1 in 1,000,000")
    snap("settings")
    steps.go_to(page, "Settings", "Consent")
    page.get_by_label("Text").fill("I agree to the new wording.")
    steps.press(page, "Save as a new version")
    snap("consent")
    page.goto(f"{site.addresses[0]}/people/{ada}/")
    expect(page.get_by_text("There is a newer text")).to_be_visible()
    with page.expect_download() as export:
        steps.press(page, "Export all")
    assert export.value.suggested_filename == f"person-{ada}.zip"

    page.get_by_role("link", name="admin").click()
    page.get_by_role("link", name="Switch on").click()
    page.get_by_label("Password").fill(PASSWORD)
    steps.press(page, "Continue")
    codes = TOTP(base64.b32decode(page.locator("pre").inner_text()), 6, SHA1(), 30)
    snap("second-factor")
    page.get_by_label("Authenticator code").fill(codes.generate(time.time()).decode())
    steps.press(page, "Switch on")
    steps.press(page, "Sign out")
    sign_in(page, site, "admin")
    steps.press(page, "Back to signing in")
    expect(page.get_by_label("Username")).to_be_visible()
    sign_in(page, site, "admin")
    page.get_by_label("Code").fill(codes.generate(time.time() + 30).decode())
    snap("code")
    steps.press(page, "Continue")
    steps.go_to(page, "Settings", "API keys")
    page.get_by_role("link", name="API reference").click()
    expect(page.get_by_text("Verify (1:1)")).to_be_visible()


def test_a_researchers_day_in_the_lab(site, page, snap):
    site.api.enrolled("Ada", png(ADA, 0))
    steps.sign_in_like(page, site.admin)
    steps.go_to(page, "Lab", "Your matchers")
    page.get_by_label("Name").fill("mine")
    page.get_by_label("TFLite file").set_input_files(SHIPPED / "unet-cnn.tflite")
    steps.press(page, "Add matcher")
    expect(page.get_by_role("status")).to_contain_text("tflite:mine")
    snap("matchers")

    steps.go_to(page, "Lab")
    page.get_by_label("Image files").set_input_files(steps.files(png(ADA, 1)))
    page.get_by_label("ID of an enrolled person").fill("Ada")
    steps.press(page, "Add")
    for method, stage in (
        ("mcmt", "Minutiae tree"),
        ("wlpp-lbpv", "Wavelet bands"),
        ("carpus", "Vein map"),
    ):
        page.get_by_label("Method").select_option(method)
        steps.press(page, "Compare")
        expect(page.get_by_alt_text(f"B: {stage}")).to_be_visible(timeout=LAB_MILLISECONDS)
        snap(f"lab-{method}")
    expect(page.locator("#trial .badge")).to_have_text("Alike")

    steps.go_to(page, "Lab", "Evaluate")
    page.get_by_label("unet-siamese").check()
    snap("evaluations")
    steps.press(page, "Start")
    expect(page.get_by_role("progressbar")).to_be_visible()
    report = page.frame_locator("iframe")
    expect(report.get_by_role("heading", name="unet-siamese")).to_be_visible(
        timeout=LAB_MILLISECONDS
    )
    snap("report")
