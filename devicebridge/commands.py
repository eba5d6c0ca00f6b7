"""What each `carpus-bridge` command does. Each returns the exit status."""

import logging
import os
import sys
from argparse import Namespace

import cv2

from devicebridge import link
from devicebridge.checks import run_checks
from devicebridge.config import Config, replacing
from devicebridge.errors import RestartNeededError
from devicebridge.presence import Presence
from devicebridge.rig import open_pins, open_rig
from devicebridge.station import Station
from devicebridge.wiring import Wiring

logger = logging.getLogger(__name__)


def pair(options: Namespace) -> int:
    # A code works once, so the file is tried first.
    with replacing(options.config) as draft:
        config = link.pair(options.server, options.code, options.pin)
        config.write(draft)
    print(f"Paired as {config.station}. Next, hold up a wrist and run: carpus-bridge check")
    return 0


def run(options: Namespace) -> int:
    server = link.Link(Config.load(options.config))
    cv2.setNumThreads(1)
    try:
        with open_rig(options.camera, _wiring(options)) as (camera, pins):
            # This outlives each link, so a wrist that stays through a reconnection is not new.
            presence = Presence(camera, pins)
            server.stay_connected(
                lambda socket: Station(camera, pins, presence, socket, server.has_rival).serve()
            )
    except RestartNeededError:
        logger.warning("Restarting, to open the camera again")
        # A failed camera cannot be closed, and the new process would inherit its descriptors.
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
        os.execv(sys.executable, sys.orig_argv)


def check(options: Namespace) -> int:
    return 0 if run_checks(options.camera, _wiring(options), options.config) else 2


def off(options: Namespace) -> int:
    with open_pins("pi", _wiring(options)):
        return 0


def _wiring(options: Namespace) -> Wiring:
    beside_config = options.config.with_name("wiring.toml")
    if options.wiring or beside_config.exists():
        return Wiring.load(options.wiring or beside_config)
    return Wiring()
