from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(
        self, request: HttpRequest, level: int, template: str, *args: Any, **kwargs: Any
    ) -> None:
        """The page itself shows who is signed in."""
        if "logged_" not in template:
            super().add_message(request, level, template, *args, **kwargs)
