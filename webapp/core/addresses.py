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
