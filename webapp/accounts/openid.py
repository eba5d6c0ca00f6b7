"""Speak OpenID Connect through allauth, with the provider that an admin has set up.

allauth's own tables stay empty: they would hold the secret and the claims in the clear.
"""

import logging
import ssl
from http import HTTPStatus
from typing import Any

import requests
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.base import AuthError
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.http import Http404, HttpRequest
from django.urls import reverse
from django.utils.functional import cached_property

from webapp.accounts import company
from webapp.accounts.models import SignInSettings
from webapp.core.addresses import is_secure_address, site_address
from webapp.core.errors import Refusal
from webapp.core.models import SiteRecord

logger = logging.getLogger(__name__)

PROVIDER_ID = "company"
_DISCOVERY_PATH = "/.well-known/openid-configuration"
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri")


def callback_address(request: HttpRequest) -> str:
    return site_address(request) + reverse("company-callback")


def discover(address: str) -> dict[str, Any]:
    """Fetch and check a provider's configuration, by its issuer or the document's own address."""
    issuer = address.removesuffix(_DISCOVERY_PATH).rstrip("/")
    _require_private(issuer)
    if SiteRecord.current().is_copy:
        message = "This site is a restored copy, so only local staff can sign in."
        raise Refusal("site_is_copy", message, HTTPStatus.CONFLICT)
    try:
        with CompanyAdapter().get_requests_session() as session:
            answer = session.get(issuer + _DISCOVERY_PATH, allow_redirects=False)
        answer.raise_for_status()
        found = dict(answer.json())
    except (requests.RequestException, TypeError, ValueError) as error:
        logger.warning("The identity provider gave no configuration: %s", error)
        cause = "Its certificate is not trusted."
        if not isinstance(error, requests.exceptions.SSLError):
            cause = "The server's log has the cause."
        raise _unusable(f"No OpenID Connect provider answers at {issuer}. {cause}") from None
    if missing := [
        name for name in ("issuer", *_ENDPOINTS) if not isinstance(found.get(name), str)
    ]:
        raise _unusable(f"The provider's configuration has no {missing[0]}.")
    if found["issuer"].rstrip("/") != issuer:
        raise _unusable(f"The provider gives its issuer as {found['issuer']}, not {issuer}.")
    for name in _ENDPOINTS:
        _require_private(found[name])
    return found


def _require_private(address: str) -> None:
    """The ID token is believed because of where it comes from, so that must be certain."""
    if not is_secure_address(address):
        raise _unusable(
            "The provider's addresses must start with https://, and hold no password. Plain "
            "http:// is for this machine alone."
        )


def _unusable(message: str) -> Refusal:
    return Refusal("provider_unusable", message, HTTPStatus.BAD_GATEWAY)


class CompanyOAuth2Adapter(OpenIDConnectOAuth2Adapter):
    @cached_property
    def openid_config(self) -> dict[str, Any]:
        return discover(self.get_provider().app.settings["server_url"])

    def get_callback_url(self, request: HttpRequest, app: Any) -> str:
        return callback_address(request)

    def complete_login(self, request: HttpRequest, app: Any, token: Any, **kwargs: Any) -> Any:
        if not kwargs["response"].get("id_token"):
            raise OAuth2Error("The provider sent no ID token.")
        try:
            login = super().complete_login(request, app, token, **kwargs)
        except KeyError as missing:
            raise OAuth2Error(f"The provider's answer has no {missing}.") from None
        # allauth would keep it in the session, which is not encrypted.
        del login.state["id_token"]
        if login.account.extra_data["id_token"].get("sub") != login.account.uid:
            raise OAuth2Error("The ID token and the user info are of different people.")
        return login


class CompanyProvider(OpenIDConnectProvider):
    oauth2_adapter_class = CompanyOAuth2Adapter


class CompanyAdapter(DefaultSocialAccountAdapter):
    def get_provider(self, request: HttpRequest, provider: str, client_id: Any = None) -> Any:
        if not (row := SignInSettings.current()).issuer:
            raise Http404
        app = SocialApp(
            provider=CompanyProvider.id,
            provider_id=PROVIDER_ID,
            client_id=row.client_id,
            secret=row.unseal("sealed_secret").decode(),
            settings={
                "server_url": row.issuer,
                "scope": ["openid", *row.scopes.replace(",", " ").split()],
                "oauth_pkce_enabled": True,
            },
        )
        return CompanyProvider(request, app=app)

    def get_requests_session(self) -> Any:
        """Trust the system's certificates, as webhooks do. A company's own is often among them."""
        session, system = super().get_requests_session(), ssl.get_default_verify_paths()
        session.trust_env, session.verify = False, system.cafile or system.capath or True
        return session

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        found = sociallogin.account.extra_data
        claims = found["userinfo"] | found["id_token"]
        sociallogin.user = company.admit(issuer=claims["iss"], claims=claims)

    def on_authentication_error(
        self,
        request: HttpRequest,
        provider: Any,
        error: Any = None,
        exception: Exception | None = None,
        extra_context: Any = None,
    ) -> None:
        if error == AuthError.CANCELLED:
            raise Refusal("cancelled", "The sign-in was cancelled, or the provider denied it.")
        if "state" not in extra_context:
            raise Refusal("stale", "This sign-in is too old, or began elsewhere. Try again.")
        cause = exception and (exception.__cause__ or exception)
        logger.warning("A company sign-in failed: %.500r", cause or request.GET.get("error"))
        raise _unusable("The provider did not sign you in. The server's log has the cause.")
