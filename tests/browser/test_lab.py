"""Collecting a study at the simulated station, and comparing two images."""

import re
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from playwright.sync_api import expect

from ml.evaluation.datasets import read_archive, read_data_set
from ml.images import encode_png
from tests.browser import steps
from tests.browser.test_console import LAB_MILLISECONDS
from tests.support.frames import ADA, png
from tests.support.processes import LINK, Process


def hold_up(page, subject):
    page.get_by_label("Held up to").select_option("Nobody")
    expect(page.locator("[data-advice]")).to_contain_text("No wrist is in view")
    if subject:
        page.get_by_label("Held up to").select_option(subject)


def collect_a_study(page, snap, tmp_path):
    steps.go_to(page, "Lab", "Studies")
    page.get_by_role("link", name="New study").click()
    page.get_by_label("Name").fill("Spring wrists")
    page.get_by_label("Consent text").fill("I agree to give <images> for research.")
    page.get_by_label("Captures of each side").fill("1")
    page.get_by_label("every LED bank").check()
    snap("add-study")
    steps.press(page, "Start the study")
    study_page = page.url
    page.get_by_role("link", name="Add a subject").click()
    expect(page.locator("blockquote")).to_have_text("I agree to give <images> for research.")
    page.get_by_label("and agree").check()
    steps.press(page, "Add subject")
    [pseudonym] = re.findall(r"P\d{5}", page.get_by_text("Their pseudonym is").inner_text())

    page.get_by_label("Capture by itself").check()
    page.get_by_role("link", name="Go on to the right wrist").click(timeout=90_000)
    # The left wrist is still held up.
    expect(page.locator("#outcome")).to_contain_text("This is their left wrist", timeout=90_000)
    hold_up(page, "Ada's right wrist")
    expect(page.locator("#outcome")).to_contain_text("Session 1 is complete", timeout=90_000)
    snap("collect")
    hold_up(page, None)
    page.get_by_role("button", name="Retake").click()
    expect(page.locator("#outcome")).to_contain_text("0 of 1")
    steps.capture(page)
    expect(page.locator("#outcome")).to_contain_text("Nothing was added")
    hold_up(page, "Ada's right wrist")
    expect(page.locator("#outcome")).to_contain_text("Session 1 is complete", timeout=90_000)
    hold_up(page, None)

    page.goto(study_page)
    expect(page.get_by_role("heading", name="1 subject, 2 of 4 captures")).to_be_visible()
    page.get_by_role("link", name="session 2, Left: 1 missing").click()
    hold_up(page, "Ada's left wrist")
    expect(page.get_by_role("link", name="Go on to the right")).to_be_visible(timeout=90_000)
    page.get_by_role("link", name="Back to the study").click()
    steps.press(page, "Evaluate")
    expect(page.get_by_text("Found 3 images of 2 hands of 1 person")).to_be_visible()
    snap("evaluating")
    report = page.frame_locator("iframe")
    expect(report.get_by_text("0 false matches and 0 false non-matches")).to_be_visible(
        timeout=LAB_MILLISECONDS
    )
    snap("study-report")

    page.goto(study_page)
    snap("study")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert len(read_archive(Path(download.value.path()).read_bytes()).images) == 3
    ZipFile(download.value.path()).extractall(tmp_path / "study")
    banks = sorted((tmp_path / "study/other-banks").iterdir())
    assert [len(read_data_set(bank)) for bank in banks] == [3, 3, 3]
    page.set_viewport_size({"width": 390, "height": 800})
    snap("study-phone")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.set_viewport_size({"width": 1280, "height": 800})
    steps.press(page, f"Withdraw {pseudonym}")
    expect(page.get_by_role("heading", name="0 subjects, 0 of 0 captures")).to_be_visible()
    expect(page.get_by_role("link", name="Report of")).to_have_count(0)


def compare_two_images(page, snap):
    steps.go_to(page, "Lab")
    page.get_by_role("link", name="Capture from a station").click()
    hold_up(page, None)
    steps.capture(page)
    expect(page.locator("#outcome")).to_contain_text("Nothing was added")
    page.get_by_role("link", name="Back to the lab").click()
    expect(page.get_by_text("No images yet")).to_be_visible()

    empty = encode_png(np.zeros((480, 640), np.uint8))
    page.get_by_label("Image files").set_input_files(steps.files(png(ADA, 0), png(ADA, 1), empty))
    steps.press(page, "Add")
    steps.press(page, "Compare")
    expect(page.locator("#trial .notice")).to_contain_text(
        "The reference, 2.png: No wrist", timeout=LAB_MILLISECONDS
    )
    page.get_by_role("group", name="0.png").get_by_label("A", exact=True).check()
    expect(page.locator("#trial h2")).to_have_text("Ready")
    steps.press(page, "Compare")
    expect(page.locator("#trial dl")).to_have_text(
        "A, the reference0.pngB, the probe1.png", timeout=LAB_MILLISECONDS
    )
    snap("compare")
    steps.press(page, "Remove 2.png")
    expect(page.locator(".tray figcaption")).to_have_text(["1.png", "0.png"])

    steps.go_to(page, "Lab", "Your matchers")
    page.get_by_label("Name").fill("my matcher")
    page.get_by_label("TFLite file").set_input_files(steps.files(b"text"))
    steps.press(page, "Add matcher")
    expect(page.locator(".errorlist")).to_contain_text("with no spaces")


def test_a_study_is_collected_and_two_images_compared(page, snap, tmp_path):
    with Process("carpus", "demo", "--port", 0, folder=tmp_path) as demo:
        page.goto(demo.wait_for(LINK))
        collect_a_study(page, snap, tmp_path)
        compare_two_images(page, snap)
