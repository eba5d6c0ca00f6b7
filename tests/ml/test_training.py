import pytest

from ml import Engine
from ml.engine.model import SHIPPED, Model
from tests.support.frames import ADA, STRANGER, frame, write_data_set
from tests.support.processes import run

pytest.importorskip("tensorflow")


def test_fine_tuning_exports_a_working_model_and_resumes(tmp_path):
    write_data_set(tmp_path / "wrists", range(30, 34))
    command = ("carpus", "train", "wrists", "--out", "model", "--steps", 2)
    first = run(*command, folder=tmp_path)
    assert first.returncode == 0, first.stderr
    assert "encoder: step 2 of 2" in first.stderr

    engine, shipped = Engine.load(folder=tmp_path / "model"), Model.load(SHIPPED)
    assert engine.model_version != shipped.version
    assert engine.model.calibration.merit_for(5) >= shipped.calibration.merit_for(5) - 1e-9
    enrolled, own, other = map(engine.extract, (frame(ADA, 0), frame(ADA, 1), frame(STRANGER, 0)))
    assert engine.compare(own, [enrolled]) > engine.threshold > engine.compare(other, [enrolled])

    again = run(*command, folder=tmp_path)
    assert "step 2" not in again.stderr
    assert again.stdout == first.stdout
    assert "other images or options" in run(*command, "--from-scratch", folder=tmp_path).stderr


def test_an_empty_or_damaged_folder_is_named(tmp_path):
    (tmp_path / "wrists/a").mkdir(parents=True)
    assert "holds no PNG" in run("carpus", "train", "wrists", folder=tmp_path).stderr
    (tmp_path / "wrists/a/1.png").write_text("text")
    result = run("carpus", "train", "wrists", folder=tmp_path)
    assert result.returncode == 2
    assert "1.png: The file is not an image" in result.stderr
