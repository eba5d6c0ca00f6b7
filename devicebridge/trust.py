"""Which server a station believes: one whose certificate it pinned, or that the system trusts."""

import hashlib
import ssl
from urllib.parse import urlsplit

from devicebridge.errors import BridgeError


def fingerprint(certificate: str) -> str:
    return hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate)).hexdigest()


def fetch_certificate(server: str, pin: str) -> str:
    """Checked before the pairing code is sent, so that an impostor never sees the code."""
    address = urlsplit(server)
    try:
        certificate = ssl.get_server_certificate(
            (address.hostname or "", address.port or 443), timeout=10
        )
    except OSError as error:
        raise BridgeError(
            f"No TLS link to {server} ({error}). Check that it is running."
        ) from error
    if fingerprint(certificate) != pin.lower():
        raise BridgeError(
            f"The server at {server} has another certificate than --pin names. Copy the command "
            "again, and check the address."
        )
    return certificate


def tls_context(pinned: str) -> ssl.SSLContext:
    if not pinned:
        return ssl.create_default_context()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(cadata=pinned)
    # The one certificate is the server's identity, under whatever address it is reached.
    context.check_hostname = False
    return context
