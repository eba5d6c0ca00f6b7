"""Refuse a request that is too large, or one too many, before it takes a thread."""

import json
from collections import Counter
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.template.loader import render_to_string

from ml.images import MAX_BYTES
from webapp.core.errors import Refusal, busy

# Fewer API calls than there are threads, so that staff can still work while programs queue.
_MOST_AT_ONCE = {"api": 40, "pages": 200}
# A body is copied about three times on its way to the decoder.
_MOST_BYTES_HELD = 2**28


class RequestLimitMiddleware:
    def __init__(self, application: Any) -> None:
        self._application = application
        self._running: Counter[str] = Counter()
        self._bytes_held = 0

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        if settings.PUBLIC_URL:
            scope["scheme"] = "https"
        kind = "api" if scope["path"].startswith("/api/") else "pages"
        parts: list[Any] = []
        try:
            _check_size(dict(scope["headers"]))
            # The whole body first, so that a slow sender holds no thread.
            while not parts or parts[-1].get("more_body"):
                parts.append(await receive())
                self._bytes_held += len(parts[-1].get("body", b""))
                if self._bytes_held > _MOST_BYTES_HELD:
                    raise busy()
            if self._running[kind] >= _MOST_AT_ONCE[kind]:
                raise busy()
            if parts[-1]["type"] != "http.disconnect":
                await self._serve(kind, scope, parts, send)
        except Refusal as refusal:
            await _refuse(send, refusal, wants_page=kind == "pages" and _accepts_html(scope))
        finally:
            self._bytes_held -= sum(len(part.get("body", b"")) for part in parts)

    async def _serve(self, kind: str, scope: dict[str, Any], parts: list[Any], send: Any) -> None:
        async def receive() -> dict[str, Any]:
            return {"type": "http.request", "body": b"".join(part["body"] for part in parts)}

        self._running[kind] += 1
        try:
            await self._application(scope, receive, send)
        finally:
            self._running[kind] -= 1


def _check_size(headers: dict[bytes, bytes]) -> None:
    if b"transfer-encoding" in headers:
        # Django would take such a body for empty.
        message = "Send the body with a Content-Length header."
        raise Refusal("length_required", message, HTTPStatus.LENGTH_REQUIRED)
    if int(headers.get(b"content-length", 0)) > settings.MAX_REQUEST_BYTES:
        message = (
            f"The request is over the limit of {MAX_BYTES >> 20} MB an image and "
            f"{settings.MAX_REQUEST_BYTES >> 20} MB in all."
        )
        raise Refusal("too_large", message, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)


def _accepts_html(scope: dict[str, Any]) -> bool:
    return b"text/html" in dict(scope["headers"]).get(b"accept", b"")


async def _refuse(send: Any, refusal: Refusal, wants_page: bool) -> None:
    body, kind = json.dumps(refusal.as_json()), "application/json"
    if wants_page:
        body, kind = render_to_string("refused.html", {"problem": refusal.message}), "text/html"
    named = {"Content-Type": kind, **refusal.headers}
    headers = [(name.encode(), value.encode()) for name, value in named.items()]
    await send({"type": "http.response.start", "status": refusal.status, "headers": headers})
    await send({"type": "http.response.body", "body": body.encode()})
