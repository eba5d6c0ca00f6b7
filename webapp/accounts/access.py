"""Guards for pages."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from webapp.accounts.models import Staff
from webapp.accounts.roles import Right

_Arguments = ParamSpec("_Arguments")


class StaffRequest(HttpRequest):
    user: Staff


_View = Callable[Concatenate[StaffRequest, _Arguments], HttpResponse]


def requires(right: Right) -> Callable[[_View[_Arguments]], Callable[..., HttpResponse]]:
    def guard(view: _View[_Arguments]) -> Callable[..., HttpResponse]:
        @wraps(view)
        def guarded(request: StaffRequest, /, *args: Any, **kwargs: Any) -> HttpResponse:
            if right not in request.user.rights:
                raise PermissionDenied
            return view(request, *args, **kwargs)

        return guarded

    return guard


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> Any:
        # htmx would follow a redirect, and put the sign-in page inside the current one.
        if getattr(request, "htmx", False):
            return HttpResponseClientRedirect(reverse("account_login"))
        return super().handle_no_permission(request, view_func)
