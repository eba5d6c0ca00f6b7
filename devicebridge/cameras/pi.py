"""A Raspberry Pi NoIR camera, through picamera2. Written from its source; not run on a Pi."""

import atexit
from typing import Any

import numpy as np

from devicebridge.cameras.base import GAMMA, HEIGHT, WIDTH, Camera, Frame
from devicebridge.errors import CameraError
from devicebridge.wiring import Wiring

# Microseconds. Longer would blur a wrist held by hand, so gain makes up the rest.
_LONGEST_SHUTTER = 12_000
_FRAME_DURATION = 33_333
_FRAMES_TO_SETTLE = 12


class PiCamera(Camera):
    exposure_range = (100.0, 4.0 * _LONGEST_SHUTTER)
    _requested: dict[str, Any]

    def __init__(self, wiring: Wiring) -> None:
        try:
            from picamera2 import Picamera2
        except (ImportError, ValueError) as error:
            raise CameraError(
                f"picamera2 does not load ({error}). Run `sudo apt install python3-picamera2`, and "
                "install the bridge in an environment made with --system-site-packages, with no "
                "numpy from pip."
            ) from error
        try:
            # libcamera reads the tuning once, so nothing may touch the camera before this.
            tuning = Picamera2.load_tuning_file(f"{wiring.sensor}_noir.json")
        except RuntimeError as error:
            raise CameraError(
                f"There is no NoIR tuning for '{wiring.sensor}'. Set `sensor` in the wiring file "
                "to the name that `rpicam-hello --list-cameras` gives."
            ) from error
        self._camera = Picamera2(tuning=_without_adaptation(tuning))
        # picamera2's own exit hook would hang on a loose cable. `close` has a deadline.
        atexit.unregister(self._camera.close)
        self._start(wiring)

    def frame(self, *, fresh: bool = False) -> Frame:
        wanted = self._exposure_controls()
        if wanted != self._requested:
            self._camera.set_controls(wanted)
            self._requested = wanted
        for _ in range(_FRAMES_TO_SETTLE):
            with self._camera.captured_request(flush=fresh) as request:
                if not fresh or self._has_settled(request.get_metadata()):
                    # A YUV420 buffer has padded rows, and the colour planes below the picture.
                    return np.ascontiguousarray(request.make_array("main")[:HEIGHT, :WIDTH])
        raise CameraError("The camera does not take the exposure that it is given.")

    def close(self) -> None:
        self._camera.close()

    def _start(self, wiring: Wiring) -> None:
        self._requested = self._exposure_controls()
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
            controls=offered | self._requested,
        )
        self._camera.configure(configuration)
        self._camera.start()

    def _exposure_controls(self) -> dict[str, Any]:
        least_gain = self._camera.camera_controls["AnalogueGain"][0]
        shutter = min(self.exposure / least_gain, _LONGEST_SHUTTER)
        return {"ExposureTime": round(shutter), "AnalogueGain": self.exposure / shutter}

    def _has_settled(self, metadata: dict[str, Any]) -> bool:
        """The sensor rounds the shutter to whole lines, and the gain to its own steps."""
        actual = metadata["ExposureTime"] * metadata["AnalogueGain"]
        return bool(abs(actual - self.exposure) <= 0.04 * self.exposure + 50)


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
