"""The capture, with cameras that keep a frame clock."""

from itertools import cycle

import numpy as np
import pytest

from devicebridge.capture import capture
from devicebridge.errors import IgnoredLedsError
from devicebridge.exposure import skin_level
from devicebridge.rig import open_rig
from devicebridge.wiring import Wiring
from tests.support.frames import ADA, frame
from tests.support.stand_ins.scene import LED_PIN

CAMERAS = pytest.mark.parametrize("source", ["pi", "usb:0"])


def captured(source="pi"):
    with open_rig(source, Wiring()) as (camera, pins):
        return capture(camera, pins.lights)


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
