"""A stand-in for picamera2 0.3.38, from its source and the faults that its users report.

The sensor keeps 30 frames a second whether or not they are read. Controls arrive late and are
rounded, rows are padded, the tuning is read once, and a loose cable hangs every call.
"""

import json
import math
import os
import time
from contextlib import contextmanager
from types import SimpleNamespace

import cv2
import numpy as np

from tests.support.stand_ins.scene import PERIOD, PROCESSING, READOUT, sleep_until

# New controls reach the first frame that is read out this many periods later.
LATENESS = 3
_LINE_MICROSECONDS = 19
# The resolution, the least and the most gain, and the gain that a requested one is rounded down to.
_SENSORS = {
    "imx219": ((3280, 2464), 1.0, 10.67, lambda gain: 256 / (256 - int(256 - 256 / gain))),
    "ov5647": ((2592, 1944), 1.0, 63.94, lambda gain: int(16 * gain) / 16),
    "imx708": ((4608, 2592), 1.123, 16.0, lambda gain: 1024 / (1024 - int(1024 - 1024 / gain))),
}
_TUNINGS = {f"{name}_noir.json" for name in (*_SENSORS, "imx708_wide")}
# What a second process gets when it imports picamera2.
LISTING_ONLY = """
import os

class Picamera2:
    @staticmethod
    def global_camera_info():
        return [{"Model": model, "Num": 0} for model in os.environ["STAND_IN_SENSOR"].split()]
"""


def fake_picamera2(scene):
    class Picamera2:
        opened = None
        has_read_a_tuning = False

        @staticmethod
        def global_camera_info():
            Picamera2.has_read_a_tuning = True
            return [{"Model": scene.sensor, "Num": 0}]

        @staticmethod
        def load_tuning_file(tuning_file, dir=None):
            if tuning_file not in _TUNINGS:
                raise RuntimeError("Tuning file not found")
            denoise = {"normal": {"sdn": {}, "tdn": {}}, "night": {"tdn": {}}}
            algorithms = [{"rpi.denoise": denoise}, {"rpi.contrast": {"ce_enable": 1}}]
            algorithms += [{"rpi.af": {}}] if "imx708" in tuning_file else []
            return {"version": 2.0, "file": tuning_file, "algorithms": algorithms}

        def __init__(self, camera_num=0, verbose_console=None, tuning=None):
            self._device = scene.claim_device()
            if self._device is None:
                raise RuntimeError("Camera __init__ sequence did not complete.")
            self.tuning = None if self.has_read_a_tuning else json.loads(json.dumps(tuning))
            self.sensor_resolution, least, most, self._rounded = _SENSORS[scene.sensor[:6]]
            self._has_motor = scene.sensor.startswith("imx708")
            self.camera_controls = {
                "ExposureTime": (75, 11766829, 20000),
                "AnalogueGain": (least, most, 1.0),
                "FrameDurationLimits": (47183, 11767556, 33333),
                **dict.fromkeys(["AwbEnable", "ColourGains", "Sharpness"], ()),
                **dict.fromkeys(["AfMode", "LensPosition"] if self._has_motor else [], ()),
            }
            self._requests, self.unreleased = [(0, {})], 0
            Picamera2.opened = self

        def create_preview_configuration(self, main, raw, controls):
            return {"main": main, "raw": raw, "controls": controls}

        def configure(self, camera_config):
            self.configuration = camera_config
            self.camera_controls["FrameDurationLimits"] = (round(1e6 * READOUT), 11767556, 33333)
            self.set_controls(camera_config["controls"])

        def set_controls(self, controls):
            for name in controls.keys() - self.camera_controls.keys():
                raise RuntimeError(f"Control {name} is not advertised by libcamera")
            self._requests.append((time.monotonic(), self._requests[-1][1] | controls))

        def start(self):
            self.controls_at_start = self._requests[-1][1]
            self._requests = [(0, self.controls_at_start)]
            self._started, self._given = time.monotonic(), 0

        @contextmanager
        def captured_request(self, wait=None, flush=None):
            scene.hang_if_loose()
            now = time.monotonic()
            since = now if flush is True else (flush or 0) / 1e9
            # picamera2 keeps only the newest finished frame.
            newest = math.floor((now - READOUT - PROCESSING - self._started) / PERIOD)
            self._given = max(self._given + 1, newest)
            while True:
                readout_starts = self._started + self._given * PERIOD
                controls = self._controls_at(readout_starts - LATENESS * PERIOD)
                shutter = controls["ExposureTime"] // _LINE_MICROSECONDS * _LINE_MICROSECONDS
                if readout_starts - shutter / 1e6 >= since:
                    break
                self._given += 1
            gain = self._rounded(min(controls["AnalogueGain"], self._most_gain))
            sleep_until(readout_starts + READOUT)
            buffer = self._buffer(scene.expose(readout_starts, shutter / 1e6, gain), controls)
            sleep_until(readout_starts + READOUT + PROCESSING)
            metadata = {
                "ExposureTime": shutter,
                "AnalogueGain": gain,
                "SensorTimestamp": round(1e9 * readout_starts),
                "FrameDuration": round(1e6 * PERIOD),
            }
            self.unreleased += 1
            try:
                yield SimpleNamespace(get_metadata=lambda: metadata, make_array=lambda name: buffer)
            finally:
                self.unreleased -= 1

        def close(self):
            scene.hang_if_loose()
            os.close(self._device)

        @property
        def _most_gain(self):
            return self.camera_controls["AnalogueGain"][1]

        def _controls_at(self, moment):
            return next(controls for time, controls in reversed(self._requests) if time <= moment)

        def _buffer(self, picture, controls):
            # The lens moves only under a tuning that has the focusing algorithm.
            if self._has_motor and not (
                "rpi.af" in str(self.tuning) and "LensPosition" in controls
            ):
                picture = cv2.GaussianBlur(picture, (0, 0), 8)
            width, height = self.configuration["main"]["size"]
            buffer = np.full((height * 3 // 2, width + 64), 128, np.uint8)
            buffer[:height, :width] = picture
            return buffer

    return SimpleNamespace(Picamera2=Picamera2)
