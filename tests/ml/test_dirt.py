import numpy as np
import pytest

from ml.engine.align import align
from ml.engine.fixed_pattern import without_fixed_pattern
from ml.engine.window import is_window_dirty
from tests.support.frames import frame, through_dirt

WRISTS = range(30, 38)
STRANGERS = ~np.eye(len(WRISTS), dtype=bool)


@pytest.fixture(scope="module")
def dirty(engine):
    return [engine.extract(through_dirt(wrist)) for wrist in WRISTS]


@pytest.fixture(scope="module")
def probes(engine):
    return [engine.extract(through_dirt(wrist, 1)) for wrist in WRISTS]


def test_dirt_that_makes_strangers_match_counts_for_nothing_on_a_site(
    engine, dirt_blind_engine, dirty, probes
):
    enrolments = [[sample] for sample in dirty]
    assert (
        dirt_blind_engine.compare_all(probes, enrolments)[STRANGERS] >= engine.threshold
    ).mean() > 0.5
    assert engine.compare_all(probes, enrolments)[STRANGERS].max() < 4


@pytest.mark.parametrize("captures", [[0], [0, 2, 3]])
def test_dirt_lets_no_stranger_match_the_first_person_behind_a_window(engine, probes, captures):
    enrolments = [[engine.extract(through_dirt(wrist, n)) for n in captures] for wrist in WRISTS]
    alone = np.array([[engine.compare(probe, each) for each in enrolments] for probe in probes])
    assert alone[STRANGERS].max() < engine.threshold


@pytest.mark.parametrize("through_this_window", [1, 2, 6])
def test_a_few_witnesses_are_enough_among_those_of_other_stations(
    engine, dirt_blind_engine, dirty, through_this_window
):
    others = [engine.extract(frame(wrist, 0)) for wrist in range(40, 50)]
    witnesses = [*others, *dirty[2 : 2 + through_this_window]]
    assert dirt_blind_engine.compare(dirty[0], dirty[1:2]) >= engine.threshold
    cleaned = without_fixed_pattern(dirty[0], witnesses)
    merit = engine.merit(align(cleaned, [dirty[1].pattern]))
    assert engine.model.calibration.evidence(merit) < 4


def test_the_owner_of_a_wrist_scores_higher_once_the_dirt_is_taken_away(engine, dirt_blind_engine):
    def through_window(wrist, capture):
        return engine.extract(through_dirt(wrist, capture, vein_contrast=0.2))

    wrists = range(50, 62)
    probes, enrolments = (
        [through_window(w, 1) for w in wrists],
        [[through_window(w, 0)] for w in wrists],
    )
    cleaned, plain = (each.compare_all(probes, enrolments) for each in (engine, dirt_blind_engine))
    strangers = ~np.eye(len(wrists), dtype=bool)
    assert np.median(cleaned.diagonal()) > np.median(plain.diagonal())
    assert cleaned[strangers].max() < 4


def test_a_wrist_that_has_not_moved_still_matches_behind_a_clean_window(engine):
    own, *others = (engine.extract(frame(wrist, 0)) for wrist in range(40, 50))
    assert engine.match(own, [own], lambda: others).score == engine.compare(own, [own])


def test_a_dirty_window_is_noticed_once_enough_people_have_come(engine):
    assert is_window_dirty(engine, map(through_dirt, WRISTS))
    assert not is_window_dirty(engine, map(through_dirt, WRISTS[:3]))
    assert not is_window_dirty(engine, (frame(wrist, 0) for wrist in WRISTS))
