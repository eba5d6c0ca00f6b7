"""Secrets that are shown once. They are random, so a plain digest is safe to store and look up."""

import hashlib
import secrets


def new_token(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(20)}"


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def bearer_token(authorization: bytes) -> str:
    scheme, _, token = authorization.decode("latin-1").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""
