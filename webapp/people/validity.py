"""The limits of a person's access: each is a whole day, a moment, or None for no limit."""

from datetime import date, datetime, time, timedelta

from django.utils import dateformat, timezone

from webapp.core.errors import Refusal

# A `datetime` is also a `date`.
Limit = date | None


def join_limit(day: date | None, time_of_day: time | None) -> Limit:
    if day and time_of_day is not None:
        return datetime.combine(day, time_of_day, timezone.get_default_timezone())
    return day


def split_limit(limit: Limit) -> tuple[date | None, time | None]:
    """Split a limit into its day and its time, as the site's clocks show them."""
    if not isinstance(limit, datetime):
        return limit, None
    local = timezone.localtime(limit) if timezone.is_aware(limit) else limit
    return local.date(), local.time().replace(microsecond=0)


def first_moment(valid_from: Limit) -> datetime:
    """When access starts, as the site's clocks show it."""
    day, time_of_day = split_limit(valid_from)
    return datetime.combine(day or date.min, time_of_day or time.min)


def last_moment(valid_until: Limit) -> datetime:
    """When access ends, as the site's clocks show it. A last day counts in full."""
    day, time_of_day = split_limit(valid_until)
    return datetime.combine(day or date.max, time.max if time_of_day is None else time_of_day)


def latest_clock_reading(moment: datetime) -> datetime:
    """The latest time that the site's clocks have shown by this moment.

    It stands still while they repeat an hour, so that access which has ended does not come back.
    """
    clock = timezone.localtime(moment)
    if clock.utcoffset() != clock.replace(fold=0).utcoffset():
        while clock.replace(fold=0).utcoffset() != clock.replace(fold=1).utcoffset():
            clock = clock.replace(second=0, microsecond=0) + timedelta(minutes=1)
        clock -= timedelta.resolution
    return clock.replace(tzinfo=None)


def require_ordered_limits(valid_from: Limit, valid_until: Limit) -> None:
    if last_moment(valid_until) < first_moment(valid_from):
        raise Refusal("invalid", "The access would end before it starts.")


def spell_limit(limit: Limit) -> str:
    day, time_of_day = split_limit(limit)
    words = dateformat.format(day, "j M Y") if day else ""
    return words if time_of_day is None else f"{words}, {time_of_day:%H:%M}"
