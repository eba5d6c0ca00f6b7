import numpy as np
import pytest

from ml.engine.window import is_window_dirty
from tests.support.frames import frame, through_dirt

WRISTS = range(30, 38)


@pytest.fixture(scope="module")
def dirty(engine):
    return [engine.extract(through_dirt(wrist)) for wrist in WRISTS]


def test_dirt_that_makes_strangers_match_counts_for_nothing_on_a_site(engine, dirty):
    probes = [engine.extract(through_dirt(wrist, 1)) for wrist in WRISTS]
    strangers = ~np.eye(len(WRISTS), dtype=bool)
    alone = np.array([[engine.compare(probe, [sample]) for sample in dirty] for probe in probes])
    assert (alone[strangers] >= engine.threshold).mean() > 0.5
    assert engine.compare_all(probes, [[sample] for sample in dirty])[strangers].max() < 4


@pytest.mark.parametrize("through_this_window", [1, 2, 6])
def test_a_few_witnesses_are_enough_among_those_of_other_stations(
    engine, dirty, through_this_window
):
    others = [engine.extract(frame(wrist, 0)) for wrist in range(40, 50)]
    witnesses = [*others, *dirty[2 : 2 + through_this_window]]
    assert engine.match(dirty[0], dirty[1:2]).score >= engine.threshold
    assert engine.match(dirty[0], dirty[1:2], lambda: witnesses).score < 4


def test_a_wrist_that_has_not_moved_still_matches_behind_a_clean_window(engine):
    own, *others = (engine.extract(frame(wrist, 0)) for wrist in range(40, 50))
    assert engine.match(own, [own], lambda: others).score == engine.compare(own, [own])


def test_a_dirty_window_is_noticed_once_enough_people_have_come(engine):
    assert is_window_dirty(engine, map(through_dirt, WRISTS))
    assert not is_window_dirty(engine, map(through_dirt, WRISTS[:3]))
    assert not is_window_dirty(engine, (frame(wrist, 0) for wrist in WRISTS))
