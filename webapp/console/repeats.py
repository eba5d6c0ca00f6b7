"""Give a form that is sent twice, by a double click or a reload, a single effect."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin

from webapp.console.errors import refusal_response
from webapp.console.memos import Memo
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.core.tokens import body_digest
from webapp.core.waiting import announce, wait_until

# A refusal is repeated to a double click, but a reload tries again.
_REFUSAL_KEPT_FOR = timedelta(seconds=1)
_RUNNING = "running"


class RepeatedFormMiddleware(MiddlewareMixin):
    """Answer a form's second copy with the answer to its first.

    Django masks the CSRF token anew for each page that it renders, so two requests with the same
    body come from one showing of a form. A form that htmx sends stays on its page and is meant to
    be used again, so it is covered only if it has a field called `once`.
    """

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], *_: Any
    ) -> HttpResponse | None:
        if request.method != "POST" or getattr(view, "csrf_exempt", False):
            return None
        field = "once" if "HX-Request" in request.headers else "csrfmiddlewaretoken"
        if field not in request.POST or not request.user.is_authenticated:
            return None
        fields: list[Any] = [*request.POST.lists(), *request.FILES.lists()]
        memo = Memo(request, body_digest(request.path, fields))
        found: list[Any] = []

        @write_transaction()
        def is_new_or_answered() -> bool:
            found[:] = [memo.read()]
            if found == [None]:
                memo.write(_RUNNING)
            return found != [_RUNNING]

        if not wait_until(UUID(memo.key), is_new_or_answered):
            message = "This form was already sent, and has no answer yet. See if it had its effect."
            return refusal_response(request, Refusal("running", message, HTTPStatus.CONFLICT))
        if answer := found[0]:
            for level, text in answer["messages"]:
                messages.add_message(request, level, text)
            if address := answer["headers"].get("Location"):
                return HttpResponseRedirect(address)
            return HttpResponse(answer["page"], status=answer["status"], headers=answer["headers"])
        vars(request)["answer_memo"] = memo
        return None

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        if memo := vars(request).get("answer_memo"):
            # The form has had its effect, and must not be reported as a failure now.
            with suppress(DatabaseError):
                _keep_answer(memo, request, response)
            announce(UUID(memo.key))
        return response


def _keep_answer(memo: Memo, request: HttpRequest, response: HttpResponseBase) -> None:
    if not isinstance(response, HttpResponse):
        memo.delete()
        return
    answer = {"status": response.status_code, "headers": dict(response.headers)}
    if "Location" in response or "HX-Redirect" in response:
        storage: Any = messages.get_messages(request)
        told = [(message.level, str(message)) for message in storage]
        storage.used = False
        memo.write(answer | {"page": "", "messages": told})
    else:
        memo.write(answer | {"page": response.text, "messages": []}, _REFUSAL_KEPT_FOR)


def redirect_with_secret(request: HttpRequest, address: str, secret: str) -> HttpResponse:
    """Go to a page that shows a new secret, so that a reload neither loses it nor makes another."""
    name = secrets.token_hex(8)
    Memo(request, f"{address} {name}").write(secret)
    return redirect(f"{address}?secret={name}")


def secret_in(request: HttpRequest) -> str:
    """The secret that this page was opened to show. It is empty once the secret has expired."""
    if "secret" not in request.GET:
        return ""
    return str(Memo(request, f"{request.path} {request.GET['secret']}").read() or "")
