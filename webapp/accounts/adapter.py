from base64 import b64decode, b64encode
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from django.http import HttpRequest

from webapp.core import vault

SECOND_FACTOR = "second factor"


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(
        self, request: HttpRequest, level: int, template: str, *args: Any, **kwargs: Any
    ) -> None:
        """Show allauth's messages, except those about signing in and out.

        The page itself shows who is signed in.
        """
        if "logged_" not in template:
            super().add_message(request, level, template, *args, **kwargs)


class SecondFactorAdapter(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return b64encode(vault.seal(text.encode(), SECOND_FACTOR)).decode()

    def decrypt(self, encrypted_text: str) -> str:
        return vault.unseal(b64decode(encrypted_text), SECOND_FACTOR).decode()
