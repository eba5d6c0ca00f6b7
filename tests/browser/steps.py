"""What an operator does on the pages."""

from playwright.sync_api import expect

from tests.support.processes import eventually


def go_to(page, tab):
    page.get_by_role("navigation", name="Main").get_by_role("link", name=tab).click()


def add_person(page, name, external_id):
    go_to(page, "People")
    page.get_by_role("link", name="Add a person").click()
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("ID", exact=True).fill(external_id)
    page.get_by_role("button", name="Add person").click()


def capture(page):
    with page.expect_response(lambda response: "/at/" in response.url):
        page.get_by_role("button", name="Capture").click()


def enrol(page, snap=lambda name: None):
    page.get_by_role("link", name="Enrol left wrist").click()
    for taken in (1, 2):
        capture(page)
        expect(page.locator("#outcome img")).to_have_count(taken)
    snap("enrol")
    capture(page)
    expect(page.get_by_role("status")).to_have_text("The left wrist is enrolled.")


def expect_decision(page, decision):
    expect(page.locator(".verdict h2")).to_have_text(decision)


def expect_pictures(page, *names):
    expect(page.locator(".pictures img")).to_have_count(len(names))
    for name in names:
        picture = page.get_by_alt_text(name)
        eventually(lambda picture=picture: picture.evaluate("image => image.naturalWidth") > 0)


def preview_brightness(page):
    return page.get_by_alt_text("Live near-infrared preview").evaluate(
        """image => {
            if (!image.naturalWidth) return 0;
            const context = new OffscreenCanvas(8, 8).getContext("2d");
            context.drawImage(image, 0, 0, 8, 8);
            return context.getImageData(4, 4, 1, 1).data[0];
        }"""
    )
