"""The guided preview, the unattended door, and a stand-in Pi, in a real browser."""

import re
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.browser import Browser
from tests.browser import steps
from tests.support import fake_pi
from tests.support.frames import ADA, png
from tests.support.processes import LINK, Process, eventually, run


def set_up_the_skin_check(page, snap, station_page):
    def measure(*subjects):
        for subject in subjects:
            # The choice and the click reach the station by different ways.
            page.get_by_label("Held up to").select_option("Nobody")
            expect(page.locator("[data-advice]")).to_contain_text("No wrist is in view")
            page.get_by_label("Held up to").select_option(subject)
            expect(page.locator("[data-advice]")).not_to_contain_text("No wrist is in view")
            with page.expect_response(lambda response: response.request.method == "POST"):
                steps.press(page, "Measure")
            expect(page.get_by_role("button", name="Measure")).to_be_enabled()

    page.goto(station_page)
    page.get_by_role("link", name="Skin check").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the test sheet").click()
    assert Path(download.value.path()).read_bytes().startswith(b"%PDF")
    measure(*["A flat print"] * 2, *["A print round an arm"] * 2)
    measure(
        "Ada's left wrist",
        "Ben's left wrist",
        "Cleo's left wrist",
        "Stranger's wrist",
        "Ada's left wrist",
    )
    expect(page.get_by_text("Prints and skin are far apart under 740 nm")).to_be_visible()
    snap("skin-set-up")
    steps.press(page, "Switch the check on")
    expect(page.get_by_text("The skin check is on.")).to_be_visible()
    snap("skin-check")


def test_guided_enrolment_calibration_and_an_unattended_door(page, snap, tmp_path):
    with Process("carpus", "demo", "--port", 0, folder=tmp_path) as demo:
        page.goto(demo.wait_for(LINK))
        expect(page.locator("[data-advice]")).to_have_text("Good. Ready to capture.")
        expect(page.locator("polygon")).to_have_attribute("points", re.compile(r"\d"))
        snap("guided")
        page.get_by_label("Held up").select_option("Nobody")
        expect(page.locator("[data-advice]")).to_contain_text("No wrist is in view")
        page.get_by_label("Held up").select_option("Ada's left wrist")

        steps.go_to(page, "Stations")
        page.get_by_role("link", name="Demo station").click()
        station_page = page.url
        page.get_by_role("link", name="Calibrate the LEDs").click()
        page.get_by_role("button", name="Compare the banks").click()
        expect(page.locator("#outcome tbody tr")).to_have_count(4)
        expect(page.locator("#outcome tr", has_text="In use")).to_contain_text("880 nm")
        snap("banks")

        set_up_the_skin_check(page, snap, station_page)

        steps.add_person(page, "Ada Example", "A-1")
        page.get_by_role("button", name="Record consent").click()
        person_page = page.url
        page.get_by_role("link", name="Enrol left wrist").click()
        page.get_by_label("Capture by itself").check()
        expect(page.get_by_role("button", name="Save the enrolment")).to_be_focused(timeout=60_000)
        page.keyboard.press("Enter")
        steps.expect_decision(page, "Match")
        page.get_by_label("Capture by itself").uncheck()
        page.get_by_label("Held up").select_option("Nobody")
        expect(page.locator("[data-advice]")).to_contain_text("No wrist is in view")
        assert "Relay" not in demo.output

        steps.go_to(page, "People")
        page.get_by_role("link", name="Groups").click()
        page.get_by_label("Name").fill("Lab")
        page.get_by_role("button", name="Add group").click()
        snap("groups")
        page.goto(station_page)
        page.get_by_label("Lab", exact=True).check()
        page.get_by_label("Unattended").check()
        page.get_by_role("button", name="Save").click()
        snap("station")
        page.get_by_role("button", name="New kiosk link").click()
        snap("kiosk-link")
        kiosk = page.context.browser.new_page()
        kiosk.goto(page.locator("pre").inner_text())

        def present(subject, words):
            page.goto(station_page)
            page.get_by_label("Held up").select_option("Nobody")
            switches = demo.output.count("LED pin")
            eventually(lambda: demo.output.count("LED pin") > switches + 10)
            expect(kiosk.get_by_role("heading")).to_have_text("Hold up your wrist")
            page.get_by_label("Held up").select_option(subject)
            expect(kiosk.get_by_role("heading")).to_have_text(words)
            assert "Ada" not in kiosk.content()

        present("Stranger's wrist", "Not recognised")
        # The view is never empty between the two, so the door gets here only by trying again.
        page.get_by_label("Held up").select_option("Ada's left wrist")
        expect(kiosk.get_by_role("heading")).to_have_text("No entry")
        page.goto(person_page)
        page.get_by_role("link", name="Change access").click()
        page.get_by_label("Lab", exact=True).check()
        snap("access")
        page.get_by_role("button", name="Save").click()
        assert "Relay" not in demo.output
        present("Ada's left wrist", "Welcome")
        snap("kiosk", kiosk)
        demo.wait_for("Relay pin GPIO26 is pulsed")
        present("A print round an arm", "Try again")

        steps.go_to(page, "Identify")
        page.get_by_label("Station", exact=True).select_option(label="Demo station")
        expect(page.get_by_text("This door is working by itself")).to_be_visible()
        steps.press(page, "Take over the door")
        page.get_by_label("Capture by itself").uncheck()
        page.get_by_label("Held up").select_option("A screen")
        steps.capture(page)
        expect(page.locator("#outcome")).to_contain_text("did not follow the LEDs")

        steps.go_to(page, "Unlock")
        page.get_by_label("Station").select_option(label="Demo station")
        page.get_by_label("Reason").fill("Visitor with a bandage")
        page.get_by_role("button", name="Unlock").click()
        expect(page.get_by_text("Demo station was unlocked at")).to_be_visible()
        snap("unlock")
        steps.go_to(page, "Logs", "Door log")
        expect(page.locator("td:nth-child(3)")).to_have_text(
            ["Unlocked by hand", "Capture refused", "Capture refused", "Unlocked on a match"],
            use_inner_text=True,
        )
        expect(page.locator("tbody tr").nth(2)).to_contain_text("as living skin does")
        snap("door-log")
        assert demo.output.count("Relay") == 2
        steps.go_to(page, "Logs")
        page.locator("tr", has_text="Denied").get_by_role("link").click()
        expect(page.locator(".verdict")).to_contain_text("in no group that this station allows")
        snap("denied")


def test_a_pi_captures_by_itself_shows_a_loose_cable_and_recovers(page, snap, tmp_path):
    (tmp_path / "wrist.png").write_bytes(png(ADA, 0))
    bridge = ("python", Path(fake_pi.__file__))
    with Process("carpus", "serve", "--port", 0, folder=tmp_path) as server:
        link = server.wait_for(LINK)
        with Browser(link.split("/set-up")[0]) as admin:
            admin.set_up(link)
            admin.add_station("Pi")[1].save(tmp_path / "station.json")
        assert run(*bridge, "check", "--config", "station.json", folder=tmp_path).returncode == 0
        with Process(
            *bridge, "run", "--config", "station.json", "--verbose", folder=tmp_path
        ) as pi:
            steps.sign_in_like(page, admin)
            steps.expect_decision(page, "No match")
            (tmp_path / "loose-cable").touch()
            expect(page.get_by_text("reseat both ends")).to_be_visible()
            assert pi.led_states[-1] == "off"
            (tmp_path / "loose-cable").unlink()
            snap("camera-fault")
            pi.wait_for("(?s)Restarting.*Connected")
            expect(page.locator("[data-advice]")).to_have_text("Good. Ready to capture.")
            assert pi.stop() == 0
            assert pi.led_states[-1] == "off"
        steps.go_to(page, "Logs")
        expect(page.locator("tbody tr")).to_have_count(1)


def test_the_demo_works_with_a_laptops_infrared_webcam(page, snap, tmp_path):
    (tmp_path / "wrist.png").write_bytes(png(ADA, 0))
    # Python runs this at start, in the demo and in its bridge.
    (tmp_path / "sitecustomize.py").write_text(
        "from tests.support.fake_pi import plug_in_webcam_with_own_lamp as plug; plug()"
    )
    paths = f"{tmp_path}:{Path(__file__).parents[2]}"
    demo = ("carpus", "demo", "--port", 0, "--camera", "usb:0")
    with Process(*demo, folder=tmp_path, PYTHONPATH=paths) as demo:
        page.goto(demo.wait_for(LINK))
        expect(page.get_by_text("Own lamp: light check off")).to_be_visible()
        steps.expect_decision(page, "No match")
        snap("own-lamp")
        steps.go_to(page, "Stations")
        page.get_by_role("link", name="Demo station").click()
        page.get_by_label("Unattended").check()
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("It cannot work unattended.")).to_be_visible()
        snap("own-lamp-station")
