"""Secrets that are shown once. They are random, so a plain digest is safe to store and look up."""

import hashlib
import hmac
import secrets
from collections.abc import Iterable

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile


def new_token(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(20)}"


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def bearer_token(authorization: bytes) -> str:
    scheme, _, token = authorization.decode("latin-1").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def body_digest(path: str, fields: Iterable[tuple[str, Iterable[object]]]) -> str:
    """Digest a request's path and body, to tell a repeat from another request.

    It reads the parsed body, since a multipart boundary differs each time. It is keyed, since a
    body holds names.
    """
    mac = hmac.new(settings.SITE.key_for("receipts"), path.encode(), "sha256")
    for name, values in fields:
        for value in values:
            mac.update(ascii(name).encode())
            if isinstance(value, UploadedFile):
                mac.update(value.read())
                value.seek(0)
            else:
                mac.update(ascii(value).encode())
    return mac.hexdigest()
