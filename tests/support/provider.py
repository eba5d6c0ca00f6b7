"""A real OpenID Connect provider on loopback."""

from contextlib import contextmanager

import httpx
from oidc_provider_mock import run_server_in_thread


class Provider:
    def __init__(self, port):
        # Another host than the site's, so that a browser crosses sites as it would in earnest.
        self.issuer = f"http://localhost:{port}"

    def set_claims(self, subject, **claims):
        httpx.put(f"{self.issuer}/users/{subject}", json=claims).raise_for_status()

    def register(self, redirect_address):
        """Register a client, and give the fields of the site's settings page."""
        wanted = {
            "redirect_uris": [redirect_address],
            "token_endpoint_auth_method": "client_secret_post",
        }
        client = httpx.post(f"{self.issuer}/oauth2/clients", json=wanted).json()
        return {"issuer": self.issuer} | {
            name: client[name] for name in ("client_id", "client_secret")
        }


@contextmanager
def running_provider():
    with run_server_in_thread(require_client_registration=True) as server:
        yield Provider(server.server_port)
