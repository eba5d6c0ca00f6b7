"""Follow up what Django and allauth do by themselves."""

from typing import Any

from allauth.account import signals as account
from allauth.mfa import signals as mfa
from django.contrib.auth import signals as auth
from django.dispatch import receiver
from django.http import HttpRequest

from webapp.accounts.models import Staff
from webapp.accounts.sessions import end_other_sessions
from webapp.audit import trail
from webapp.audit.models import Action

_ACTION_OF_SIGNAL = {
    auth.user_logged_in: Action.SIGNED_IN,
    auth.user_logged_out: Action.SIGNED_OUT,
    account.password_set: Action.PASSWORD_CHANGED,
    account.password_changed: Action.PASSWORD_CHANGED,
    mfa.authenticator_added: Action.SECOND_FACTOR_CHANGED,
    mfa.authenticator_removed: Action.SECOND_FACTOR_CHANGED,
    mfa.authentication_failed: Action.SIGN_IN_FAILED,
}


@receiver(list(_ACTION_OF_SIGNAL))
def _record(signal: Any, user: Staff | None, **_: Any) -> None:
    if user:
        trail.record(user, _ACTION_OF_SIGNAL[signal], user)


@receiver(auth.user_login_failed)
def _record_failure(credentials: dict[str, str], **_: Any) -> None:
    # What was typed is not kept: it is often a password in the wrong field.
    staff = Staff.objects.filter(username__iexact=credentials.get("username")).first()
    trail.record(trail.NOBODY, Action.SIGN_IN_FAILED, staff or "")


@receiver(mfa.authenticator_added)
def _end_other_sessions(request: HttpRequest, **_: Any) -> None:
    """A session that was opened with the password alone must not gain from the second factor."""
    end_other_sessions(request.session)
