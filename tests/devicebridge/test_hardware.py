"""The physical cameras and the capture, against the stand-ins."""

import sys
from argparse import Namespace
from itertools import cycle

import cv2
import numpy as np
import pytest

from devicebridge import commands
from devicebridge.cameras.supervised import SupervisedCamera
from devicebridge.capture import capture
from devicebridge.errors import BridgeError, CameraError, IgnoredLedsError
from devicebridge.exposure import skin_level
from devicebridge.lights import Lights
from devicebridge.rig import open_rig
from devicebridge.wiring import Wiring
from tests.support.fake_pi import LED_PIN
from tests.support.frames import ADA, frame
from tests.support.processes import eventually

CAMERAS = pytest.mark.parametrize("source", ["pi", "usb:0"])


def captured(source="pi"):
    with open_rig(source, Wiring()) as (camera, pins):
        return capture(camera, pins.lights)


def unlike_the_wrist(picture):
    return 1 - np.corrcoef(picture.ravel(), frame(ADA, 0).ravel())[0, 1]


def test_the_pi_camera_opens_with_fixed_controls_and_a_steady_noir_tuning(scene):
    assert captured().shape == (480, 640)
    camera = sys.modules["picamera2"].Picamera2.opened
    assert camera.tuning["file"] == "imx219_noir.json"
    assert "tdn" not in str(camera.tuning)
    contrast = camera.tuning["algorithms"][1]["rpi.contrast"]
    inputs, outputs = np.reshape(contrast["gamma_curve"], (-1, 2)).T / 65535
    assert contrast["ce_enable"] == 0
    assert (np.diff(inputs) > 0).all()
    assert outputs**2.2 == pytest.approx(inputs, abs=1e-4)
    assert {"ExposureTime", "AnalogueGain", "ColourGains"} <= camera.controls_at_start.keys()
    assert camera.configuration["raw"] == {"size": (1640, 1232)}
    assert camera.unreleased == 0


@CAMERAS
@pytest.mark.parametrize("strength", [0.25, 1, 12])
def test_exposure_is_set_for_the_skin_though_controls_arrive_late(scene, source, strength):
    scene.led_strength = strength
    picture = captured(source)
    assert skin_level(picture) == pytest.approx(195, abs=13)
    assert unlike_the_wrist(picture) < 0.001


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

    def move():
        scene.reflectance = np.roll(scene.reflectance, 8, axis=1)

    scene.before_frame = move
    assert captured().min() > 50


def test_the_sharpest_frame_of_the_burst_is_kept(scene):
    sharp = scene.reflectance
    soft = cv2.GaussianBlur(sharp, (0, 0), 3)
    looks = cycle([soft, soft, soft, sharp])

    def shake():
        if scene.pins.pin(LED_PIN).state:
            scene.reflectance = next(looks)

    scene.before_frame = shake
    assert unlike_the_wrist(captured()) < 0.0002


@CAMERAS
def test_a_screen_is_refused(scene, source):
    scene.daylight, scene.led_strength = scene.reflectance, 0.05
    with pytest.raises(IgnoredLedsError):
        captured(source)


def test_a_looped_video_of_a_capture_is_refused(scene):
    scene.led_strength = 0
    loop = cycle([1, 1, 0, 1, 0, 1, 0])
    scene.before_frame = lambda: setattr(scene, "daylight", scene.reflectance * next(loop))
    accepted = 0
    for _ in range(12):
        try:
            accepted += skin_level(captured()) > 50
        except IgnoredLedsError:
            continue
    # The order is random, so a recording can be lucky. It cannot be lucky as a rule.
    assert accepted < 9


def test_the_light_is_steady_and_ends_off(scene):
    with open_rig("pi", Wiring()) as (camera, pins):
        pin = scene.pins.pin(LED_PIN)
        assert not pin.state
        capture(camera, pins.lights)
        assert pin.frequency is None
        assert {state for _, state in pin.states} == {False, True}
        assert not pin.state


def test_a_loose_cable_is_a_fault_with_the_leds_off_and_closing_does_not_hang(scene, monkeypatch):
    monkeypatch.setattr(SupervisedCamera, "call_seconds", 0.3)
    with open_rig("pi", Wiring()) as (camera, pins):
        scene.loose_cable.touch()
        with pytest.raises(CameraError, match="reseat"):
            capture(camera, pins.lights)
        assert not scene.pins.pin(LED_PIN).state


def test_the_leds_go_off_if_their_caller_hangs(scene, monkeypatch):
    monkeypatch.setattr(Lights, "lease_seconds", 0.2)
    with open_rig("pi", Wiring()) as (_, pins):
        pins.lights.switch(True)
        eventually(lambda: not pins.lights.are_on)
        assert [state for _, state in scene.pins.pin(LED_PIN).states][-2:] == [True, False]


def test_off_clears_what_a_killed_bridge_left_on(scene, tmp_path):
    pin = scene.pins.pin(LED_PIN)
    pin.output_with_state(True)
    assert commands.off(Namespace(wiring=None, config=tmp_path / "station.json")) == 0
    assert [state for _, state in pin.states][-2:] == [True, False]


def test_an_unknown_sensor_names_the_cure(scene):
    with (
        open_rig("pi", Wiring(sensor="imx999")) as (camera, _),
        pytest.raises(CameraError, match="Set `sensor`"),
    ):
        camera.frame()


def test_a_gpio_chip_that_does_not_open_never_falls_back_to_mock_pins(scene, monkeypatch):
    def refuse():
        raise Exception("'can not open gpiochip'")

    monkeypatch.setattr(sys.modules["gpiozero.pins.lgpio"], "LGPIOFactory", refuse)
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "mock")
    with pytest.raises(BridgeError, match=r"can not open gpiochip.*python3-lgpio"):
        captured()
