from argparse import ArgumentParser, Namespace

from webapp.cli.site import open_database
from webapp.server import Server


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="a loopback address")
    parser.add_argument("--port", type=int, default=8000)


def run(options: Namespace) -> None:
    server = Server(options.host, options.port)
    open_database()
    from django.conf import settings

    from webapp.accounts.services import set_up_path

    lines = [
        f"Carpus is at {server.address}/",
        f"Data: {settings.SITE.folder}",
        f"Key:  {settings.SITE.key_file} (keep a copy: no enrolment opens without it)",
    ]
    if path := set_up_path():
        lines.append(
            f"Create the first admin with this one-time link:\n\n  {server.address}{path}\n"
        )
    server.run(when_ready=lambda: print(*lines, sep="\n", flush=True))
