"""Browser, Channels, bridge process, Celery and database together."""

import re

import httpx
import pytest
from playwright.sync_api import expect

from tests.browser import steps
from tests.support.frames import ADA, STRANGER, png
from tests.support.processes import LINK, Process, eventually, run

PICTURES = ("The captured frame", "The vein map", "The aligned overlay")
PASSWORD = "seven green doors"


@pytest.fixture(params=["synthetic", "real"])
def camera_folder(request, tmp_path):
    """Three frames to enrol, then the same hand and another hand, twice over."""
    if request.param == "real":
        hands = sorted((request.getfixturevalue("real_data") / "hands/test").glob("*/s2_1.png"))
        own, other = hands[0].parent, hands[2].parent
        paths = [own / f"s1_{n}.png" for n in (1, 2, 3)]
        paths += [hand / f"s2_{n}.png" for n in (1, 2) for hand in (own, other)]
        files = [path.read_bytes() for path in paths]
    else:
        files = [png(ADA, n) for n in (0, 1, 2)]
        files += [png(wrist, n) for n in (3, 4) for wrist in (ADA, STRANGER)]
    folder = tmp_path / "frames"
    folder.mkdir()
    for number, file in enumerate(files):
        (folder / f"{number}.png").write_bytes(file)
    return folder


def test_enrol_verify_identify_and_review(page, camera_folder, tmp_path):
    camera = f"folder:{camera_folder}"
    with Process("carpus", "demo", "--port", 0, "--camera", camera, folder=tmp_path) as demo:
        link = demo.wait_for(LINK)
        demo.wait_for("Connected to")
        assert demo.led_states == []
        page.goto(link)
        eventually(lambda: steps.preview_brightness(page) > 60)
        assert demo.led_states == ["on"]

        steps.add_person(page, "Ada Example", "A-1")
        expect(page.get_by_role("link", name="Enrol left wrist")).to_have_count(0)
        page.get_by_role("button", name="Record consent").click()
        steps.enrol(page)

        steps.capture(page)
        steps.expect_decision(page, "Match")
        steps.expect_pictures(page, *PICTURES)
        steps.capture(page)
        steps.expect_decision(page, "No match")

        steps.go_to(page, "Identify")
        steps.capture(page)
        expect(page.locator(".verdict")).to_contain_text("This is Ada Example")
        steps.expect_pictures(page, *PICTURES)
        steps.capture(page)
        steps.expect_decision(page, "No match")

        steps.go_to(page, "Logs")
        expect(page.locator("tbody .badge")).to_have_text(["No match", "Match"] * 2)
        page.locator("tbody a").last.click()
        steps.expect_decision(page, "Match")
        steps.expect_pictures(page, *PICTURES, "The enrolled sample")
        eventually(lambda: demo.led_states[-1] == "off")
        assert demo.led_states.count("off") >= 7


def test_demo_with_the_simulator(page, snap, tmp_path):
    with Process("carpus", "demo", "--port", 0, folder=tmp_path) as demo:
        assert httpx.get(demo.wait_for(LINK), follow_redirects=True).is_success
        page.goto(demo.wait_for(LINK))
        expect(page.get_by_text("Nobody is enrolled yet")).to_be_visible()
        expect(page.get_by_text("all its data is deleted when it stops")).to_be_visible()
        eventually(lambda: steps.preview_brightness(page) > 60)
        snap("start")
        steps.add_person(page, "Ada Example", "A-1")
        snap("person-new")
        page.get_by_role("button", name="Record consent").click()
        steps.enrol(page, snap)
        page.get_by_role("link", name="Done").click()
        snap("person")
        steps.go_to(page, "Verify")
        snap("choose")
        page.get_by_role("link", name="Ada Example").click()
        for subject, decision in (
            ("Nobody", "Retry"),
            ("Stranger's wrist", "No match"),
            ("Ada's left wrist", "Match"),
        ):
            page.get_by_label("Held up").select_option(subject)
            steps.capture(page)
            steps.expect_decision(page, decision)
            snap(f"verify-{decision}")
        page.get_by_role("link", name="Open in the match log").click()
        snap("attempt")
        steps.go_to(page, "Logs")
        snap("log")
        page.get_by_label("Decision").select_option("Retry")
        page.get_by_role("button", name="Filter").click()
        expect(page.locator("tbody .badge")).to_have_text(["Retry"])

        steps.add_person(page, "<b>Ben</b> Example", "B-2")
        expect(page.get_by_role("heading", level=1)).to_have_text("<b>Ben</b> Example")
        page.get_by_role("link", name="Erase").click()
        snap("erase")
        page.get_by_role("button", name="Erase for good").click()
        expect(page.locator("tbody a")).to_have_text(["Ada Example"])
        snap("people")
        page.get_by_role("link", name="Add a person").click()
        snap("add-person")

        page.emulate_media(color_scheme="dark")
        page.set_viewport_size({"width": 800, "height": 1200})
        steps.go_to(page, "Identify")
        steps.capture(page)
        steps.expect_decision(page, "Match")
        snap("identify-tablet-dark")
        # Past the page's own list, as when a real arm is lowered.
        page.evaluate("""async () => {
            const form = new FormData(document.querySelector("[data-capture]").form);
            form.set("subject", "Nobody");
            await fetch(`/stations/${form.get("station")}/hold/`, { method: "POST", body: form });
        }""")
        expect(page.get_by_text("that wrist is no longer in view")).to_be_visible()
        assert "Ada" not in page.locator("#outcome").inner_text()
        assert demo.stop() == 0
        assert demo.led_states[-1] == "off"
    assert not list(tmp_path.glob("data*")) + list(tmp_path.rglob("*.key"))


def test_setting_up_a_real_site(page, snap, console_errors, tmp_path):
    (tmp_path / "frames").mkdir()
    (tmp_path / "frames/wrist.png").write_bytes(png(ADA, 0))
    bridge_run = ("carpus-bridge", "run", "--camera", "folder:frames", "--verbose")
    with Process("carpus", "serve", "--port", 0, folder=tmp_path) as server:
        link = server.wait_for(LINK)
        page.goto(link)
        snap("set-up")
        _fill_account(page, "root")
        page.get_by_role("button", name="Create admin").click()
        page.get_by_role("link", name="Add a station").click()
        page.get_by_label("Name").fill("Front door")
        page.get_by_role("button", name="Add station").click()
        snap("pair")
        command = page.locator("pre").inner_text().split()
        assert run(*command, folder=tmp_path).returncode == 0
        assert "new pairing code" in run(*command, folder=tmp_path).stderr

        steps.go_to(page, "Identify")
        expect(page.get_by_text("This station is offline")).to_be_visible()
        expect(page.get_by_role("button", name="Capture")).to_be_disabled()
        snap("offline")
        with Process(*bridge_run, folder=tmp_path) as bridge:
            eventually(lambda: steps.preview_brightness(page) > 60)
            check = run("carpus-bridge", "check", "--camera", "folder:frames", folder=tmp_path)
            assert "knows this station as Front door" in check.stdout
            assert bridge.output.count("Connected") == 1
        assert bridge.led_states[-1] == "off"
        expect(page.get_by_text("This station is offline")).to_be_visible()

        with Process(*bridge_run, folder=tmp_path) as bridge:
            expect(page.get_by_role("status")).to_have_text("Live")
            steps.go_to(page, "Stations")
            snap("stations")
            page.get_by_role("button", name="Revoke").click()
            bridge.wait_for("refused this station")

        steps.go_to(page, "Settings", "API keys")
        page.get_by_label("Name").fill("Door controller")
        page.get_by_label("Role").select_option("operator")
        page.get_by_role("button", name="Create key").click()
        expect(page.locator("pre")).to_have_text(re.compile("^key_"))
        snap("api-keys")
        steps.go_to(page, "Settings", "Staff")
        _fill_account(page, "desk")
        page.get_by_label("Role").select_option("operator")
        page.get_by_role("button", name="Add").click()
        snap("staff")
        page.get_by_role("link", name="desk").click()
        snap("edit-staff")
        page.get_by_role("link", name="root").click()
        snap("account")
        page.get_by_role("link", name="Change password").click()
        snap("password")
        page.get_by_role("button", name="Sign out").click()
        snap("sign-in")
        page.get_by_label("Username").fill("desk")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        tabs = page.get_by_role("navigation").get_by_role("link")
        expect(tabs).to_have_text(["Identify", "Verify", "People", "Studies"])
        assert page.goto(link).status == 403
        snap("spent-link")
        assert "403" in console_errors.pop()


def _fill_account(page, username):
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password again").fill(PASSWORD)
