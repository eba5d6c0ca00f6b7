"""The capture, with cameras that keep a frame clock."""

import time
from contextlib import suppress
from itertools import count, cycle
from unittest.mock import patch

import cv2
import numpy as np
import pytest
from gpiozero import PinUnknownPi
from hypothesis import given
from hypothesis import strategies as st

from devicebridge.burst import take_burst
from devicebridge.cameras.base import Camera
from devicebridge.capture import PLANS, capture
from devicebridge.errors import BridgeError, IgnoredLedsError
from devicebridge.exposure import skin_level
from devicebridge.rig import open_pins, open_rig
from devicebridge.wiring import Wiring
from tests.support.frames import ADA, frame
from tests.support.stand_ins.scene import LED_PIN, PERIOD
from tests.support.stand_ins.webcam import AUTOMATIC

CAMERAS = pytest.mark.parametrize("source", ["pi", "usb:0"])


def captured(source="pi"):
    with open_rig(source, Wiring()) as (camera, pins):
        return capture(camera, pins.lights).picture


def unlike_the_wrist(picture):
    return 1 - np.corrcoef(picture.ravel(), frame(ADA, 0).ravel())[0, 1]


@CAMERAS
@pytest.mark.parametrize("strength", [0.25, 1, 12])
def test_exposure_is_set_for_the_skin_though_controls_arrive_late(scene, source, strength):
    scene.led_strength = strength
    picture = captured(source)
    assert skin_level(picture) == pytest.approx(195, abs=13)
    assert unlike_the_wrist(picture) < 0.001
    assert not scene.header.is_high(LED_PIN)


@CAMERAS
def test_daylight_is_subtracted_in_linear_light(scene, engine, source):
    scene.daylight = 0.2 * (np.indices((480, 640)).sum(axis=0) // 40 % 2)
    picture = captured(source)
    assert unlike_the_wrist(picture) < 0.01
    assert (
        engine.compare(engine.extract(picture), [engine.extract(frame(ADA, 1))]) > engine.threshold
    )


def test_nothing_is_subtracted_from_a_wrist_that_moved(scene):
    scene.daylight = 0.05
    steps = cycle(range(-40, 40, 8))
    sharp = scene.reflectance
    scene.before_frame = lambda _: setattr(scene, "reflectance", np.roll(sharp, next(steps), 1))
    assert captured().min() > 50


@CAMERAS
def test_a_screen_is_refused(scene, source):
    scene.daylight, scene.led_strength = scene.reflectance, 0.05
    with pytest.raises(IgnoredLedsError):
        captured(source)


def test_the_sharpest_frame_is_kept(scene):
    sharp = scene.reflectance
    soft = cv2.GaussianBlur(sharp, (0, 0), 2)
    numbers = count()
    scene.led_strength = 0.9 * (195 / skin_level(frame(ADA, 0))) ** 2.2
    scene.before_frame = lambda _: setattr(scene, "reflectance", soft if next(numbers) else sharp)
    assert unlike_the_wrist(captured()) < unlike_the_wrist(soft ** (1 / 2.2)) / 10


def test_the_picture_is_taken_once_the_wrist_has_come_to_rest(scene):
    places = iter(range(160, 0, -20))
    at_rest = scene.reflectance
    scene.before_frame = lambda _: setattr(
        scene, "reflectance", np.roll(at_rest, next(places, 0), 1)
    )
    assert unlike_the_wrist(captured()) < 0.001


@pytest.mark.parametrize("stall", [0, 0.3 * PERIOD, 1.5 * PERIOD])
def test_each_frame_of_a_burst_has_its_planned_light_also_if_a_switch_is_late(scene, stall):
    plan = [True, False, True, False, False, True]
    with open_rig("pi", Wiring()) as (camera, pins):
        camera.frame()
        switch, stalls = pins.lights.switch, iter([0, 0, stall])
        pins.lights.switch = lambda on: time.sleep(next(stalls, 0)) or switch(on)
        burst = take_burst(camera, pins.lights, plan)
    for is_lit, picture in zip(plan, burst, strict=True):
        assert cv2.absdiff(picture, frame(ADA, 0) * np.uint8(is_lit)).max() <= 1


class Recording(Camera):
    """Plays frames of these brightnesses, from the very start of a capture."""

    def __init__(self, levels):
        self._levels = iter(levels)

    def frame(self, *, since=0):
        return np.full((60, 80), next(self._levels), np.uint8)


@given(st.lists(st.sampled_from([0, 60, 100, 140, 195]), min_size=5, max_size=5))
def test_a_recording_passes_for_one_of_nine_orders_at_most(levels):
    passes = 0
    with open_pins("mock", Wiring()) as pins:
        for plan in PLANS:
            with patch("secrets.choice", return_value=plan), suppress(IgnoredLedsError):
                capture(Recording([195, 195, *levels]), pins.lights)
                passes += 1
    assert len(PLANS) == 9
    assert passes <= 1


@pytest.fixture
def laptop(scene):
    """No pins, and a webcam whose own lamp is always on."""
    scene.daylight, scene.header.chips = scene.reflectance, {}
    with patch("gpiozero.pins.local.get_pi_revision", side_effect=PinUnknownPi):
        yield scene


@pytest.mark.parametrize("can_lock_exposure", [True, False])
def test_a_webcam_with_its_own_lamp_needs_no_pins_and_is_left_as_found(laptop, can_lock_exposure):
    cv2.VideoCapture.can_lock_exposure = can_lock_exposure
    assert unlike_the_wrist(captured("usb:0")) < 0.001
    assert cv2.VideoCapture.settings[cv2.CAP_PROP_AUTO_EXPOSURE] == AUTOMATIC


def test_a_webcam_with_its_own_lamp_gets_no_relay(laptop):
    with (
        pytest.raises(BridgeError, match="cannot work a door"),
        open_rig("usb:0", Wiring(relay=26)),
    ):
        pass


def test_a_pi_whose_pins_fail_does_not_lose_the_light_check(scene):
    scene.header.chips = {}
    with pytest.raises(BridgeError, match="GPIO pins do not open"):
        captured("usb:0")
