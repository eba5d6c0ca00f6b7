"""Setting up the skin check. tests/browser/test_station.py does it with the simulator."""

import io
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from devicebridge import __version__
from webapp.audit.models import Action, Event
from webapp.stations.models import SkinTrial, Station
from webapp.stations.printable_wrist import sheet_pdf
from webapp.stations.skin_limits import separate

PAPER, SKIN = [1.0, 0.99, 1.01, 0.98], [0.7, 0.74, 0.66, 0.78, 0.72]


def ratios(low, high, count):
    return st.lists(st.floats(low, high), min_size=count, max_size=count + 3)


@given(ratios(0.9, 1.1, 4), st.one_of(ratios(0.4, 0.8, 5), ratios(1.3, 2, 5), ratios(0.5, 1.5, 5)))
def test_a_check_takes_every_wrist_that_it_was_shown_and_keeps_clear_of_every_print(prints, wrists):
    if limits := separate(prints=prints, wrists=wrists).limits:
        low, high = limits
        assert all(low < ratio < high for ratio in wrists)
        assert not any(low / 1.05 < ratio < high * 1.05 for ratio in prints)


@pytest.fixture
def station(site):
    reported = {"banks": [860, 740], "release": __version__}
    return Station.objects.create(name="Door", reported=reported)


def measure(station, prints=PAPER, wrists=SKIN):
    kinds = ["flat_print"] * 2 + ["wrapped_print"] * 2
    for kind, ratio in [*zip(kinds, prints, strict=False), *(("wrist", each) for each in wrists)]:
        station.skin_trials.create(kind=kind, bank=860, ratios={740: ratio})


def change(admin, station, action):
    page = admin.post(f"/stations/{station.pk}/skin/change/", {"action": action}, follow=True)
    station.refresh_from_db()
    return page.text


@pytest.mark.parametrize(
    ("prints", "wrists", "words"),
    [
        (PAPER, [*SKIN, 0.9], "cannot tell prints from skin"),
        ([1.1, 1.1, 0.93, 0.93], SKIN, "cannot tell prints from skin"),
        (PAPER, [*SKIN, 1.3], "cannot tell prints from skin"),
        (PAPER[:2], SKIN, "0 of 2"),
        (PAPER, SKIN[:4], "4 of 5"),
    ],
)
def test_the_check_stays_off_unless_both_are_shown_and_far_apart(
    station, signed_in_as, prints, wrists, words
):
    measure(station, prints, wrists)
    page = change(signed_in_as("admin"), station, "on")
    assert words in page
    assert "The check stays off" in page
    assert "Switch the check on" not in page
    assert station.skin_check is None


@pytest.mark.parametrize(
    "outdate", [{"bank": 740}, {"created_at": timezone.now() - timedelta(days=2)}]
)
def test_trials_of_another_day_or_bank_do_not_count(station, signed_in_as, outdate):
    measure(station)
    SkinTrial.objects.update(**outdate)
    assert "0 of 5" in change(signed_in_as("admin"), station, "on")


def test_switching_twice_is_once_and_the_bank_cannot_change_meanwhile(station, signed_in_as, api):
    admin = signed_in_as("admin")
    measure(station)
    for _ in range(2):
        assert "The skin check is on." in change(admin, station, "on")
    assert station.bank == 860
    assert api.read(f"stations/{station.pk}/")["has_skin_check"]
    assert "Switch it off before" in admin.post(f"/stations/{station.pk}/banks/").text
    for _ in range(2):
        assert "0 of 5" in change(admin, station, "off")
    assert Event.objects.filter(action=Action.SKIN_CHECK_CHANGED).count() == 2


def test_a_station_with_one_bank_is_told_what_it_lacks(station, signed_in_as):
    Station.objects.update(reported=station.reported | {"banks": [860]})
    page = signed_in_as("admin").get(f"/stations/{station.pk}/skin/").text
    assert "needs a second bank" in page


def test_the_engine_takes_the_test_sheets_wrist_for_a_wrist(engine):
    pdf = sheet_pdf()
    page = np.asarray(Image.open(io.BytesIO(pdf[pdf.index(b"\xff\xd8") :])))
    top, left = len(page) // 4, (page.shape[1] - 1280) // 2
    assert engine.survey(page[top : top + 960, left : left + 1280]).flaw is None
