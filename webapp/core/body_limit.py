"""Refuse an oversized request before Django reads it, which it does whole, ahead of any view."""

import json
from http import HTTPStatus
from typing import Any

from django.conf import settings

from ml.images import MAX_BYTES
from webapp.core.errors import Refusal


class BodyLimit:
    def __init__(self, application: Any) -> None:
        self._application = application

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        headers = dict(scope["headers"])
        if b"transfer-encoding" in headers:
            # Django would read such a body, and then take it for empty.
            message = "Send the body with a Content-Length header."
            await _refuse(send, Refusal("length_required", message, HTTPStatus.LENGTH_REQUIRED))
        elif int(headers.get(b"content-length", 0)) > settings.MAX_REQUEST_BYTES:
            message = (
                f"The request is over the limit of {MAX_BYTES >> 20} MB an image and "
                f"{settings.MAX_REQUEST_BYTES >> 20} MB in all."
            )
            await _refuse(send, Refusal("too_large", message, HTTPStatus.REQUEST_ENTITY_TOO_LARGE))
        else:
            await self._application(scope, receive, send)


async def _refuse(send: Any, refusal: Refusal) -> None:
    headers = [(b"content-type", b"application/json")]
    await send({"type": "http.response.start", "status": refusal.status, "headers": headers})
    await send({"type": "http.response.body", "body": json.dumps(refusal.as_json()).encode()})
