from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.core import signing
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from webapp.accounts.models import ApiKey, Staff
from webapp.accounts.roles import Role
from webapp.core.errors import Refusal
from webapp.core.tokens import digest, new_token

_SET_UP = "set-up"


def create_api_key(*, name: str, role: str) -> str:
    """Returns the key. Only its digest is kept."""
    key = new_token("key")
    ApiKey.objects.create(name=name, role=role, prefix=key[:12], digest=digest(key))
    return key


def set_up_path() -> str | None:
    """The link that creates the first admin. It stops working once the site has any staff."""
    if Staff.objects.exists():
        return None
    return reverse("set-up", args=[signing.dumps(_SET_UP, salt=_SET_UP)])


def may_set_up(*, token: str) -> bool:
    try:
        signing.loads(token, salt=_SET_UP, max_age=settings.PASSWORD_RESET_TIMEOUT)
    except signing.BadSignature:
        return False
    return not Staff.objects.exists()


def sign_in_path(*, staff: Staff) -> str:
    return reverse("sign-in-link", args=[staff.pk, default_token_generator.make_token(staff)])


@transaction.atomic
def use_sign_in_link(*, staff_id: int, token: str) -> Staff | None:
    staff = Staff.objects.filter(pk=staff_id, is_active=True).first()
    if staff is None or not default_token_generator.check_token(staff, token):
        return None
    # The token is a hash over this time, so it is now spent.
    staff.last_login = timezone.now()
    staff.save(update_fields=["last_login"])
    return staff


@transaction.atomic
def change_staff(*, staff: Staff, role: str, is_active: bool) -> None:
    Staff.objects.filter(pk=staff.pk).update(role=role, is_active=is_active)
    if not Staff.objects.filter(role=Role.ADMIN, is_active=True).exists():
        raise Refusal("last_admin", "The site needs at least one active admin.")
