"""A facilities lead sets hours, lets a visitor in, reads the log, and locks the site down."""

from datetime import date

from playwright.sync_api import expect

from benchmarks.running_site import running_site
from tests.browser import steps
from tests.browser.test_hurried import door as door_with_relay
from tests.support.frames import ADA, png


def test_a_facilities_leads_day(page, snap):
    with running_site() as site:
        api = site.api
        ada = api.enrolled("Ada", png(ADA, 0))
        api.patch(f"people/{ada}/", json={"name": "Ada Lovelace"})
        steps.sign_in_like(page, site.admin)
        with door_with_relay(site, "Front door"):
            steps.go_to(page, "Unlock")
            page.get_by_label("Who is let in").fill("ada lovelace")
            page.get_by_label("Reason").fill("A bandage")
            steps.press(page, "Unlock")
            expect(page.get_by_role("status")).to_contain_text("for Ada Lovelace (ID Ada)")

        door = api.get("stations/").json()["results"][0]["id"]
        nurses, cleaners = (
            api.post("groups/", json={"name": name}).json()["id"] for name in ("Nurses", "Cleaners")
        )
        api.patch(f"stations/{door}/", json={"allowed_groups": [nurses, cleaners]})
        api.patch(f"people/{ada}/", json={"groups": [nurses]})
        api.patch(f"people/{api.add('Ben')}/", json={"groups": [cleaners]})
        steps.go_to(page, "Stations")
        page.get_by_role("link", name="Front door").click()
        page.get_by_role("link", name="Hours").click()
        page.get_by_label("Nurses").fill("mon-fri 9-5")
        steps.press(page, "Save")
        expect(page.get_by_text("“9-5” is unclear")).to_be_visible()
        snap("hours")
        page.get_by_label("Nurses").fill("weekdays 7-19")
        steps.press(page, "Save")
        expect(page.get_by_label("Nurses")).to_have_value("Mon-Fri 07:00-19:00")

        steps.go_to(page, "Settings", "Holidays")
        page.get_by_label("Name").fill("May Day")
        page.get_by_label("Day", exact=True).fill("2030-05-01")
        steps.press(page, "Add holiday")
        expect(page.get_by_text("Wed 1 May 2030")).to_be_visible()
        snap("holidays")

        page.goto(f"{site.addresses[0]}/people/{ada}/")
        page.get_by_role("link", name="Which doors").click()
        page.get_by_label("At another time").fill("2030-05-02T12:00")
        steps.press(page, "Show")
        expect(page.locator("tbody .badge")).to_have_text(["May pass"])
        snap("person-doors")
        page.get_by_role("link", name="Front door").click()
        page.get_by_label("At another time").fill("2030-05-01T12:00")
        steps.press(page, "Filter")
        expect(page.get_by_text("1 person is allowed at that time.")).to_be_visible()
        expect(page.locator("tbody .badge")).to_have_text(["Denied", "Allowed"])
        expect(page.get_by_text("They still need an enrolment.")).to_be_visible()
        snap("station-people")

        steps.go_to(page, "Logs", "First in, last out")
        snap("daily-times")
        with page.expect_download() as download:
            steps.press(page, "Export CSV")
        assert f"{date.today()},{ada},Ada,Ada Lovelace," in download.value.path().read_text()

        page.get_by_role("link", name="Lockdown", exact=True).click()
        steps.press(page, "Lock down the site")
        expect(page.locator(".banner")).to_contain_text("The whole site is locked down.")
        snap("lockdown")
        steps.go_to(page, "Logs", "Door log")
        expect(page.locator("td:nth-child(4)")).to_have_text(
            ["\N{EN DASH}", "Ada Lovelace (ID Ada)"]
        )
        snap("door-log-named")

        site.servers[0].kill()
        site.servers[0].start()
        site.await_ready()
        assert api.verify(ada, png(ADA, 1)).json()["reason"] == "lockdown"
        steps.go_to(page, "Settings")
        api.delete("lockdown/")
        expect(page.locator(".banner")).to_have_count(0)
