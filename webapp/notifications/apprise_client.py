"""Send a message to a service, such as mail or Slack, through Apprise.

An address holds its password or token, so no part of one may reach a log or an error's text.
"""

import re
from typing import Any

from devicebridge.link import LOOPBACK_HOSTS
from webapp.core.errors import Refusal

TIMEOUT_SECONDS = 20
_HTTP_STATUS = re.compile(r"error=(\d{3})\b")


def check_address(url: str) -> str:
    """Refuse an address that cannot be used, and return the name of its service."""
    if not (service := _service_at(url)):
        message = "This is not an address that Apprise can use. Compare it with the examples."
        raise Refusal("invalid", message)
    if _is_exposed(service):
        raise Refusal(
            "invalid",
            "This address would send its secret unencrypted. Use its form that ends in s, such as "
            "mailtos:// or ntfys://.",
        )
    return str(service.service_name)


def send_message(url: str, title: str, body: str) -> str:
    """Send plain text. Return what went wrong, or nothing if the service took it."""
    from apprise import Apprise, NotifyFormat, NotifyType

    if not (service := _service_at(url)):
        return "Apprise can no longer use this address. Add the recipient again."
    # Given the format, Apprise escapes the text for a service that reads HTML or Markdown.
    with Apprise(service).notify(
        body, title, NotifyType.WARNING, NotifyFormat.TEXT, timeout=TIMEOUT_SECONDS
    ) as result:
        if result:
            return ""
        statuses = _HTTP_STATUS.findall(" ".join(entry.message for entry in result.logs()))
    if statuses:
        return f"The service answered HTTP {statuses[-1]}."
    return "The service could not be reached, or refused. Check its host, port and password."


def _service_at(url: str) -> Any:
    # It takes a second and some memory to load, which a site with no recipient is spared.
    from apprise import Apprise, AppriseAsset

    asset = AppriseAsset(
        app_id="Carpus",
        app_desc="Carpus",
        image_url_mask="",
        image_url_logo="",
        http_redirects=False,
        # An address may name a template or key, which must not be a file of this machine's.
        allow_path="",
    )
    # Apprise would take several addresses for one with an odd path.
    return Apprise.instantiate(url, asset) if len(url.split()) == 1 else None


def _is_exposed(service: Any) -> bool:
    """Whether a secret of this service's would cross the network as plain text."""
    if hasattr(service, "smtp_host"):
        is_plain = service.secure_mode == "insecure"
        return is_plain and bool(service.password) and service.smtp_host not in LOOPBACK_HOSTS
    # A service with no plain protocol is always reached over TLS.
    return bool(service.protocol) and not service.secure and service.host not in LOOPBACK_HOSTS
