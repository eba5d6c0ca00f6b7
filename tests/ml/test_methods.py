import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.morphology import thin

from ml.arrays import centre_of, similarity, smooth_noise, to_bytes
from ml.errors import EngineError, PoorFrameError
from ml.evaluation import evaluate
from ml.evaluation.datasets import read_data_set
from ml.methods import METHODS, SHIPPED, load_method, load_own_matcher
from ml.methods.lpp import fit_lpp
from ml.methods.minutiae_geometry import PlacedTree, agreement, placed_tree
from ml.methods.minutiae_tree import (
    BRANCH_CODES,
    END_CODES,
    IdentificationString,
    find_minutiae,
    identification_string,
)
from ml.methods.palm_features import features_of, lbpv, matched_filter
from ml.methods.registration import register, thumbnail
from tests.support.frames import ADA, BEN, frame


@pytest.mark.parametrize("name", METHODS)
def test_every_method_has_the_same_interface(name):
    method = load_method(name)
    ada, ben = (method.extract(frame(wrist, 0)) for wrist in (ADA, BEN))
    scores = method.compare_all([ada, ben], [[ada], [ben, ada]])
    assert method.name == name
    assert scores[0, 0] == pytest.approx(method.compare(ada, [ada]), abs=1e-5)
    assert scores[0, 0] >= method.threshold
    assert scores[0, 0] > scores[1, 0]
    assert ada.to_bytes() != ben.to_bytes()
    assert {picture.dtype for picture in method.stages(frame(ADA, 0)).values()} == {np.dtype("u1")}
    with pytest.raises(PoorFrameError):
        method.extract(np.zeros((200, 200), np.uint8))


def test_a_wrong_name_or_folder_is_named_and_each_file_is_small(tmp_path):
    with pytest.raises(EngineError, match="no method 'sift'"):
        load_method("sift")
    with pytest.raises(EngineError, match="holds no weights"):
        load_method("unet-cnn", tmp_path)
    assert max(path.stat().st_size for path in SHIPPED.iterdir()) <= 10_000_000


@pytest.mark.parametrize(
    ("name", "folder", "eer"),
    [
        ("unet-siamese", "crops", 0.2),
        ("wlpp-lbpv", "crops", 0.3),
        ("wlpp-lbpv:aligned", "crops", 0.05),
        ("mcmt:aligned", "thermal", 0.1),
        ("carpus:thermal", "thermal", 0.1),
    ],
)
def test_methods_do_far_better_than_chance_on_real_images(real_data, name, folder, eer):
    evaluation = evaluate(load_method(name), read_data_set(real_data / folder / "test"))
    assert evaluation.curve.equal_error()[0] < eer


@pytest.mark.parametrize("name", ["wlpp-lbpv", "wlpp-lbpv:aligned"])
def test_the_palm_method_never_learns_from_a_probe(name):
    method = load_method(name)
    enrolments = [[method.extract(frame(w, c)) for c in (0, 1)] for w in range(30, 34)]
    probes = [method.extract(frame(wrist, 2)) for wrist in range(30, 34)]
    fitted = method.fitted_to(enrolments)
    together = fitted.compare_all(probes, enrolments)
    assert np.allclose(together[:1], fitted.compare_all(probes[:1], enrolments), atol=1e-5)
    assert not np.allclose(together, method.compare_all(probes, enrolments))


def test_the_matched_filter_ignores_brightness_and_finds_a_dark_line():
    image = np.full((128, 128), 200, np.uint8)
    assert np.abs(matched_filter(image)).max() < 1e-3
    image[:, 62:67] = 150
    assert matched_filter(image)[64].argmax() == 64


def test_the_two_wavelets_agree_and_lbpv_survives_a_turn():
    image = smooth_noise(np.random.default_rng(0), (128, 128), 9)
    assert np.allclose(*np.split(features_of(image).wavelets, 2), atol=1e-4)
    assert np.allclose(lbpv(image), lbpv(np.rot90(image)), rtol=0.02)


def test_lpp_keeps_neighbours_together_where_pca_would_not():
    rng = np.random.default_rng(0)
    rows = np.column_stack([np.tile(np.linspace(0, 5, 60), 2), np.repeat([-1.2, 1.2], 60)])
    first_axis = fit_lpp(rows + rng.normal(0, 0.001, rows.shape)).axes[:, 0]
    assert abs(first_axis[1]) > 10 * abs(first_axis[0])


def test_the_papers_32_templates_find_a_branch_and_its_ends():
    assert (len(BRANCH_CODES), len(END_CODES)) == (24, 8)
    skeleton = np.zeros((9, 9), bool)
    skeleton[2, 1:8] = skeleton[2:8, 4] = True
    assert find_minutiae(skeleton).tolist() == [[2, 1], [2, 4], [2, 7], [7, 4]]
    string = identification_string(find_minutiae(skeleton))
    assert string.to_bytes().hex(" ", 2) == "0001 0003 0002 0003 0003 0005 0004"


@given(st.integers(0, 2**16), st.booleans())
def test_right_angle_turns_of_a_thinned_image_give_the_same_string(seed, is_symmetric):
    veins = smooth_noise(np.random.default_rng(seed), (60, 70), 5) > 0.4
    skeleton = thin(veins)
    skeleton = np.hstack([skeleton, skeleton[:, ::-1]]) if is_symmetric else skeleton
    turned = [find_minutiae(np.rot90(skeleton, turns)) for turns in range(4)]
    [stored] = {identification_string(points).to_bytes() for points in turned}
    assert len(stored) == 4 * len(turned[0]) - 2
    assert IdentificationString.from_bytes(stored).to_bytes() == stored


def test_a_lost_minutia_shifts_the_papers_string():
    whole = IdentificationString(np.arange(10) * 20)
    assert load_method("mcmt").compare(IdentificationString(whole.lengths[1:]), [whole]) == 0


def tree_of(veins):
    skeleton = thin(veins > 0.4)
    return placed_tree(skeleton, find_minutiae(skeleton))


def moved(image, degrees, shift, scale=1):
    middle = np.array(centre_of(image))
    matrix = similarity(middle, middle + shift, np.radians(degrees), scale)
    return cv2.warpAffine(image, matrix[:2], image.shape, borderMode=cv2.BORDER_REFLECT), matrix


@given(st.integers(0, 2**16), st.integers(-10, 10), st.tuples(*[st.integers(-8, 8)] * 2))
@settings(max_examples=15)
def test_an_aligned_tree_finds_itself_after_a_turn_and_a_shift(seed, degrees, shift):
    rng = np.random.default_rng(seed)
    own, other = (np.pad(smooth_noise(rng, (90, 90), 5), 15) for _ in range(2))
    card = PlacedTree.from_bytes(tree_of(own).to_bytes())
    assert agreement(card, tree_of(own)) == pytest.approx(1, abs=0.01)
    mate, stranger = (tree_of(moved(each, degrees, shift)[0]) for each in (own, other))
    assert agreement(mate, card) > 0.4 > 0.25 > agreement(stranger, card)


def test_an_aligned_tree_fits_a_card_however_many_minutiae_there_are():
    skeleton = thin(smooth_noise(np.random.default_rng(0), (120, 120), 2) > 0.4)
    assert len(minutiae := find_minutiae(skeleton)) > 300
    assert len(placed_tree(skeleton, minutiae).to_bytes()) == 1000


@pytest.mark.parametrize(("degrees", "shift", "scale"), [(0, (0, 0), 1), (-12, (16, -8), 1.15)])
def test_registration_finds_the_pose(degrees, shift, scale):
    rng = np.random.default_rng(0)
    own, other = (to_bytes(0.5 + smooth_noise(rng, (128, 128), 9) / 9) for _ in range(2))
    reference, matrix = moved(own, degrees, shift, scale)
    fits, matrices = register(thumbnail(own), [thumbnail(other), thumbnail(reference)], 128)
    assert fits[1] > 2 * fits[0]
    assert np.allclose(matrices[1], matrix, atol=0.01)


def test_the_shipped_matchers_score_the_same_as_a_users_own():
    for name in ("unet-cnn", "unet-siamese"):
        own = load_own_matcher("mine", (SHIPPED / f"{name}.tflite").read_bytes())
        scores = [
            method.compare(method.extract(frame(ADA, 0)), [method.extract(frame(BEN, 0))])
            for method in (own, load_method(name))
        ]
        assert scores[0] == scores[1]
