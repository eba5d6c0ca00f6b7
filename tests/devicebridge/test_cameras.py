from pathlib import Path

import numpy as np
import pytest

from devicebridge.capture import capture
from devicebridge.errors import BridgeError, CameraError
from devicebridge.rig import open_rig
from devicebridge.wiring import Wiring
from tests.support.frames import saved
from tests.support.processes import run


def _write(path, level, dtype=np.uint8):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(saved(np.full((60, 80), level, dtype), "PNG"))


def test_a_folder_is_dark_without_leds_and_holds_one_image_until_it_moves_on(tmp_path):
    _write(tmp_path / "a é.PNG", 100)
    _write(tmp_path / "b.png", 800, np.uint16)
    (tmp_path / "._a.png").touch()
    with open_rig(f"folder:{tmp_path}", Wiring()) as (camera, pins):
        assert camera.frame().max() == 0
        pins.lights.switch(True)
        assert [camera.frame().max() for _ in range(2)] == [100, 100]
        for level in (100, 200, 100):
            assert capture(camera, pins.lights).picture.max() == level
            camera.move_on()


def test_the_simulator_holds_up_the_chosen_wrist_and_is_dark_without_leds(tmp_path):
    _write(tmp_path / "Ada/1.png", 100)
    _write(tmp_path / "Ben/1.png", 200)
    with open_rig(f"simulator:{tmp_path}", Wiring()) as (camera, pins):
        assert camera.subjects[:2] == ("Ada", "Ben")
        assert camera.frame().max() < 10
        for subject, level in (("Ben", 200), ("unknown", 200), ("Ada", 100), ("Nobody", 6)):
            camera.hold(subject)
            assert capture(camera, pins.lights).picture.mean() == pytest.approx(level, abs=3)


def test_a_damaged_image_is_a_fault_that_the_next_capture_gets_past(tmp_path):
    (tmp_path / "a.png").write_text("text")
    _write(tmp_path / "b.png", 100)
    with open_rig(f"folder:{tmp_path}", Wiring()) as (camera, pins):
        with pytest.raises(CameraError, match=r"a\.png"):
            capture(camera, pins.lights)
        assert not pins.lights.are_on
        camera.move_on()
        assert capture(camera, pins.lights).picture.max() == 100


@pytest.mark.parametrize(
    ("arguments", "cures"),
    [
        (["run", "--camera", "folder:."], ["not paired"]),
        (["check", "--camera", "folder:."], ["no images", "not paired"]),
        (["check", "--camera", "webcam"], ["no camera 'webcam'"]),
        (["check"], ["apt install python3-lgpio", "apt install python3-picamera2", "not paired"]),
        (["check", "--camera", "usb:99"], ["v4l2-ctl"]),
        (["check", "--wiring", "gone.toml"], ["gone.toml"]),
    ],
)
def test_the_command_names_every_cure(tmp_path, arguments, cures):
    result = run("carpus-bridge", *arguments, folder=tmp_path)
    assert result.returncode == 2
    assert all(cure in result.stdout + result.stderr for cure in cures)
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("relay = 17", "pin 17 is used twice"),
        ("rely = 5", "unknown field `rely`"),
        ("relay = 40", "relay"),
        ("[banks]", "banks"),
        ("relay =", "line 1"),
        ("relay = 2", "pin 2 has a fixed pull-up"),
        ("proximity = 3", "pin 3 has a fixed pull-up"),
        ("banks = { 860 = 3 }", "pin 3 has a fixed pull-up"),
    ],
)
def test_a_mistake_in_the_wiring_is_named(tmp_path, text, cause):
    (tmp_path / "wiring.toml").write_text(text + "\n")
    with pytest.raises(BridgeError, match=cause):
        Wiring.load(tmp_path / "wiring.toml")


def test_the_example_wiring_loads_also_as_windows_saves_it(tmp_path):
    example = (Path(__file__).parents[2] / "deploy/wiring.toml").read_text()
    (tmp_path / "wiring.toml").write_text(example, "utf-8-sig", newline="\r\n")
    assert Wiring.load(tmp_path / "wiring.toml") == Wiring()
