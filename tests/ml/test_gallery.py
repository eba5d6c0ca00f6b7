import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml import Gallery
from ml.engine.gallery import summarise
from ml.synthetic.distractors import Distractors
from tests.support.frames import frame


@pytest.fixture(scope="module")
def hands(engine):
    return {wrist: [engine.extract(frame(wrist, 0))] for wrist in range(30, 42)}


def test_a_wrist_is_found_among_more_than_the_long_list_holds(engine, hands):
    distractors = Distractors(engine, [engine.extract(frame(wrist, 0)) for wrist in range(50, 62)])
    everyone = hands | {-number: [distractors[number]] for number in range(1, 2500)}
    gallery = Gallery()
    for key, templates in everyone.items():
        gallery.put(key, summarise(templates))

    def best(image):
        return gallery.search(
            engine, engine.extract(image), lambda ks: {k: everyone[k] for k in ks}
        )[0]

    for wrist in hands:
        key, match = best(np.rot90(frame(wrist, 1), wrist % 4))
        assert key == wrist
        assert match.score >= engine.search_threshold(len(gallery))
    gallery.remove(30)
    assert best(frame(30, 1))[1].score < engine.search_threshold(len(gallery))


@given(st.lists(st.tuples(st.booleans(), st.integers(30, 41)), max_size=40))
def test_every_change_counts_in_the_next_search(engine, hands, changes):
    gallery, present = Gallery(), set()
    for is_added, wrist in changes:
        if is_added:
            gallery.put(wrist, summarise(hands[wrist]))
            present.add(wrist)
        else:
            gallery.remove(wrist)
            present.discard(wrist)
    assert len(gallery) == len(present)
    found = gallery.search(engine, hands[30][0], lambda keys: {key: hands[key] for key in keys})
    assert {key for key, _ in found} <= present
    assert (30 in present) == (bool(found) and found[0][0] == 30)
