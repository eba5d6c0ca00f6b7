from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from shutil import copytree, ignore_patterns

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml import Engine, EngineError, PoorFrameError, Template
from ml.arrays import blur, smooth_noise, to_bytes
from ml.engine.guide import Guide
from ml.engine.limb import to_canvas
from ml.engine.model import SHIPPED
from ml.errors import Flaw, TemplateError
from ml.synthetic import Pose, Setting, grow_anatomy, photograph, synthetic_frame
from ml.synthetic.rooms import room
from tests.support.frames import ADA, BEN, STRANGER, frame


@pytest.fixture(scope="module")
def enrolment(engine):
    return [engine.extract(frame(ADA, capture)) for capture in range(3)]


def test_each_synthetic_wrist_matches_itself_and_no_other(engine):
    first, second = ([engine.extract(frame(w, c)) for w in range(30, 42)] for c in (0, 1))
    scores = np.array([[engine.compare(probe, [sample]) for sample in first] for probe in second])
    assert np.array_equal(scores >= engine.threshold, np.eye(12, dtype=bool))


@settings(max_examples=25)
@given(
    angle=st.floats(-np.pi, np.pi),
    along=st.floats(5, 45),
    across=st.floats(-15, 15),
    field=st.floats(105, 165),
)
def test_a_wrist_matches_from_any_side_and_distance(engine, enrolment, angle, along, across, field):
    pose = Pose(across=across, along=along, angle=angle, field=field)
    image = photograph(grow_anatomy(ADA), pose, np.random.default_rng(0)).image
    assert engine.compare(engine.extract(image), enrolment) >= engine.threshold


@settings(max_examples=30)
@given(
    angle=st.floats(-np.pi, np.pi),
    framing=st.sampled_from([(45, 95), (10, 140), (-25, 220), (-55, 290)]),
    room=st.sampled_from([0, 0.3, 0.7, 1.1]),
    seed=st.integers(0, 99),
)
def test_a_wrist_matches_with_any_of_its_hand_before_any_background(
    engine, enrolment, angle, framing, room, seed
):
    pose = Pose(along=framing[0], field=framing[1], angle=angle)
    rng = np.random.default_rng(seed)
    image = photograph(grow_anatomy(ADA), pose, rng, setting=Setting(room=room)).image
    assert engine.compare(engine.extract(image), enrolment) >= engine.threshold


def _shot(pose=None, seed=0, **setting):
    rng = np.random.default_rng(seed)
    return photograph(grow_anatomy(ADA), pose or Pose(), rng, setting=Setting(**setting))


@pytest.mark.parametrize("degrees", [-25, -12, 12, 25])
def test_a_rolled_wrist_matches_and_its_roll_is_found(engine, degrees):
    flat, rolled = (engine.extract(_shot(Pose(roll=np.radians(d))).image) for d in (0, degrees))
    match = engine.match(rolled, [flat])
    assert match.score >= 7
    # A shift across the limb does the rest.
    assert 0.5 < abs(np.degrees(match.alignment.warp.roll) / degrees) < 1.5


@pytest.mark.parametrize("seed", range(4))
def test_a_band_is_left_out(engine, enrolment, seed):
    shot = _shot(seed=seed, bands=((0.3, 0.55),))
    reading = engine.read(shot.image)
    band = to_canvas(to_bytes(_shot().skin & ~shot.skin), reading.limb.matrix) > 250
    assert reading.segmentation.skin[band].mean() < 0.1
    assert engine.compare(reading.template, enrolment) >= engine.threshold


def test_a_palm_with_no_wrist_in_view_matches_itself(engine):
    def palm(wrist, seed):
        pose = Pose(along=-75 + 3 * seed, field=130, angle=0.1 * seed)
        return engine.extract(
            photograph(grow_anatomy(wrist), pose, np.random.default_rng(seed)).image
        )

    own, other = (engine.compare(palm(wrist, 1), [palm(ADA, 0)]) for wrist in (ADA, BEN))
    assert own > engine.threshold > other


def test_the_previews_outline_is_on_the_wrist_of_an_open_hand(engine):
    # The hand points up, and the crease is 50 mm under the middle of a frame of 300 mm.
    outline = Guide(engine).look(_shot(Pose(along=-50, field=300), room=0.5).image).outline
    top, bottom = 300 * (np.percentile(outline[:, 1], [0, 100]) - 0.5) - 50
    assert -45 < top < -5
    assert 45 < bottom < 85


def test_a_mirror_image_is_another_wrist(engine, enrolment):
    assert engine.compare(engine.extract(frame(ADA, 3)[:, ::-1]), enrolment) < engine.threshold


def _shifted(image, x):
    return cv2.warpAffine(image, np.float32([[1, 0, x], [0, 1, 0]]), image.shape[::-1])


def _veinless(**setting):
    anatomy = replace(grow_anatomy(ADA), vein_contrast=0.0)
    return photograph(anatomy, Pose(), np.random.default_rng(0), setting=Setting(**setting)).image


_rng = np.random.default_rng(0)
POOR_FRAMES = {
    "black": (lambda: np.zeros((480, 640), np.uint8), Flaw.NO_WRIST),
    "wall": (lambda: to_bytes(0.5 + 0.03 * smooth_noise(_rng, (480, 640), 400)), Flaw.NO_WRIST),
    "noise": (lambda: _rng.integers(0, 256, (280, 376), np.uint8), Flaw.NO_WRIST),
    "stripes": (
        lambda: to_bytes(np.tile(0.6 + 0.2 * np.sin(np.arange(376) / 4), (280, 1))),
        Flaw.NO_WRIST,
    ),
    "shaded wall": (
        lambda: to_bytes(np.tile(np.linspace(0, 1, 376), (280, 1))),
        Flaw.NO_WRIST,
    ),
    "dark": (lambda: frame(ADA, 0) // 8, Flaw.TOO_DARK),
    "bright": (lambda: to_bytes(frame(ADA, 0) / 80), Flaw.TOO_BRIGHT),
    "blurred": (lambda: blur(frame(ADA, 0), 10), Flaw.BLURRED),
    "far": (lambda: np.pad(frame(ADA, 0)[::5, ::5], ((192, 192), (256, 256))), Flaw.TOO_FAR),
    "tiny": (lambda: frame(ADA, 0)[::20, ::20], Flaw.TOO_FAR),
    "at the edge": (lambda: _shifted(frame(ADA, 1), 290), Flaw.OFF_CENTRE),
    "no veins": (_veinless, Flaw.FEW_VEINS),
    "no veins, on a cushion": (lambda: _veinless(room=0.4, rest=0.7, glare=0.5), Flaw.FEW_VEINS),
    "empty room": (
        lambda: to_bytes(0.7 * room(np.random.default_rng(3), (480, 640))),
        Flaw.NO_WRIST,
    ),
    "mostly band": (
        lambda: _shot(Pose(along=40, field=50), bands=((0.33, 0.98),)).image,
        Flaw.COVERED,
    ),
}


@pytest.mark.parametrize("name", POOR_FRAMES)
def test_a_poor_frame_is_refused_with_its_cause(engine, name):
    make, flaw = POOR_FRAMES[name]
    with pytest.raises(PoorFrameError) as refusal:
        engine.extract(make())
    assert refusal.value.flaw == engine.survey(make()).flaw == flaw


@given(st.integers(1, 400), st.integers(1, 400), st.integers(0, 2**16), st.floats(1, 200))
def test_no_texture_of_any_shape_matches(engine, enrolment, height, width, seed, cell):
    texture = smooth_noise(np.random.default_rng(seed), (height, width), cell)
    try:
        probe = engine.extract(to_bytes(0.5 + 0.3 * texture))
    except PoorFrameError:
        return
    assert engine.compare(probe, enrolment) < engine.threshold


def test_the_vein_map_agrees_with_the_exact_mask_of_unseen_wrists(engine):
    rng, dice = np.random.default_rng(0), []
    for wrist in range(50, 62):
        shot = photograph(grow_anatomy(wrist), Pose.held_freely(rng), rng)
        reading = engine.read(shot.image)
        truth = to_canvas(to_bytes(shot.veins), reading.limb.matrix) * reading.limb.mask > 127
        found = reading.segmentation.veins > 0.5
        dice.append(2 * (truth & found).sum() / (truth.sum() + found.sum()))
    assert np.mean(dice) >= 0.85


def test_samples_agree_only_if_all_show_one_wrist(engine, enrolment):
    others = [engine.extract(frame(BEN, capture)) for capture in (0, 1)]
    assert engine.odd_ones_out(enrolment) == []
    assert engine.odd_ones_out([others[0], *enrolment]) == [0]
    assert engine.odd_ones_out([enrolment[0], others[0], enrolment[1], others[1]]) == [1, 3]


def test_a_search_raises_its_threshold_with_its_size(engine):
    sizes = (0, 1, 100, 1000, 100_000)
    assert [engine.search_threshold(size) for size in sizes] == pytest.approx([5, 5, 5, 6, 8])


def test_a_stored_template_scores_exactly_as_a_fresh_one(engine, enrolment):
    probe = engine.extract(frame(ADA, 3))
    stored = [template.to_bytes() for template in enrolment]
    assert max(map(len, stored)) <= 16_000
    restored = [Template.from_bytes(data) for data in stored]
    assert engine.compare(probe, restored) == engine.compare(probe, enrolment)


def test_a_crop_matches_its_own_skin_and_stays_a_crop_when_stored(engine):
    def crop(wrist, seed):
        pose = Pose(along=40 + seed, field=36)
        return photograph(grow_anatomy(wrist), pose, np.random.default_rng(seed), (128, 128)).image

    stored = Template.from_bytes(engine.extract(crop(ADA, 0)).to_bytes())
    own, other = (engine.compare(engine.extract(crop(w, 1)), [stored]) for w in (ADA, BEN))
    assert stored.is_crop
    assert own > engine.threshold > other


@given(st.integers(0, 2**16), st.sampled_from([0, 255, None]))
def test_any_bytes_of_the_right_length_give_a_low_score(engine, enrolment, seed, filler):
    whole = enrolment[0].to_bytes()
    body = np.random.default_rng(seed).bytes(len(whole) - 16)
    template = Template.from_bytes(
        whole[:16] + (body if filler is None else bytes([filler]) * len(body))
    )
    assert 0 <= engine.compare(enrolment[1], [template]) < engine.threshold


def test_templates_of_another_format_or_model_are_never_compared(engine, enrolment):
    whole = enrolment[0].to_bytes()
    for data in (b"", whole[:-1], whole[:3] + b"\x03" + whole[4:]):
        with pytest.raises(TemplateError):
            Template.from_bytes(data)
    with pytest.raises(TemplateError, match="another model"):
        engine.compare(enrolment[0], [replace(enrolment[1], model_version="0" * 12)])


def test_a_template_of_format_1_opens_and_says_to_extract_again(engine, enrolment):
    stored = Template.from_bytes((Path(__file__).parents[1] / "stored/0.1.0/template").read_bytes())
    assert stored.model_version == "0340c67d4f7c"
    assert Template.from_bytes(stored.to_bytes()).levels.tobytes() == stored.levels.tobytes()
    with pytest.raises(TemplateError, match="Extract it again"):
        engine.compare(enrolment[0], [stored])


def test_a_model_of_an_earlier_release_names_the_command_that_trains_it_again(tmp_path):
    folder = copytree(
        SHIPPED, tmp_path / "model", ignore=ignore_patterns("locator*", "comparator*")
    )
    with pytest.raises(EngineError, match="carpus train DIR --out"):
        Engine.load(folder=folder)


def test_threads_get_the_same_templates(engine):
    frames = [frame(wrist, capture) for wrist in (ADA, STRANGER) for capture in range(3)] * 4
    with ThreadPoolExecutor(4) as pool:
        together = [template.to_bytes() for template in pool.map(engine.extract, frames)]
    assert together == [engine.extract(image).to_bytes() for image in frames]


def test_a_damaged_model_is_refused(tmp_path):
    folder = copytree(SHIPPED, tmp_path / "model")
    (folder / "head.tflite").write_bytes(b"junk")
    with pytest.raises(EngineError, match="damaged"):
        Engine.load(folder=folder)


def test_the_shipped_weights_fit_in_ten_megabytes():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 10_000_000


def test_the_generator_is_seeded():
    assert np.array_equal(synthetic_frame(ADA, 0), frame(ADA, 0))
    assert not np.array_equal(frame(ADA, 0), frame(ADA, 1))
