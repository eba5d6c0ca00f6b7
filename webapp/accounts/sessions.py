"""Sessions stored under a digest, so that a copy of the database signs nobody in."""

from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends import db
from django.contrib.sessions.backends.base import SessionBase
from django.contrib.sessions.models import Session
from django.db.models.functions import Length
from django.utils import timezone

from webapp.core.clock import time_ahead
from webapp.core.tokens import digest

_ENDS_AT = "ends_at"


def limit_session(session: SessionBase, *, hours: int) -> None:
    """End a session when the browser closes, or after this time however much it is used."""
    session.set_expiry(0)
    session[_ENDS_AT] = (timezone.now() + timedelta(hours=hours)).isoformat()


def end_other_sessions(session: SessionBase) -> None:
    """Sign this session's owner out everywhere else.

    Its own key stays, since a poll that is under way with the old one would sign them out here.
    """
    own = _stored(session.session_key)
    # The table also holds memos, under shorter keys.
    rows = Session.objects.alias(length=Length("session_key")).filter(length=len(own))
    for row in rows.exclude(pk=own):
        if session.decode(row.session_data).get(SESSION_KEY) == session[SESSION_KEY]:
            row.delete()


def _stored(session_key: str | None) -> str:
    return digest(session_key or "")[:40]


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Any:
        # With room for a small correction of the clock, which should sign nobody out.
        longest = 2 * timedelta(seconds=self.get_session_cookie_age())
        live = self.model.objects.filter(expire_date__range=time_ahead(longest))
        if (session := live.filter(pk=_stored(self.session_key)).first()) is None:
            self._session_key = None
        return session

    def exists(self, session_key: str) -> bool:
        return super().exists(_stored(session_key))

    def create_model_instance(self, data: dict[str, Any]) -> Any:
        session = super().create_model_instance(data)
        session.session_key = _stored(session.session_key)
        if _ENDS_AT in data:
            session.expire_date = min(session.expire_date, datetime.fromisoformat(data[_ENDS_AT]))
        return session

    def delete(self, session_key: str | None = None) -> None:
        super().delete(_stored(session_key or self.session_key))
