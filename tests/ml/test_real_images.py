from itertools import permutations

import cv2
import numpy as np
import pytest

from ml.evaluation import evaluate
from ml.evaluation.datasets import read_data_set
from ml.images import read_image

# Model-labelled points of inner-wrist.png, as (x, y).
ON_VEINS = [(318, 192), (345, 206), (395, 240), (362, 168), (402, 330), (365, 340), (378, 418)]
BETWEEN_VEINS = [(320, 162), (335, 245), (285, 330), (440, 330)]
BACKGROUND = [(120, 300), (560, 200)]


def _at(layer, limb, point, reach=0):
    x, y = np.rint(limb.matrix @ [*point, 1])[:2].astype(int)
    window = layer[
        max(0, y - reach) : max(0, y + reach + 1), max(0, x - reach) : max(0, x + reach + 1)
    ]
    return window.max() if window.size else None


@pytest.mark.parametrize("turns", range(4))
def test_the_inner_wrist_is_located_from_each_edge_with_its_veins(engine, real_data, turns):
    upright = read_image(real_data / "inner-wrist.png")
    reading = engine.read(np.rot90(upright, turns))
    limb, veins = reading.limb, reading.segmentation.veins

    def turned(point):
        marker = np.zeros(upright.shape)
        marker[point[::-1]] = 1
        return cv2.minMaxLoc(np.rot90(marker, turns).copy())[3]

    along = limb.matrix[:2, :2] @ np.subtract(turned((372, 470)), turned((325, 140)))
    assert abs(along[0] / along[1]) < 0.15
    assert 200 < limb.width_in_frame < 260
    assert not any(_at(limb.mask, limb, turned(point)) for point in BACKGROUND)
    assert sum((_at(veins, limb, turned(point), 2) or 0) > 0.5 for point in ON_VEINS) >= 6
    assert all(_at(veins, limb, turned(point)) < 0.2 for point in BETWEEN_VEINS)


def test_the_inner_wrist_matches_itself_from_every_edge(engine, real_data):
    upright = read_image(real_data / "inner-wrist.png")
    templates = [engine.extract(np.rot90(upright, turns)) for turns in range(4)]
    assert all(engine.compare(a, [b]) >= engine.threshold for a, b in permutations(templates, 2))


@pytest.mark.parametrize(
    ("name", "eer", "fnmr", "rejected", "refused"),
    [("hands", 0.001, 0.005, 0.01, 0), ("wrists", 0.01, 0.04, 0.05, 0.01)],
)
def test_accuracy_on_people_the_model_never_saw(
    engine, real_data, name, eer, fnmr, rejected, refused
):
    evaluation = evaluate(engine, read_data_set(real_data / name / "test"))
    rates = {name: rate.value for name, rate in evaluation.rates.items()}
    assert (evaluation.mated.sum(), (~evaluation.mated).sum()) == (228, 20_748)
    assert rates["EER"] <= eer
    assert rates["FNMR at FMR 0.01%"] <= fnmr
    assert (evaluation.matches & ~evaluation.mated).sum() <= 1
    assert (evaluation.scores[~evaluation.mated] >= 4).sum() <= 8
    assert rates["FNMR at the threshold"] <= rejected
    assert rates["FTA"] <= refused


def test_each_pi_frame_matches_the_other_three_and_not_the_inner_wrist(engine, real_data):
    paths = sorted((real_data / "pi-frames/one-wrist").iterdir())
    own = [engine.extract(read_image(path)) for path in paths]
    whole = read_image(real_data / "inner-wrist.png")
    inner, forearm = engine.extract(whole), engine.extract(whole[170:])
    for probe in own:
        assert (
            engine.compare(probe, [each for each in own if each is not probe]) >= engine.threshold
        )
        assert engine.compare(probe, [inner, forearm]) < 3
    assert engine.compare(forearm, [inner]) >= engine.threshold
    assert engine.compare(inner, own) < 3


def test_arms_on_one_cushion_never_match_and_a_veinless_one_is_refused(engine, real_data):
    frames = [read_image(path) for path in sorted((real_data / "cluttered/train").iterdir())]
    assert engine.survey(frames[1]).flaw == "few_veins"
    usable = [engine.extract(frame) for frame in frames if not engine.survey(frame).flaw]
    assert all(engine.compare(a, [b]) < 4 for a, b in permutations(usable, 2))
