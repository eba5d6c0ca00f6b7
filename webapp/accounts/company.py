"""Set up company sign-in, and let in those to whom the provider gives a role."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from django.contrib.auth.hashers import make_password

from webapp.accounts.models import SignInSettings, Staff
from webapp.accounts.roles import Role
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.core.models import SiteRecord
from webapp.core.tokens import digest, new_token

# Someone whose claim has the values of several roles gets the first of them.
VALUES_OF_ROLE = {
    Role.ADMIN: "admin_values",
    Role.OPERATOR: "operator_values",
    Role.AUDITOR: "auditor_values",
}
PROVIDER_FIELDS = (
    *("issuer", "client_id", "scopes", "roles_claim"),
    *VALUES_OF_ROLE.values(),
    "session_hours",
)
_LONGEST_NAME = 100


@write_transaction()
def set_up_provider(*, client_secret: str, actor: AuditActor, **fields: Any) -> None:
    """Store the provider's settings, and sign the company's staff out. No secret keeps the old."""
    row = SignInSettings.stored()
    changes = {name: value for name, value in fields.items() if getattr(row, name) != value}
    if not fields["issuer"]:
        raise Refusal("invalid", "Company sign-in has been switched off meanwhile.")
    # The old secret must not be sent to an address that it was not made for.
    if not client_secret and changes.keys() & {"issuer", "client_id"}:
        raise Refusal("invalid", "Give the client secret that goes with this issuer and client ID.")
    if not (changes or client_secret):
        return
    before = {name: getattr(row, name) for name in changes}
    vars(row).update(changes)
    if client_secret:
        row.seal("sealed_secret", client_secret.encode())
    row.save()
    _sign_out_company_staff()
    details = changes | {"has_new_secret": bool(client_secret), "before": before}
    trail.record(actor, Action.PROVIDER_SET_UP, SiteRecord.current(), **details)


@write_transaction()
def remove_provider(*, actor: AuditActor) -> None:
    if SignInSettings.objects.exclude(issuer="").update(issuer="", sealed_secret=b""):
        _sign_out_company_staff()
        trail.record(actor, Action.PROVIDER_REMOVED, SiteRecord.current())


def _sign_out_company_staff() -> None:
    Staff.objects.filter(company_id__isnull=False).update(session_salt=new_token("salt"))


def admit(*, issuer: str, claims: Mapping[str, Any]) -> Staff:
    """Give the account of someone whom the provider vouches for, with the role that it names."""
    with write_transaction():
        provider = SignInSettings.current()
        if provider.issuer != issuer:
            raise Refusal("provider_changed", "Company sign-in has just been changed. Try again.")
        role = role_in(claims, provider)
        # Never by name or address, which people can often choose for themselves.
        company_id = digest(json.dumps([issuer, claims["sub"]]))
        if staff := Staff.objects.filter(company_id=company_id).first():
            _follow_provider(staff, role, _username(claims, company_id))
        elif role:
            staff = _add(company_id, _username(claims, company_id), trail.SYSTEM, role=role)
        if staff and role and staff.is_active:
            return staff
        trail.record(trail.NOBODY, Action.SIGN_IN_FAILED, staff or "")
    message = "Your company account has no role in Carpus. Ask an admin for one."
    if role:
        message = "Your account is switched off. Ask an admin to let you sign in again."
    raise Refusal("not_admitted", message, HTTPStatus.FORBIDDEN)


def role_in(claims: Mapping[str, Any], provider: SignInSettings) -> str:
    """The role that these claims map to. It is empty if there is none."""
    found = _claim(claims, provider.roles_claim)
    values = list(found) if isinstance(found, list | dict) else [found]
    for role, field in VALUES_OF_ROLE.items():
        if any(line in values for line in lines_of(getattr(provider, field))):
            return role
    return ""


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _claim(claims: Any, name: str) -> Any:
    """Find a claim by its whole name, which may be an address, or else by a path with dots."""
    if not isinstance(claims, Mapping):
        return None
    outer, dot, inner = name.partition(".")
    return _claim(claims.get(outer), inner) if dot and name not in claims else claims.get(name)


def _username(claims: Mapping[str, Any], company_id: str) -> str:
    """Make a name that no local account can have, since theirs have no spaces."""
    given = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
    name = "".join(filter(str.isprintable, given))[:_LONGEST_NAME]
    namesakes = Staff.objects.filter(username__iexact=f"{name} (company)")
    is_taken = namesakes.exclude(company_id=company_id).exists()
    return f"{name} (company {company_id[:12]})" if is_taken else f"{name} (company)"


def _add(company_id: str, username: str, actor: AuditActor, **details: Any) -> Staff:
    staff = Staff.objects.create(
        company_id=company_id, username=username, password=make_password(None), **details
    )
    trail.record(actor, Action.STAFF_ADDED, staff, **details)
    return staff


def _follow_provider(staff: Staff, role: str, username: str) -> None:
    before, staff.role, staff.username = staff.role, role, username
    if not role:
        staff.session_salt = new_token("salt")
    staff.save(update_fields=["role", "username", "session_salt"])
    if role != before:
        trail.record(trail.SYSTEM, Action.STAFF_CHANGED, staff, role=role, before={"role": before})


def note_restriction(*, staff: Staff, actor: AuditActor) -> None:
    """Record which company account has been switched off or limited. It passes over local staff.

    A backup may be older than the account, and the provider would then make it anew.
    """
    if staff.company_id:
        site = SiteRecord.current()
        trail.record(actor, Action.COMPANY_STAFF_RESTRICTED, site, company_id=staff.company_id)


def keep_out_if_unknown(*, company_id: str, actor: AuditActor) -> None:
    if not Staff.objects.filter(company_id=company_id).exists():
        _add(company_id, f"unknown (company {company_id[:12]})", actor, is_active=False)
