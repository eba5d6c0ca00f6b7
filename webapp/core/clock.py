"""Allow for a clock that jumps: no wait outlasts its length, and no deletion comes early."""

import logging
from datetime import UTC, datetime, timedelta

from django.utils import timezone

from webapp.core.database import write_transaction
from webapp.core.models import ClockRecord

logger = logging.getLogger(__name__)

# The clock is read each minute.
_LONGEST_STEP_SECONDS = 300
_DOUBT_SECONDS = 24 * 3600
# How far apart the clocks of one site's machines may be.
_SKEW = timedelta(seconds=5)
_NEVER_READ = datetime(1970, 1, 1, tzinfo=UTC)


def time_ahead(length: timedelta) -> tuple[datetime, datetime]:
    """The range in which a wait or a lease of this length ends, if it is still running.

    One that ends later began before the clock was set back, and is over.
    """
    now = timezone.now()
    return now, now + length + _SKEW


@write_transaction()
def trusted_now() -> datetime:
    """The time now, less each leap forward that is still in doubt. Deletions go by this.

    A leap looks just like a spell with the site switched off. Either is believed once the site has
    run for a day on the new time. Until then, things age only by the time that the site has run.
    """
    clock, _ = ClockRecord.objects.get_or_create(pk=1, defaults={"read_at": _NEVER_READ})
    now = timezone.now()
    step = (now - clock.read_at).total_seconds()
    if step > _LONGEST_STEP_SECONDS:
        logger.info("The clock is %.0f seconds on. Deletions allow for that after a day.", step)
        clock.leaps.append([step, _DOUBT_SECONDS])
    elif step >= 0:
        clock.leaps = [[size, doubt - step] for size, doubt in clock.leaps if doubt > step]
    else:
        clock.leaps = _taken_back(clock.leaps, -step)
    clock.read_at = now
    clock.save()
    return now - timedelta(seconds=sum(size for size, _ in clock.leaps))


def _taken_back(leaps: list[list[float]], seconds: float) -> list[list[float]]:
    """Cancel the latest leaps by as much as the clock has been set back."""
    while leaps and seconds > 0:
        size, doubt = leaps.pop()
        if size > seconds:
            leaps.append([size - seconds, doubt])
        seconds -= size
    return leaps
