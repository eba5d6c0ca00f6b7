"""Check that a page's visitor is signed in, and has the right to it and to its person."""

from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any, Concatenate, ParamSpec, cast
from urllib.parse import urlsplit

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from webapp.accounts import second_factor
from webapp.accounts.models import Staff
from webapp.accounts.roles import Right
from webapp.people.search import people_of

_Arguments = ParamSpec("_Arguments")
_PAGES_BEFORE_A_SECOND_FACTOR = (
    "mfa_activate_totp",
    "account_reauthenticate",
    "account_set_password",
)


class StaffRequest(HttpRequest):
    user: Staff


_View = Callable[Concatenate[StaffRequest, _Arguments], HttpResponseBase]


def requires(right: Right) -> Callable[[_View[_Arguments]], Callable[..., HttpResponseBase]]:
    def guard(view: _View[_Arguments]) -> Callable[..., HttpResponseBase]:
        @wraps(view)
        def guarded(request: StaffRequest, /, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if right not in request.user.rights:
                raise PermissionDenied
            if "person_id" in kwargs and request.user.has_group_limit:
                get_object_or_404(people_of(request.user), pk=kwargs["person_id"])
            return view(request, *args, **kwargs)

        return guarded

    return guard


def local_only(view: _View[_Arguments]) -> Callable[..., HttpResponseBase]:
    @wraps(view)
    def guarded(request: StaffRequest, /, *args: Any, **kwargs: Any) -> HttpResponseBase:
        request.user.require_local()
        return view(request, *args, **kwargs)

    return guarded


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    def process_view(self, request: HttpRequest, view_func: Any, *args: Any, **kwargs: Any) -> Any:
        if not getattr(view_func, "login_required", True):
            return None
        if not isinstance(request.user, Staff):
            return self.handle_no_permission(request, view_func)
        return (
            _ask_for_second_factor(request, request.user)
            if second_factor.is_lacking(request.user)
            else None
        )

    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> Any:
        # htmx would follow a redirect, and put the sign-in page inside the current one.
        if getattr(request, "htmx", False):
            messages.warning(request, "Your session has ended. Sign in to go on.")
            page = cast(Any, request).htmx.current_url_abs_path
            query = {"next": page} if page else None
            return HttpResponseClientRedirect(reverse("account_login", query=query))
        # Most addresses that take a form have no page to come back to.
        if request.method == "POST":
            messages.warning(
                request, "Your session had ended, so that was not done. Sign in first."
            )
            page = urlsplit(request.headers.get("Referer", ""))._replace(scheme="", netloc="")
            return redirect_to_login(page.geturl() or "/")
        return super().handle_no_permission(request, view_func)


def _ask_for_second_factor(request: HttpRequest, staff: Staff) -> HttpResponse | None:
    allowed = [reverse(name) for name in _PAGES_BEFORE_A_SECOND_FACTOR]
    if request.path in allowed:
        vars(request)["lacks_second_factor"] = True
        return None
    # Setting one up asks for the password again.
    page = reverse("mfa_activate_totp" if staff.has_usable_password() else "account_set_password")
    if not (htmx := cast(Any, request).htmx):
        return redirect(page)
    # Those pages poll too, and loading them again would change the secret that is being typed.
    if (htmx.current_url_abs_path or "").partition("?")[0] in allowed:
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    return HttpResponseClientRedirect(page)
