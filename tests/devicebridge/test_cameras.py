import numpy as np
import pytest

from devicebridge.errors import CameraError
from devicebridge.station import open_station
from tests.support.frames import saved
from tests.support.processes import run


def _write(path, level, dtype=np.uint8):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(saved(np.full((60, 80), level, dtype), "PNG"))


def test_a_folder_is_dark_without_leds_and_moves_on_after_each_capture(tmp_path):
    _write(tmp_path / "a é.PNG", 100)
    _write(tmp_path / "b.png", 800, np.uint16)
    (tmp_path / "._a.png").touch()
    with open_station(f"folder:{tmp_path}") as station:
        camera = station.camera
        assert camera.preview().max() == 0
        station.lights.switch(True)
        steps = (camera.preview, camera.preview, camera.capture, camera.capture, camera.preview)
        assert [step().max() for step in steps] == [100, 100, 100, 200, 100]


def test_the_simulator_holds_up_the_chosen_wrist_and_is_dark_without_leds(tmp_path):
    _write(tmp_path / "Ada/1.png", 100)
    _write(tmp_path / "Ben/1.png", 200)
    with open_station(f"simulator:{tmp_path}") as station:
        camera = station.camera
        assert camera.subjects == ("Ada", "Ben", "Nobody")
        assert camera.preview().max() < 10
        station.lights.switch(True)
        for subject, level in (("Ben", 200), ("unknown", 200), ("Ada", 100), ("Nobody", 6)):
            camera.hold(subject)
            assert camera.capture().mean() == pytest.approx(level, abs=3)


def test_a_damaged_image_is_a_fault_that_the_next_capture_gets_past(tmp_path):
    (tmp_path / "a.png").write_text("text")
    _write(tmp_path / "b.png", 100)
    with open_station(f"folder:{tmp_path}") as station:
        station.lights.switch(True)
        with pytest.raises(CameraError, match=r"a\.png"):
            station.camera.capture()
        assert station.camera.capture().max() == 100


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "--camera", "folder:."], "not paired"),
        (["check", "--camera", "folder:."], "no images"),
        (["check", "--camera", "webcam"], "no camera 'webcam'"),
    ],
)
def test_the_command_names_the_cause(tmp_path, arguments, cause):
    result = run("carpus-bridge", *arguments, folder=tmp_path)
    assert result.returncode == 2
    assert cause in result.stderr
    assert "Traceback" not in result.stderr
