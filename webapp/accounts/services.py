from datetime import datetime
from http import HTTPStatus

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX, make_password
from django.contrib.auth.tokens import default_token_generator
from django.core import signing
from django.urls import reverse

from webapp.accounts import company
from webapp.accounts.models import ApiKey, Staff
from webapp.accounts.roles import Role
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core import idempotency
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.core.tokens import digest, new_token

_SET_UP = "set-up"


@write_transaction()
def create_api_key(
    *, name: str, role: str, actor: AuditActor, expires_at: datetime | None = None
) -> tuple[ApiKey, str]:
    """Create an API key, and return its row and the key itself.

    Only the key's digest is stored.
    """
    token = new_token("key")
    key = ApiKey(
        name=name, role=role, prefix=token[:12], digest=digest(token), expires_at=expires_at
    )
    if key.has_expired:
        raise Refusal("invalid", "The time at which the key expires has already passed.")
    key.save()
    idempotency.record_effect(key)
    expiry = {"valid_until": expires_at} if expires_at else {}
    trail.record(actor, Action.API_KEY_CREATED, key, role=role, **expiry)
    return key, token


@write_transaction()
def revoke_api_key(*, key: ApiKey, actor: AuditActor) -> None:
    """Stop a key from working.

    The row stays, because the logs name it.
    """
    ApiKey.objects.filter(pk=key.pk).update(is_revoked=True)
    trail.record(actor, Action.API_KEY_REVOKED, key)


def set_up_path() -> str | None:
    """Make the link that creates the first admin, or None once the site has staff."""
    if Staff.objects.exists():
        return None
    return reverse("set-up", args=[signing.dumps(_SET_UP, salt=_SET_UP)])


def may_set_up(*, token: str) -> bool:
    try:
        signing.loads(token, salt=_SET_UP, max_age=settings.PASSWORD_RESET_TIMEOUT)
    except signing.BadSignature:
        return False
    return not Staff.objects.exists()


def add_staff(
    *, username: str, password: str | None, role: str, actor: AuditActor, is_first: bool = False
) -> Staff:
    # Hashing is slow on purpose, so it is done before the transaction.
    hashed = make_password(password)
    with write_transaction():
        rivals = (
            Staff.objects.all() if is_first else Staff.objects.filter(username__iexact=username)
        )
        if rivals.exists():
            raise Refusal("duplicate_name", "This username is taken.", HTTPStatus.CONFLICT)
        staff = Staff.objects.create(username=username, password=hashed, role=role)
        idempotency.record_effect(staff)
        trail.record(actor, Action.STAFF_ADDED, staff, role=role)
    return staff


@write_transaction()
def change_staff(*, staff: Staff, role: str, is_active: bool, actor: AuditActor) -> None:
    # Company admins do not count, since their provider may fail or drop them.
    admins = Staff.objects.filter(role=Role.ADMIN, is_active=True, company_id=None)
    if list(admins) == [staff] and not (is_active and role == Role.ADMIN):
        raise Refusal("last_admin", "The site needs at least one active admin who is local.")
    row = Staff.objects.filter(pk=staff.pk)
    before = row.values("role", "is_active").get()
    if not staff.is_local and role != before["role"]:
        message = f"The company's provider gives {staff} their role. Change it there."
        raise Refusal("company_account", message, HTTPStatus.CONFLICT)
    if staff.is_local and not role:
        raise Refusal("invalid", "role: Local staff must have one.")
    row.update(role=role, is_active=is_active)
    if not is_active:
        company.note_restriction(staff=staff, actor=actor)
        row.update(session_salt=new_token("salt"))
        # That also spends a one-time link that is still out.
        row.filter(password__startswith=UNUSABLE_PASSWORD_PREFIX).update(
            password=make_password(None)
        )
    trail.record(actor, Action.STAFF_CHANGED, staff, role=role, is_active=is_active, before=before)


@write_transaction()
def reset_staff(*, staff: Staff, actor: AuditActor) -> str:
    """Drop the password, the second factor and every session. Returns a one-time sign-in link."""
    staff.require_local()
    staff.set_unusable_password()
    staff.save(update_fields=["password"])
    Authenticator.objects.filter(user=staff).delete()
    idempotency.record_effect(staff)
    trail.record(actor, Action.STAFF_RESET, staff)
    return sign_in_path(staff=staff)


def sign_in_path(*, staff: Staff) -> str:
    return reverse("sign-in-link", args=[staff.pk, default_token_generator.make_token(staff)])


def staff_of_link(*, staff_id: int, token: str) -> Staff | None:
    """Find whose one-time link this is, without spending it. None if it does not work."""
    staff = Staff.objects.filter(pk=staff_id, is_active=True, company_id=None).first()
    return staff if default_token_generator.check_token(staff, token) else None


def use_sign_in_link(*, staff_id: int, token: str, password: str | None = None) -> Staff:
    """Set a password by a one-time link, which spends the link."""
    hashed = make_password(password)
    with write_transaction():
        if not (staff := staff_of_link(staff_id=staff_id, token=token)):
            raise Refusal("spent_link", "This link has just been used.")
        # The token is a hash over this field.
        staff.password = hashed
        staff.save(update_fields=["password"])
        if password:
            trail.record(staff, Action.PASSWORD_CHANGED, staff)
    return staff
