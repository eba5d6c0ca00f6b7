"""Weekly hours as users write them, across midnight, holidays and changes of summer time."""

from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.test import override_settings
from hypothesis import given, settings
from hypothesis import strategies as st

from webapp.access.weeks import HOLIDAY, Period, is_within, read_hours, spell_hours, tidy_hours
from webapp.core.errors import Refusal
from webapp.people.models import Person

# Changes of an hour, of half an hour, and at midnight, in both directions.
CHANGES = [
    (ZoneInfo(zone), datetime.fromisoformat(f"{moment}Z"))
    for zone, moment in (
        ("Europe/Berlin", "2024-03-31T01:00"),
        ("Europe/Berlin", "2024-10-27T01:00"),
        ("America/New_York", "2024-11-03T06:00"),
        ("Australia/Lord_Howe", "2024-04-06T15:00"),
        ("America/Santiago", "2024-04-07T03:00"),
        ("America/Santiago", "2024-09-08T04:00"),
    )
]
weeks = st.frozensets(
    st.builds(
        lambda day, start, length: Period(
            day, start, start + length if start >= 13 * 60 else min(start + length, 1440)
        ),
        st.integers(0, HOLIDAY),
        st.integers(0, 1439),
        st.integers(1, 1439),
    ),
    max_size=12,
)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        (" ", ""),
        ("mon - FRI 8-18, sat 9.30\u201313:00", "Mon-Fri 08:00-18:00; Sat 09:30-13:00"),
        ("Monday to Friday: 8am to 5:30 PM", "Mon-Fri 08:00-17:30"),
        ("Mo, We and Thurs. 13-17 and 8-12", "Mon, Wed-Thu 08:00-12:00, 13:00-17:00"),
        (
            "weekdays 22-6\nweekend, holiday all day",
            "Mon-Fri 22:00-06:00; Sat-Sun, Holidays 00:00-24:00",
        ),
        ("Fri-Mon 18:00-00:00", "Mon, Fri-Sun 18:00-24:00"),
        ("Sat & Sun 0800-1230 & 1300-1700", "Sat-Sun 08:00-12:30, 13:00-17:00"),
        ("24/7", "Mon-Sun, Holidays 00:00-24:00"),
        ("daily 12am-12pm", "Mon-Sun 00:00-12:00"),
    ],
)
def test_hours_are_read_as_people_write_them(typed, stored):
    assert tidy_hours(typed) == stored


@pytest.mark.parametrize(
    ("typed", "named"),
    [
        ("Mon-Fri 9-5", "“9-5” is unclear"),
        ("Mon-Fri 09:00-05:00", "A night cannot begin before 13:00"),
        ("Mon 1-5pm", "“1-5pm” is unclear"),
        ("Mon 00:00-00:00", "A whole day is"),
        ("Mon 8-25", "“25” is not a time"),
        ("Mon 8:75-12", "“8:75” is not a time"),
        ("Mon 24/7", "“24/7” is neither"),
        ("Mon 8-170", "“8-170” is neither"),
        ("Mon 8:00", "“8:00” is neither"),
        ("8-17", "needs its days"),
        ("Mon 8-17, Sat", "Days need times"),
        (";", "Days need times"),
        ("Mon-Fri 8-17 except Wed 8-12", "“except” is not a day"),
        ("Sat-Holidays 8-17", "Holidays cannot"),
        ("Mon 8-17 " * 200, "1,000 characters"),
    ],
)
def test_what_is_unclear_is_refused_by_name(typed, named):
    with pytest.raises(Refusal) as refused:
        tidy_hours(typed)
    assert named in refused.value.message


@given(weeks)
def test_stored_hours_read_back_the_same(periods):
    assert read_hours(spell_hours(periods)) == periods


@given(
    st.lists(st.sampled_from([*"-:.,; 0159\u0663", "mon", "sun", "pm", "24", " to "])).map("".join)
)
@settings(max_examples=200)
def test_any_text_is_read_or_refused_and_only_a_blank_means_any_time(text):
    with suppress(Refusal):
        assert bool(tidy_hours(text)) == bool(text.strip())


@given(weeks, st.sampled_from(CHANGES), st.sets(st.integers(-3, 2)))
def test_a_period_holds_just_while_the_clocks_show_it(periods, change, holiday_offsets):
    zone, changed_at = change
    days = {offset: changed_at.date() + timedelta(offset) for offset in range(-3, 3)}
    holidays = {days[offset] for offset in holiday_offsets}
    spans = [
        [datetime.combine(day, time()) + timedelta(minutes=edge) for edge in period[1:]]
        for day in days.values()
        for period in periods
        if period.day == (HOLIDAY if day in holidays else day.weekday())
    ]
    for minutes in range(-1440, 1440, 13):
        clock = (changed_at + timedelta(minutes=minutes)).astimezone(zone)
        shown = clock.replace(tzinfo=None)
        assert is_within(periods, clock, holidays) == any(a <= shown < b for a, b in spans)


@pytest.mark.parametrize(("saturday", "hours"), [("03-23", 8), ("03-30", 7), ("10-26", 9)])
def test_a_night_is_unbroken_and_ends_by_the_clock(saturday, hours):
    noon = datetime.combine(date.fromisoformat(f"2024-{saturday}"), time(12), UTC)
    clocks = [(noon + timedelta(minutes=m)).astimezone(CHANGES[0][0]) for m in range(1440)]
    night = read_hours("Sat 22:00-06:00")
    inside = [m for m, clock in enumerate(clocks) if is_within(night, clock, ())]
    assert inside == list(range(inside[0], inside[0] + 60 * hours))
    assert (clocks[inside[0]].time(), clocks[inside[-1]].time()) == (time(22), time(5, 59))


@given(st.sampled_from(CHANGES), st.integers(-150, 150), st.integers(0, 150))
def test_a_visit_is_one_unbroken_stretch_that_ends_when_the_clocks_first_pass_it(
    change, start, length
):
    zone, changed_at = change
    first = changed_at.astimezone(zone).replace(tzinfo=None) + timedelta(minutes=start)
    last = first + timedelta(minutes=length)
    visitor = Person(
        valid_from=first.date(),
        valid_from_time=first.time(),
        valid_until=last.date(),
        valid_until_time=last.time(),
    )
    latest = datetime.min
    with override_settings(TIME_ZONE=zone.key):
        for minutes in range(-240, 400):
            moment = changed_at + timedelta(minutes=minutes, seconds=30)
            latest = max(latest, moment.astimezone(zone).replace(tzinfo=None))
            assert visitor.is_valid_at(moment) == (first <= latest <= last)
