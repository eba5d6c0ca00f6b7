import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from webapp.cli.site import open_database
from webapp.server import Server
from webapp.tls import given_certificate, pin_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 serves the network, over TLS")
    parser.add_argument("--port", type=int, default=8000)
    for option, about in (("certificate", "the site's own"), ("private-key", "the same file")):
        variable = f"CARPUS_{option.upper().replace('-', '_')}"
        parser.add_argument(
            f"--{option}",
            type=Path,
            metavar="PEM",
            default=os.environ.get(variable) or None,
            help=f"default: {variable}, or {about}",
        )


def run(options: Namespace) -> None:
    tls = (
        given_certificate(options.certificate, options.private_key) if options.certificate else None
    )
    server = Server(options.host, options.port, tls)
    open_database()
    from django.conf import settings

    from webapp.accounts.services import set_up_path

    through = f"{settings.PUBLIC_URL}/, through a proxy to " if settings.PUBLIC_URL else ""
    lines = [
        f"Carpus is at {through}{server.address}/",
        f"Data: {settings.SITE.folder}",
        f"Key:  {settings.SITE.key_file} (keep a copy: no enrolment opens without it)",
    ]
    if server.tls and not through and (pin := pin_of(server.tls.certificate)):
        lines.append(f"Browsers warn of the site's own certificate. Its SHA-256 is {pin}")
    if path := set_up_path():
        lines.append(
            "Create the first admin with this one-time link:\n\n"
            f"  {settings.PUBLIC_URL or server.address}{path}\n"
        )
    server.run(when_ready=lambda: print(*lines, sep="\n", flush=True))
