"""The certificate that the site serves beyond loopback."""

import socket
import ssl
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from webapp.site import Site, SiteError, create_private


@dataclass(frozen=True)
class Tls:
    certificate: Path
    private_key: Path | None = None


def given_certificate(certificate: Path, private_key: Path | None) -> Tls:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, private_key)
    except OSError as error:
        raise SiteError(f"Cannot use {certificate} and its private key: {error}") from error
    return Tls(certificate, private_key)


def own_certificate(site: Site) -> Tls:
    """The site's self-signed certificate.

    It is made once, beside the master key, so that a copy of the data cannot pose as the server.
    """
    if not site.certificate.exists():
        create_private(site.certificate, _self_signed(f"Carpus {site.id}"))
    return given_certificate(site.certificate, None)


def pin_of(certificate: Path) -> str:
    """The SHA-256 by which stations pin a self-signed certificate.

    It is empty for one that an authority signed: a pin would break each time that is renewed.
    """
    leaf = x509.load_pem_x509_certificates(certificate.read_bytes())[0]
    return leaf.fingerprint(hashes.SHA256()).hex() if leaf.issuer == leaf.subject else ""


def _self_signed(title: str) -> str:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, title)])
    hosts = [x509.DNSName(host) for host in (socket.gethostname(), "localhost")]
    certificate = (
        # A Pi has no clock of its own, and a door must not stop on a date.
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(datetime(1970, 1, 1, tzinfo=UTC))
        .not_valid_after(datetime(2100, 1, 1, tzinfo=UTC))
        .add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return (certificate.public_bytes(pem) + private).decode()
