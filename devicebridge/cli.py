"""The `carpus-bridge` command."""

import argparse
import logging
import signal
import sys
from pathlib import Path

from devicebridge.config import DEFAULT_PATH
from devicebridge.errors import BridgeError

_COMMANDS = {
    "pair": "exchange a pairing code for this station's credential",
    "run": "stay connected to the server, and capture when it asks",
    "check": "test the pins, the camera, the LEDs and the link to the server",
    "link-controller": "let an OSDP controller set the key of its Secure Channel",
    "off": "switch every output off, after a bridge was killed",
}


def main() -> int:
    options = _parser().parse_args()
    logging.basicConfig(format="%(asctime)s bridge: %(message)s")
    logging.getLogger("devicebridge").setLevel(logging.DEBUG if options.verbose else logging.INFO)
    # Python's default for these signals would skip every `finally`, and leave the LEDs on.
    for stop in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        signal.signal(stop, lambda *_: sys.exit(0))
    try:
        # On a Pi, OpenCV and numpy come from apt, so pip cannot promise them.
        from devicebridge import commands

        return int(getattr(commands, options.command.replace("-", "_"))(options))
    except ImportError as error:
        cure = "Install python3-opencv with apt, and make the venv with --system-site-packages."
        print(f"carpus-bridge: {error}. {cure}", file=sys.stderr)
    except (BridgeError, OSError) as error:
        print(f"carpus-bridge: {error}", file=sys.stderr)
    return 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("carpus-bridge", description="Run a Carpus station.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        add = commands.add_parser(name, help=summary, description=summary).add_argument
        add("--config", type=Path, default=DEFAULT_PATH, metavar="FILE", help="the credential")
        add("--verbose", action="store_true", help="log each switch of the LEDs")
        if name == "pair":
            add("server", help="the site's address")
            add("code", help="from the site's Stations page")
            add("--pin", default="", help="SHA-256 of the site's own certificate")
        else:
            add("--wiring", type=Path, metavar="FILE", help="default: wiring.toml beside --config")
        if name in ("run", "check"):
            add(
                "--camera",
                default="pi",
                metavar="SOURCE",
                help="pi, usb:N, folder:DIR or simulator:DIR",
            )
    return parser
