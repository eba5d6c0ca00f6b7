"""Opening the pins and the physical cameras, against the stand-ins."""

import sys
import time
from argparse import Namespace

import numpy as np
import pytest

from devicebridge import commands
from devicebridge.cameras.supervised import SupervisedCamera
from devicebridge.capture import capture
from devicebridge.errors import BridgeError, CameraError
from devicebridge.lights import Lights
from devicebridge.rig import open_pins, open_rig
from devicebridge.wiring import Wiring
from tests.support.frames import ADA, frame
from tests.support.processes import eventually
from tests.support.stand_ins.scene import LED_PIN, PERIOD


def lit_frame(wiring=Wiring(), exposure=4000):  # noqa: B008
    with open_rig("pi", wiring) as (camera, pins):
        pins.lights.switch(True)
        camera.exposure = exposure
        return camera.frame(since=pins.lights.steady_since)


def opened_camera():
    return sys.modules["picamera2"].Picamera2.opened


def test_the_pi_camera_opens_with_fixed_controls_and_a_steady_noir_tuning(scene):
    assert lit_frame().shape == (480, 640)
    camera = opened_camera()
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


def test_frames_keep_to_the_sensors_clock_and_a_flash_lights_a_band_of_rows(scene):
    with open_rig("pi", Wiring()) as (camera, _):
        starts = []
        for _ in range(4):
            camera.frame()
            starts.append(camera.timing.start)
    periods = np.diff(starts) / PERIOD
    assert periods == pytest.approx(np.maximum(1, periods.round()), abs=0.001)

    scene.header.drive(LED_PIN, True)
    picture = scene.expose(time.monotonic() - 0.01, 0.004, 1)
    assert picture[:100].max() == 0
    assert picture[-100:].max() > 100


@pytest.mark.parametrize(
    ("scene", "tuning"),
    [
        ("imx708_noir", "imx708_noir.json"),
        ("imx708_wide_noir", "imx708_wide_noir.json"),
        ("ov5647", "ov5647_noir.json"),
    ],
    indirect=["scene"],
)
@pytest.mark.parametrize("named", [None, "imx219"])
def test_the_sensor_is_detected_and_focused_whatever_the_wiring_names(scene, tuning, named):
    picture = lit_frame(Wiring(sensor=named))
    assert opened_camera().tuning["file"] == tuning
    assert np.corrcoef(picture.ravel(), frame(ADA, 0).ravel())[0, 1] > 0.999


@pytest.mark.parametrize("scene", ["imx219_clone"], indirect=True)
def test_a_sensor_without_a_tuning_names_the_cure_and_the_cure_works(scene):
    with pytest.raises(CameraError, match=r"imx219_clone.*Set `sensor`"):
        lit_frame()
    lit_frame(Wiring(sensor="imx708_noir"))
    assert opened_camera().tuning["file"] == "imx708_noir.json"


@pytest.mark.parametrize("scene", [""], indirect=True)
def test_a_missing_camera_module_names_the_cure(scene):
    with pytest.raises(CameraError, match="No camera module was found"):
        lit_frame()


@pytest.mark.parametrize("scene", ["ov5647"], indirect=True)
def test_the_coarsest_rounding_of_the_gain_is_no_fault(scene):
    longest_shutter = 4433
    assert lit_frame(exposure=longest_shutter * 1.0624).max() > 100


@pytest.mark.parametrize(
    "chips",
    [
        {0: "pinctrl-bcm2711", 1: "raspberrypi-exp-gpio"},
        {0: "gpio-brcmstb@107d508500", 4: "pinctrl-rp1"},
        {0: "ftdi-cbus", 4: "gpio-brcmstb@107d508500", 15: "pinctrl-rp1"},
    ],
)
def test_the_header_is_found_by_its_label(scene, chips):
    scene.header.chips = chips
    with open_pins("pi", Wiring()) as pins:
        pins.lights.switch(True)
        assert scene.header.is_high(LED_PIN)
        assert [chips[number][:8] for number in scene.header.open_chips] == ["pinctrl-"]
    assert not scene.header.open_chips


def test_a_gpio_chip_that_does_not_open_never_falls_back_to_mock_pins(scene, monkeypatch):
    del scene.header.chips[15]
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "mock")
    with pytest.raises(BridgeError, match=r"no /dev/gpiochip.*group `gpio`"):
        lit_frame()


@pytest.mark.parametrize("pin", [2, 3])
def test_a_button_may_use_a_pin_that_has_a_fixed_pull_up(scene, pin):
    with open_pins("pi", Wiring(button=pin)) as pins:
        assert not pins.button.is_pressed
    assert scene.header.is_high(pin)


def test_a_loose_cable_is_a_fault_with_the_leds_off_and_closing_does_not_hang(scene, monkeypatch):
    monkeypatch.setattr(SupervisedCamera, "call_seconds", 0.3)
    with open_rig("pi", Wiring()) as (camera, pins):
        scene.loose_cable.touch()
        with pytest.raises(CameraError, match="reseat"):
            capture(camera, pins.lights)
        assert not scene.header.is_high(LED_PIN)


def test_the_leds_go_off_if_their_caller_hangs(scene, monkeypatch):
    monkeypatch.setattr(Lights, "lease_seconds", 0.2)
    with open_pins("pi", Wiring()) as pins:
        pins.lights.switch(True)
        eventually(lambda: not scene.header.is_high(LED_PIN))
        assert len(scene.header.rises(LED_PIN)) == 1


def test_off_clears_what_a_killed_bridge_left_on(scene, tmp_path):
    scene.header.drive(LED_PIN, True)
    assert commands.off(Namespace(wiring=None, config=tmp_path / "station.json")) == 0
    assert not scene.header.is_high(LED_PIN)
