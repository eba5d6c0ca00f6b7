"""The guided preview, the unattended door, and a stand-in Pi, in a real browser."""

import re
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.browser import Browser
from tests.browser import steps
from tests.support import fake_pi
from tests.support.frames import ADA, png
from tests.support.processes import LINK, Process, eventually, run


def test_guided_enrolment_calibration_and_an_unattended_door(page, snap, tmp_path):
    with Process("carpus", "demo", "--port", 0, folder=tmp_path) as demo:
        page.goto(demo.wait_for(LINK))
        expect(page.locator("[data-advice]")).to_have_text("Good. Ready to capture.")
        expect(page.locator("polygon")).to_have_attribute("points", re.compile(r"\d"))
        snap("guided")
        page.get_by_label("Held up").select_option("Nobody")
        expect(page.locator("[data-advice]")).to_contain_text("No wrist is in view")
        page.get_by_label("Held up").select_option("Ada's wrist")

        steps.go_to(page, "Stations")
        page.get_by_role("link", name="Demo station").click()
        station_page = page.url
        page.get_by_role("link", name="Calibrate the LEDs").click()
        page.get_by_role("button", name="Compare the banks").click()
        expect(page.locator("#outcome tbody tr")).to_have_count(4)
        expect(page.locator("#outcome tr", has_text="In use")).to_contain_text("860 nm")
        snap("banks")

        steps.add_person(page, "Ada Example", "A-1")
        page.get_by_role("button", name="Record consent").click()
        person_page = page.url
        page.get_by_role("link", name="Enrol left wrist").click()
        page.get_by_label("Capture by itself").check()
        expect(page.get_by_role("button", name="Save the enrolment")).to_be_focused(timeout=60_000)
        page.keyboard.press("Enter")
        steps.expect_decision(page, "Match")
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
            flashes = len(demo.led_states)
            eventually(lambda: len(demo.led_states) > flashes + 8)
            expect(kiosk.get_by_role("heading")).to_have_text("Hold up your wrist")
            page.get_by_label("Held up").select_option(subject)
            expect(kiosk.get_by_role("heading")).to_have_text(words)
            assert "Ada" not in kiosk.content()

        present("Ada's wrist", "No entry")
        present("Stranger's wrist", "Not recognised")
        page.goto(person_page)
        page.get_by_role("link", name="Change access").click()
        page.get_by_label("Lab", exact=True).check()
        snap("access")
        page.get_by_role("button", name="Save").click()
        assert "Relay" not in demo.output
        present("Ada's wrist", "Welcome")
        snap("kiosk", kiosk)
        demo.wait_for("Relay pin GPIO26 is pulsed")

        steps.go_to(page, "Identify")
        expect(page.get_by_text("This door is working by itself")).to_be_visible()
        page.get_by_text("This door is working by itself").click()
        page.get_by_label("Capture by itself").uncheck()
        page.get_by_label("Held up").select_option("A screen")
        steps.capture(page)
        expect(page.locator("#outcome")).to_contain_text("did not follow the LEDs")

        steps.go_to(page, "Unlock")
        page.get_by_label("Reason").fill("Visitor with a bandage")
        page.get_by_role("button", name="Unlock").click()
        expect(page.get_by_text("Demo station is unlocked.")).to_be_visible()
        snap("unlock")
        steps.go_to(page, "Logs", "Door log")
        expect(page.locator("td:nth-child(3)")).to_have_text(
            ["Unlocked by hand", "Capture refused", "Unlocked on a match"]
        )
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
