"""Stand-ins for picamera2, a UVC camera and lgpio, in front of a scene that obeys the LED pins.

They follow picamera2 0.3.38's source, and the faults that its users report: controls and light
arrive late, rows are padded, the tuning is read once, and a loose cable hangs every call.
Run as a program, this is `carpus-bridge` on such a Pi.
"""

import json
import sys
import threading
import time
from collections import deque
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
from gpiozero.pins.mock import MockFactory

LED_PIN = 17
LATENESS = 3


class Scene:
    """Light is linear, and 1 fills the sensor in 4000 microseconds."""

    def __init__(self, wrist):
        self.reflectance = (wrist / 255.0) ** 2.2
        self.led_strength = 1.0
        self.daylight = 0.0
        self.pins = MockFactory()
        self.loose_cable = Path("loose-cable")
        self.before_frame = lambda: None

    def light(self):
        self.before_frame()
        return self.reflectance * self.led_strength * self.pins.pin(LED_PIN).state + self.daylight

    def hang_if_loose(self):
        if self.loose_cable.exists():
            threading.Event().wait()


def _expose(light, exposure):
    return np.rint(255 * np.clip(light * exposure / 4000, 0, 1) ** (1 / 2.2)).astype(np.uint8)


def fake_picamera2(scene):
    class Picamera2:
        opened = None
        sensor_resolution = (3280, 2464)
        camera_controls = {
            "ExposureTime": (75, 11766829, 20000),
            "AnalogueGain": (1.0, 10.67, 1.0),
            **dict.fromkeys(["FrameDurationLimits", "AwbEnable", "ColourGains", "Sharpness"], ()),
        }

        @staticmethod
        def load_tuning_file(tuning_file, dir=None):
            if tuning_file != "imx219_noir.json":
                raise RuntimeError("Tuning file not found")
            denoise = {"normal": {"sdn": {}, "tdn": {}}, "night": {"tdn": {}}}
            algorithms = [{"rpi.denoise": denoise}, {"rpi.contrast": {"ce_enable": 1}}]
            return {"version": 2.0, "file": tuning_file, "algorithms": algorithms}

        def __init__(self, camera_num=0, verbose_console=None, tuning=None):
            self.tuning = json.loads(json.dumps(tuning))
            self.controls, self.unreleased = {}, 0
            Picamera2.opened = self

        def create_preview_configuration(self, main, raw, controls):
            return {"main": main, "raw": raw, "controls": controls}

        def configure(self, camera_config):
            self.configuration = camera_config
            self.set_controls(camera_config["controls"])

        def set_controls(self, controls):
            for name in controls.keys() - self.camera_controls.keys():
                raise RuntimeError(f"Control {name} is not advertised by libcamera")
            self.controls = self.controls | controls

        def start(self):
            self.controls_at_start = self.controls
            self._coming = deque([self.controls] * LATENESS)
            self._queued_light = scene.light()

        @contextmanager
        def captured_request(self, wait=None, flush=None):
            scene.hang_if_loose()
            time.sleep(0.005)
            stale, self._queued_light = self._queued_light, scene.light()
            self._coming.append(self.controls)
            controls = self._coming.popleft()
            shutter, gain = controls["ExposureTime"] // 19 * 19, controls["AnalogueGain"]
            width, height = self.configuration["main"]["size"]
            buffer = np.full((height * 3 // 2, width + 64), 128, np.uint8)
            buffer[:height, :width] = _expose(
                self._queued_light if flush else stale, shutter * gain
            )
            self.unreleased += 1
            try:
                yield SimpleNamespace(
                    get_metadata=lambda: {"ExposureTime": shutter, "AnalogueGain": gain},
                    make_array=lambda name: buffer,
                )
            finally:
                self.unreleased -= 1

        def close(self):
            scene.hang_if_loose()

    return SimpleNamespace(Picamera2=Picamera2)


def fake_video_capture(scene):
    class VideoCapture:
        def __init__(self, number, back_end):
            self._settings = {cv2.CAP_PROP_AUTO_EXPOSURE: 3}
            self._buffers = deque([np.zeros((480, 640), np.uint8)] * LATENESS)

        def isOpened(self):  # noqa: N802
            return True

        def set(self, name, value):
            self._settings[name] = value
            return True

        def grab(self):
            assert self._settings[cv2.CAP_PROP_AUTO_EXPOSURE] == 1
            self._buffers.append(
                _expose(scene.light(), 100 * self._settings[cv2.CAP_PROP_EXPOSURE])
            )
            return self._buffers.popleft()

        def read(self):
            return True, cv2.cvtColor(self.grab(), cv2.COLOR_GRAY2BGR)

        def release(self):
            pass

    return VideoCapture


def modules_for(scene):
    return {
        "picamera2": fake_picamera2(scene),
        "gpiozero.pins.lgpio": SimpleNamespace(LGPIOFactory=lambda: scene.pins),
    }


if __name__ == "__main__":
    from devicebridge.cli import main
    from devicebridge.station import Station

    sys.modules.update(modules_for(Scene(cv2.imread("wrist.png", cv2.IMREAD_GRAYSCALE))))
    Station.restart_after_seconds = 3
    sys.exit(main())
