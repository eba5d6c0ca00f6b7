"""The demo's door and its kiosk, in a real browser."""

import re

from playwright.sync_api import expect

from tests.browser import steps
from tests.support.processes import LINK, Process


class Network:
    """Stands between a page and its sockets, and can lose everything without closing them."""

    is_down = False

    def __init__(self, page):
        page.route_web_socket("**/ws/**", self._relay)

    def _relay(self, page_end):
        server_end = page_end.connect_to_server()
        page_end.on_message(lambda message: self.is_down or server_end.send(message))
        server_end.on_message(lambda message: self.is_down or page_end.send(message))


def test_the_kiosk_and_the_log_follow_what_happens_at_the_demo_door(page, snap, tmp_path):
    def expect_kiosk(words):
        expect(kiosk.get_by_role("heading")).to_have_text(words)

    def expect_door(words):
        expect(page.locator("[data-live=door]")).to_contain_text(words)

    with Process("carpus", "demo", "--port", 0, folder=tmp_path) as demo:
        page.goto(demo.wait_for(LINK))
        kiosk = page.context.new_page()
        network = Network(kiosk)
        kiosk.goto(demo.wait_for(r"http://\S+/kiosk/\S+"))
        expect_kiosk("Card or PIN, please")

        page.get_by_label("Station", exact=True).select_option(label="Demo door")
        expect(page.get_by_text("This door is working by itself")).to_be_visible()
        snap("door-watched")
        steps.press(page, "Take over the door")
        expect(page.locator("[data-advice]")).to_contain_text("No wrist is in view")
        expect_kiosk("In use by staff")
        snap("door-taken")
        steps.press(page, "Hand it back")
        expect(page.get_by_text("This door is working by itself")).to_be_visible()

        steps.go_to(page, "Stations")
        page.get_by_role("link", name="Demo door").click()
        page.get_by_label("The door is open").check()
        expect_door("Open")
        page.get_by_label("The fire alarm is sounding").check()
        page.get_by_label("The exit button is pressed").check()
        expect_kiosk("Fire alarm")
        expect_door("Unlocked")
        snap("demo-door")
        for switch in ("exit button is pressed", "door is open", "fire alarm is sounding"):
            page.get_by_label(f"The {switch}").uncheck()

        page.get_by_role("link", name="Hold open").click()
        page.get_by_label("Reason").fill("A delivery")
        snap("hold-open")
        steps.press(page, "Hold it open")
        expect(page.get_by_text("Held open until")).to_be_visible()
        expect_kiosk("Come in")
        snap("held-open")
        steps.press(page, "End now")
        expect_kiosk("Card or PIN, please")

        steps.add_person(page, "Dan Example", "D-1")
        page.get_by_role("link", name="Change access").click()
        page.get_by_label("Demo door users").check()
        steps.press(page, "Save")
        page.get_by_role("link", name="Change card").click()
        page.get_by_label("together open a door").check()
        # As a reader on the admin's own computer would.
        page.get_by_label("Card number").press_sequentially("0000004711\n")
        page.get_by_role("link", name="Set a PIN").click()
        for label in ("PIN", "The same again"):
            page.get_by_label(label, exact=True).fill("5082")
        steps.press(page, "Save")
        expect(page.get_by_text("Their card and PIN together open a door")).to_be_visible()
        snap("person-with-card")
        steps.go_to(page, "Stations")
        page.get_by_role("link", name="Demo door").click()
        snap("kiosk-pin-pad", kiosk)
        page.get_by_label("Card number").fill("4711")
        steps.press(page, "Hold it to the reader")
        expect_kiosk("Now type your PIN")
        kiosk.keyboard.type("5083\n")
        expect_kiosk("Wrong PIN")
        kiosk.keyboard.type("1*508")
        steps.press(kiosk, "2")
        expect(kiosk.get_by_role("status")).to_have_text("••••")
        steps.press(kiosk, "Enter")
        expect_kiosk("Welcome")
        page.get_by_role("link", name="Change what it asks for").click()
        snap("factors")

        network.is_down = True
        steps.go_to(page, "Logs", "Door log")
        for line in (
            "Forced open",
            "Exit button pressed",
            "Fire alarm over",
            "Shut again",
            "A delivery",
            "No longer held open",
            "The PIN was wrong.",
            "Unlocked on card and PIN",
        ):
            expect(page.locator("tbody tr", has_text=line)).to_have_count(1)
        snap("door-events")
        page.get_by_role("link", name=re.compile(r"\d alerts")).click()
        expect(page.get_by_text("Demo door was forced open.")).to_be_visible()
        snap("door-alerts")
        steps.press(page, "Dismiss all")
        expect(page.get_by_text("No alerts")).to_be_visible()
        expect_kiosk("Out of service")
        network.is_down = False
        expect_kiosk("Card or PIN, please")
