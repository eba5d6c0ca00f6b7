"""Encryption at rest. A sealed value opens only in the row and column that it was sealed for.

Format: one byte of version, a 12-byte nonce, then AES-256-GCM's ciphertext and tag.
"""

import os
from functools import cache

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings

from webapp.site import Site

_VERSION = b"\x01"
_NONCE_END = 13


class VaultError(Exception):
    """A stored value was damaged, moved, or sealed under another key."""


def seal(plain: bytes, associated_data: str, site: Site | None = None) -> bytes:
    nonce, cipher = os.urandom(_NONCE_END - 1), _cipher(site or settings.SITE)
    return _VERSION + nonce + cipher.encrypt(nonce, plain, _VERSION + associated_data.encode())


def unseal(sealed: bytes | memoryview, associated_data: str, site: Site | None = None) -> bytes:
    version, nonce, body = bytes(sealed[:1]), sealed[1:_NONCE_END], sealed[_NONCE_END:]
    try:
        return _cipher(site or settings.SITE).decrypt(
            nonce, body, version + associated_data.encode()
        )
    except (InvalidTag, ValueError) as error:
        raise VaultError(f"The stored {associated_data} cannot be decrypted.") from error


@cache
def _cipher(site: Site) -> AESGCM:
    return AESGCM(site.key_for("vault"))
