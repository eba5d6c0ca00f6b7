"""The `carpus-bridge` command."""

import argparse
import logging
import signal
import sys
from pathlib import Path

from devicebridge import link, protocol
from devicebridge.config import DEFAULT_PATH, Config
from devicebridge.errors import BridgeError
from devicebridge.station import open_station


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s bridge: %(message)s")
    if options.quiet:
        logging.getLogger().setLevel(logging.ERROR)
    # Python's default for these signals would skip every `finally`, and leave the LEDs on.
    for stop in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit(0))
    try:
        options.action(options)
    except (BridgeError, OSError) as error:
        print(f"carpus-bridge: {error}", file=sys.stderr)
        return 2
    return 0


def _pair(options: argparse.Namespace) -> None:
    config = link.pair(options.server, options.code)
    config.save(options.config)
    print(f"Paired as {config.station}. Start it with: carpus-bridge run --camera SOURCE")


def _run(options: argparse.Namespace) -> None:
    config = Config.load(options.config)
    with open_station(options.camera) as station:
        link.stay_connected(config, station)


def _check(options: argparse.Namespace) -> None:
    with open_station(options.camera) as station:
        station.lights.switch(True)
        height, width = station.camera.preview().shape
    print(f"Camera: gives {width}x{height} frames, with the LEDs on mock pins.")
    config = Config.load(options.config)
    with link.dial(config.server, protocol.STATION_PATH, config.credential):
        print(f"Server: {config.server} knows this station as {config.station}.")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("carpus-bridge", description="Run a Carpus station.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, action, summary in (
        ("pair", _pair, "exchange a pairing code for this station's credential"),
        ("run", _run, "stay connected to the server, and capture when it asks"),
        ("check", _check, "test the camera and the link to the server"),
    ):
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(action=action)
        command.add_argument("--config", type=Path, default=DEFAULT_PATH, metavar="FILE")
        command.add_argument("--quiet", action="store_true", help="log errors only")
        if action is _pair:
            command.add_argument("server", help="the site's address")
            command.add_argument("code", help="from the site's Stations page")
        else:
            command.add_argument(
                "--camera", required=True, metavar="SOURCE", help="folder:DIR or simulator:DIR"
            )
    return parser
