"""Let an address name a person by Carpus's id, or as `external_id:` and the caller's own."""

from typing import Any
from urllib.parse import unquote
from uuid import UUID

from django.urls.converters import UUIDConverter

_PREFIX = "external_id:"
# No ID has this character, so it can stand for a slash in one while the path is matched.
_SLASH = "\0"


class ExternalId(str):
    """An external id in a path, until the view has looked its person up."""


class PersonConverter:
    regex = f"{UUIDConverter.regex}|{_PREFIX}[^/]+"

    def to_python(self, value: str) -> UUID | ExternalId:
        if value.startswith(_PREFIX):
            return ExternalId(value.removeprefix(_PREFIX).replace(_SLASH, "/"))
        return UUID(value)

    def to_url(self, value: UUID) -> str:
        return str(value)


class EncodedSlashMiddleware:
    """Keep an external id's `%2F` apart from the path's own slashes, which WSGI cannot.

    Otherwise erasing the person `7/consent` would reach the person `7`.
    """

    def __init__(self, application: Any) -> None:
        self._application = application

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        if f"/people/{_PREFIX}" in scope["path"]:
            parts = map(unquote, scope["raw_path"].split(b"/"))
            scope["path"] = "/".join(part.replace("/", _SLASH) for part in parts)
        await self._application(scope, receive, send)
