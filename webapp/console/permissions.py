"""Check that a page's visitor is signed in, and has the right to it and to its person."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, cast

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from webapp.accounts.models import Staff
from webapp.accounts.roles import Right
from webapp.people.search import people_of

_Arguments = ParamSpec("_Arguments")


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


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> Any:
        # htmx would follow a redirect, and put the sign-in page inside the current one.
        if getattr(request, "htmx", False):
            messages.warning(request, "Your session has ended. Sign in to go on.")
            page = cast(Any, request).htmx.current_url_abs_path
            query = {"next": page} if page else None
            return HttpResponseClientRedirect(reverse("account_login", query=query))
        return super().handle_no_permission(request, view_func)
