import pytest

from tests.support.fake_pi import standing_in
from tests.support.frames import ADA, frame
from tests.support.stand_ins.scene import Scene


@pytest.fixture
def scene(request, tmp_path):
    """Ada's wrist before a stand-in Pi. An indirect parameter names its sensor."""
    scene = Scene(frame(ADA, 0))
    scene.folder = tmp_path
    scene.sensor = getattr(request, "param", scene.sensor)
    with standing_in(scene):
        yield scene
