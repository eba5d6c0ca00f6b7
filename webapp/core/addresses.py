import socket
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest

from devicebridge.link import LOOPBACK_HOSTS


def site_address(request: HttpRequest) -> str:
    """The site as another machine reaches it, also when the admin sits at the server."""
    here = urlsplit(request.build_absolute_uri("/"))
    if settings.PUBLIC_URL:
        return str(settings.PUBLIC_URL)
    if settings.CERTIFICATE and here.hostname in LOOPBACK_HOSTS:
        return f"https://{socket.gethostname()}:{here.port or 443}"
    return f"{here.scheme}://{here.netloc}"


def is_secure_address(url: str) -> bool:
    """Whether an address has TLS or stays on this machine, and holds no password."""
    import httpx

    try:
        parts = httpx.URL(url)
        is_local = parts.scheme == "http" and parts.host in LOOPBACK_HOSTS
        return (parts.scheme == "https" or is_local) and bool(parts.host) and not parts.userinfo
    except (httpx.InvalidURL, UnicodeError):
        return False
