"""A stand-in Raspberry Pi 5: its pins, a camera module and a USB camera, in front of one scene.

Run as a program, this is `carpus-bridge` on such a Pi, with wrist.png in view.
"""

import os
import sys
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

# Last, so that a bridge that is installed on its own is the one that runs.
sys.path.append(str(Path(__file__).parents[2]))

import cv2
import gpiozero.pins.local

from tests.support.stand_ins.gpio import PI_5_REVISION, fake_lgpio
from tests.support.stand_ins.picamera import LISTING_ONLY, fake_picamera2
from tests.support.stand_ins.scene import Scene
from tests.support.stand_ins.webcam import fake_video_capture


@contextmanager
def standing_in(scene):
    """Put the stand-ins in place of the libraries. Their files go in the scene's folder."""
    library = scene.folder.resolve() / "library"
    library.mkdir(exist_ok=True)
    (library / "picamera2.py").write_text(LISTING_ONLY)
    variables = {"PYTHONPATH": str(library), "STAND_IN_SENSOR": scene.sensor}
    modules = {"picamera2": fake_picamera2(scene), "lgpio": fake_lgpio(scene.header)}
    with ExitStack() as patches:
        enter = patches.enter_context
        enter(patch.dict(os.environ, variables))
        enter(patch("cv2.VideoCapture", fake_video_capture(scene)))
        enter(patch("gpiozero.pins.local.get_pi_revision", lambda: PI_5_REVISION))
        sys.modules.update(modules)
        try:
            yield scene
        finally:
            # The last two hold on to this scene's lgpio.
            for name in (*modules, "gpiozero.pins.lgpio", "devicebridge.header"):
                sys.modules.pop(name, None)


def plug_in_webcam_with_own_lamp():
    """On this machine as it is, with no pins."""
    scene = Scene(cv2.imread("wrist.png", cv2.IMREAD_GRAYSCALE))
    scene.daylight = scene.reflectance
    cv2.VideoCapture = fake_video_capture(scene)


@cache
def _installed_scene(wrist):
    return Scene(cv2.imread(wrist, cv2.IMREAD_GRAYSCALE))


def installed_library(name, wrist):
    """For a picamera2.py or lgpio.py that is installed where apt would put the real one."""
    scene = _installed_scene(wrist)
    gpiozero.pins.local.get_pi_revision = lambda: PI_5_REVISION
    return fake_picamera2(scene) if name == "picamera2" else fake_lgpio(scene.header)


def main():
    from devicebridge import cli
    from devicebridge.station import Station

    Station.restart_after_seconds = 3
    with standing_in(Scene(cv2.imread("wrist.png", cv2.IMREAD_GRAYSCALE))):
        return cli.main()


if __name__ == "__main__":
    sys.exit(main())
