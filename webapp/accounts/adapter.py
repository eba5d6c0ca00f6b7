from base64 import b64decode, b64encode
from hashlib import sha256
from ipaddress import ip_address
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from django.conf import settings
from django.http import HttpRequest

from webapp.core import vault

SECOND_FACTOR = "second factor"


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def get_client_ip(self, request: HttpRequest) -> str:
        """The address against which failed sign-ins are counted.

        Behind a proxy every request comes from the proxy, which names the client last in its
        header. Where it does not, each name gets an address of its own, so that one visitor's
        failures cannot lock everybody out.
        """
        if not settings.PUBLIC_URL:
            return str(super().get_client_ip(request))
        try:
            forwarded = request.headers.get("X-Forwarded-For", "")
            return str(ip_address(forwarded.rpartition(",")[2].strip()))
        except ValueError:
            name = request.POST.get("login", "").strip().lower() or request.session.session_key
            return str(ip_address(sha256(f"{name}".encode()).digest()[:16]))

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
