"""Turn a passing failure of the database or of Redis into one clear refusal."""

from http import HTTPStatus

from django.conf import settings
from django.db import DatabaseError, InterfaceError, OperationalError

from webapp.core.errors import Refusal
from webapp.core.health import note_database_failure


def as_refusal(error: BaseException | None) -> Refusal | None:
    """Turn a refusal or an outage into a refusal. None for any other error."""
    if isinstance(error, Refusal):
        return error
    # SQLite reports a damaged file as a plain DatabaseError.
    if isinstance(error, OperationalError | InterfaceError) or type(error) is DatabaseError:
        note_database_failure()
        return _outage("The database is full, lost or out of reach.")
    if settings.REDIS_URL:
        from redis import RedisError

        if isinstance(error, RedisError):
            return _outage("Redis is out of reach.")
    return None


def _outage(cause: str) -> Refusal:
    message = f"{cause} Try again, and tell an admin if this lasts."
    return Refusal("unavailable", message, HTTPStatus.SERVICE_UNAVAILABLE, retry_after=5)
