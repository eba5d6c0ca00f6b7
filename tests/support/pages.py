import os
import re
import shutil
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)
# Tests stop their servers under open pages, which go on polling.
_SERVER_STOPPED = re.compile(r"net::ERR_(CONNECTION_|EMPTY_)|^htmx:(sendError|afterRequest)")


@pytest.fixture
def console_errors():
    """What any tab logs as an error. A test that causes one on purpose checks it, and clears it."""
    errors = []
    yield errors
    assert not [error for error in errors if not _SERVER_STOPPED.search(error)]


@pytest.fixture
def page(console_errors):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH.")
    # Not kept between tests: Django refuses database calls while Playwright's loop is running.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_context(viewport={"width": 1280, "height": 800}).new_page()
        page.context.on("weberror", lambda fault: console_errors.append(str(fault.error)))
        page.context.on(
            "console", lambda line: line.type == "error" and console_errors.append(line.text)
        )
        page.on("dialog", lambda question: question.accept())
        yield page
        browser.close()


@pytest.fixture
def snap(page):
    """Checks a page with axe-core, and saves a screenshot where CARPUS_SCREENSHOTS names a folder.

    Only for synthetic wrists.
    """

    def check(name, page=page):
        if folder := os.environ.get("CARPUS_SCREENSHOTS"):
            page.wait_for_timeout(700)
            page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)
        page.wait_for_load_state()
        found = Axe().run(page, options={"resultTypes": ["violations"], "iframes": False}).response
        serious = [
            each for each in found["violations"] if each["impact"] in ("serious", "critical")
        ]
        assert not [(each["id"], node["html"]) for each in serious for node in each["nodes"]], name

    return check
