"""The skin check's measurement. Every wrist and print here is simulated."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from devicebridge.cameras.simulator import FLAT_PRINT, NOBODY, WRAPPED_PRINT
from devicebridge.capture import capture
from devicebridge.rig import open_rig
from devicebridge.skin import SkinMeter, contrast_ratio
from devicebridge.wiring import Wiring
from tests.support.frames import ADA, BEN, STRANGER, frame, png
from tests.support.stand_ins.scene import in_linear_light

BANKS = Wiring(banks={860: 17, 740: 22})
DARK = np.zeros((480, 640), np.uint8)


def measured(camera, pins, banks=(740,)):
    return SkinMeter(camera, pins.lights).measure(capture(camera, pins.lights), banks)


def as_frame(light):
    return cv2.convertScaleAbs(np.float32(light) ** (1 / 2.2), alpha=255)


def test_simulated_skin_changes_with_the_wavelength_and_prints_do_not(tmp_path):
    (tmp_path / "Ada").mkdir()
    (tmp_path / "Ada/0.png").write_bytes(png(ADA, 0))
    with open_rig(f"simulator:{tmp_path}", BANKS) as (camera, pins):
        assert measured(camera, pins)[740] < 0.85
        assert measured(camera, pins, banks=(860, 999)) == {}
        for subject in (FLAT_PRINT, WRAPPED_PRINT):
            camera.hold(subject)
            assert measured(camera, pins)[740] == pytest.approx(1, abs=0.04)
        camera.hold(NOBODY)
        assert measured(camera, pins) == {}


@pytest.mark.parametrize("strength", [0.15, 1, 6])
@pytest.mark.parametrize("ratio", [0.75, 1])
def test_the_ratio_is_found_whatever_the_second_banks_strength(scene, strength, ratio):
    scene.other_banks = {22: strength * scene.reflectance**ratio}
    scene.daylight = 0.01
    with open_rig("pi", BANKS) as (camera, pins):
        assert measured(camera, pins)[740] == pytest.approx(ratio, abs=0.03)
        assert (pins.lights.bank, pins.lights.are_on) == (860, False)


@settings(max_examples=40)
@given(
    shift=st.tuples(st.floats(-30, 30), st.floats(-30, 30)),
    degrees=st.floats(-6, 6),
    brightness=st.floats(0.6, 1.2),
    glare=st.sampled_from([0, 0.05, 0.15, 0.4]),
    noise=st.tuples(st.sampled_from([0, 3, 12]), st.sampled_from([0, 3, 12])),
)
def test_no_movement_glare_or_noise_makes_a_print_change_like_skin(
    shift, degrees, brightness, glare, noise
):
    paper = in_linear_light(frame(ADA, 0))
    matrix = cv2.getRotationMatrix2D((320, 240), degrees, 1)
    matrix[:, 2] += shift
    moved = brightness * cv2.warpAffine(paper, matrix, (640, 480))
    rng = np.random.default_rng(0)
    first, second = (
        cv2.convertScaleAbs(as_frame(light + glare) + rng.normal(0, sigma, light.shape))
        for light, sigma in zip((paper, moved), noise, strict=True)
    )
    ratio = contrast_ratio(first, second, as_frame(np.full_like(paper, glare)), 1)
    assert ratio is None or ratio == pytest.approx(1, abs=0.06)


def test_a_picture_that_is_swapped_between_the_banks_gives_no_measure():
    assert contrast_ratio(frame(ADA, 0), frame(ADA, 0), DARK, 1) == pytest.approx(1, abs=0.001)
    assert contrast_ratio(frame(ADA, 0), frame(BEN, 0), DARK, 1) is None


@pytest.mark.parametrize("wrist", [ADA, BEN, STRANGER])
@pytest.mark.parametrize(("degrees", "shift"), [(0, (7, 2)), (2, (-10, 6)), (-3, (5, -14))])
def test_a_wrist_that_drifts_between_the_banks_is_still_measured(wrist, degrees, shift):
    matrix = cv2.getRotationMatrix2D((320, 240), degrees, 1)
    matrix[:, 2] += shift
    fainter = as_frame(in_linear_light(frame(wrist, 0)) ** 0.75)
    moved = cv2.warpAffine(fainter, matrix, (640, 480), borderMode=cv2.BORDER_REPLICATE)
    assert contrast_ratio(frame(wrist, 0), moved, DARK, 1) == pytest.approx(0.75, abs=0.02)
