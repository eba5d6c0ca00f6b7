"""Check an API call's key, and that its role has the right to the call."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication, get_authorization_header
from rest_framework.exceptions import AuthenticationFailed, MethodNotAllowed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from webapp.accounts.models import ApiKey
from webapp.core.tokens import bearer_token, digest

if TYPE_CHECKING:
    from rest_framework.views import APIView


class ApiKeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[ApiKey, None] | None:
        token = bearer_token(get_authorization_header(request))
        if not token:
            return None
        with suppress(ApiKey.DoesNotExist):
            if not (key := ApiKey.objects.get(digest=digest(token))).is_revoked:
                if key.has_expired:
                    raise AuthenticationFailed("This API key has expired.")
                return key, None
        raise AuthenticationFailed("This API key is unknown, or has been revoked.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class ApiKeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = ApiKeyAuthentication
    name = "apiKey"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class HasRight(BasePermission):
    message = "This key's role or limits do not allow that."

    def has_permission(self, request: Request, view: "APIView") -> bool:
        if not request.user.is_authenticated:
            return False
        rights, action = getattr(view, "rights", {}), getattr(view, "action", None)
        needed = rights.get(action) if isinstance(rights, dict) else action and rights
        if not needed:
            raise MethodNotAllowed(str(request.method))
        return needed in cast(ApiKey, request.user).rights
