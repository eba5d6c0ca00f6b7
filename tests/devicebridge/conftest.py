import sys

import cv2
import pytest

from tests.support.fake_pi import Scene, fake_video_capture, modules_for
from tests.support.frames import ADA, frame


@pytest.fixture
def scene(monkeypatch, tmp_path):
    """Ada's wrist before a stand-in Pi."""
    scene = Scene(frame(ADA, 0))
    scene.loose_cable = tmp_path / "loose-cable"
    for name, module in modules_for(scene).items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.setattr(cv2, "VideoCapture", fake_video_capture(scene))
    return scene
