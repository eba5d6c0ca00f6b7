"""What an operator does on the pages."""

from playwright.sync_api import expect

from tests.support.processes import eventually


def sign_in_like(page, browser):
    cookies = [{"name": n, "value": v, "url": browser.address} for n, v in browser.cookies.items()]
    page.context.add_cookies(cookies)
    page.goto(browser.address)


def go_to(page, tab, section=None):
    page.get_by_role("navigation", name="Main").get_by_role("link", name=tab).click()
    if section:
        page.get_by_role("navigation", name=tab).get_by_role("link", name=section).click()


def press(page, button):
    page.get_by_role("button", name=button, exact=True).click()


def files(*frames):
    return [
        {"name": f"{n}.png", "mimeType": "image/png", "buffer": f} for n, f in enumerate(frames)
    ]


def add_person(page, name, external_id):
    go_to(page, "People")
    page.get_by_role("link", name="Add a person").click()
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("ID", exact=True).fill(external_id)
    page.get_by_role("button", name="Add person").click()


def capture(page):
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.get_by_role("button", name="Capture").click()


def enrol(page, snap=lambda name: None):
    page.get_by_role("link", name="Enrol left wrist").click()
    for taken in (1, 2, 3):
        capture(page)
        expect(page.locator("#outcome img")).to_have_count(taken)
    snap("enrol")
    press(page, "Save the enrolment")
    expect(page.get_by_text("The left wrist is enrolled.")).to_be_visible()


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
