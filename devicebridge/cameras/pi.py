"""A Raspberry Pi NoIR camera, through picamera2. Written from its source; not run on a Pi."""

import atexit
import subprocess
import sys
from contextlib import suppress
from typing import Any

import numpy as np

from devicebridge.cameras.base import GAMMA, HEIGHT, WIDTH, Camera, Frame, Timing
from devicebridge.errors import CameraError
from devicebridge.wiring import Wiring

# Microseconds. A longer shutter would blur a wrist held by hand, so gain makes up the rest.
_LONGEST_SHUTTER = 12_000
_MOST_EXPOSURE = 48_000
_FRAME_DURATION = 33_333
# Kept free between two frames, for the LEDs to switch in, unless that leaves too short a shutter.
_GAP, _SHORTEST_USEFUL_SHUTTER = 5_000, 3_000
_FRAMES_TO_SETTLE = 12
# The coarsest gain is the OV5647's, which is rounded down to a sixteenth.
_GAIN_STEP = 1 / 16
_LIST_SENSORS = (
    "from picamera2 import Picamera2; "
    "print(*(camera['Model'] for camera in Picamera2.global_camera_info()), sep='\\n')"
)


class PiCamera(Camera):
    def __init__(self, wiring: Wiring) -> None:
        try:
            from picamera2 import Picamera2
        except (ImportError, ValueError) as error:
            raise CameraError(
                f"picamera2 does not load ({error}). Run `sudo apt install python3-picamera2`, and "
                "install the bridge in an environment made with --system-site-packages, with no "
                "numpy from pip."
            ) from error
        self._camera = Picamera2(tuning=_without_adaptation(_noir_tuning(Picamera2, wiring)))
        # picamera2's own exit hook would hang on a loose cable. `close` has a deadline.
        atexit.unregister(self._camera.close)
        self._configure(wiring)
        self._requested = self._exposure_controls()
        self._camera.set_controls(self._requested)
        self._camera.start()

    def frame(self, *, since: float = 0) -> Frame:
        wanted = self._exposure_controls()
        if wanted != self._requested:
            self._camera.set_controls(wanted)
            self._requested = wanted
        for _ in range(_FRAMES_TO_SETTLE):
            with self._camera.captured_request(flush=round(1e9 * since)) as request:
                metadata = request.get_metadata()
                if not since or self._has_settled(metadata):
                    self.timing = self._timing_of(metadata)
                    # A YUV420 buffer has padded rows, and the colour planes below the picture.
                    return np.ascontiguousarray(request.make_array("main")[:HEIGHT, :WIDTH])
        raise CameraError("The camera does not take the exposure that it is given.")

    def close(self) -> None:
        self._camera.close()

    def _configure(self, wiring: Wiring) -> None:
        fixed = {
            "FrameDurationLimits": (_FRAME_DURATION, _FRAME_DURATION),
            "AwbEnable": False,
            "ColourGains": (1.0, 1.0),
            "Sharpness": 0.0,
            "AfMode": 0,
            "LensPosition": 100 / wiring.focus_cm,
        }
        offered = {name: fixed[name] for name in fixed if name in self._camera.camera_controls}
        # The preview configuration has full-range luma, where the video one would start at 16.
        configuration = self._camera.create_preview_configuration(
            main={"format": "YUV420", "size": (WIDTH, HEIGHT)},
            # Left to itself, the sensor would pick a small mode that crops the view.
            raw={"size": tuple(side // 2 for side in self._camera.sensor_resolution)},
            controls=offered,
        )
        self._camera.configure(configuration)

        # These limits are now those of the mode. Its shortest frame is little more than a readout.
        limits = self._camera.camera_controls
        self._readout = limits["FrameDurationLimits"][0]
        self._least_gain, most_gain, _ = limits["AnalogueGain"]
        room = _FRAME_DURATION - self._readout - _GAP
        self._longest_shutter = (
            min(room, _LONGEST_SHUTTER) if room >= _SHORTEST_USEFUL_SHUTTER else _LONGEST_SHUTTER
        )
        self.exposure_range = (
            max(100, limits["ExposureTime"][0]) * self._least_gain,
            min(_MOST_EXPOSURE, self._longest_shutter * most_gain),
        )

    def _exposure_controls(self) -> dict[str, Any]:
        shutter = min(self.exposure / self._least_gain, self._longest_shutter)
        return {"ExposureTime": round(shutter), "AnalogueGain": self.exposure / shutter}

    def _has_settled(self, metadata: dict[str, Any]) -> bool:
        """The sensor rounds the shutter to whole lines, and the gain to its own steps."""
        actual = metadata["ExposureTime"] * metadata["AnalogueGain"]
        return bool(abs(actual - self.exposure) <= (_GAIN_STEP + 0.01) * self.exposure + 50)

    def _timing_of(self, metadata: dict[str, Any]) -> Timing:
        """The timestamp is when the first row is read, and so the end of that row's exposure."""
        read_at = metadata["SensorTimestamp"] / 1e9
        return Timing(
            start=read_at - metadata["ExposureTime"] / 1e6,
            end=read_at + self._readout / 1e6,
            period=metadata["FrameDuration"] / 1e6,
        )


def _noir_tuning(picamera2: Any, wiring: Wiring) -> dict[str, Any]:
    sensor = _detect_sensor()
    for name in filter(None, (sensor, wiring.sensor)):
        # A Camera Module 3 NoIR already has the suffix in its name.
        with suppress(RuntimeError):
            return dict(picamera2.load_tuning_file(f"{name.removesuffix('_noir')}_noir.json"))
    raise CameraError(
        f"There is no NoIR tuning for the sensor '{sensor}'. Set `sensor` in the wiring file to "
        "the name of one of the _noir.json files under /usr/share/libcamera/ipa/rpi."
    )


def _detect_sensor() -> str:
    """Ask in another process, since libcamera fixes the tuning when it first lists the cameras."""
    listing = subprocess.run([sys.executable, "-c", _LIST_SENSORS], capture_output=True, text=True)
    if not (sensors := listing.stdout.split()):
        raise CameraError(
            "No camera module was found. Switch the Pi off, reseat both ends of the camera's "
            "cable, and try `rpicam-hello --list-cameras`."
        )
    return sensors[0]


def _without_adaptation(tuning: dict[str, Any]) -> dict[str, Any]:
    """Lit and dark frames are subtracted, so neither may colour the other or bend its own tones."""
    for algorithm in tuning["algorithms"]:
        if "rpi.contrast" in algorithm:
            levels = np.linspace(0, 1, 33)
            curve = np.rint(65535 * np.column_stack([levels**GAMMA, levels])).astype(int)
            algorithm["rpi.contrast"] = {"ce_enable": 0, "gamma_curve": curve.ravel().tolist()}
        if denoise := algorithm.get("rpi.denoise"):
            # Temporal denoise is on wherever its key is present, at the top or in a mode.
            for settings in (denoise, *denoise.values()):
                if isinstance(settings, dict):
                    settings.pop("tdn", None)
    return tuning
