"""What each `carpus-bridge` command does. Each returns the exit status."""

import logging
import os
import sys
import time
from argparse import Namespace
from contextlib import closing
from typing import NoReturn

import cv2

from devicebridge import link
from devicebridge.checks import run_checks
from devicebridge.config import Config, replacing
from devicebridge.controller_setup import SECONDS_TO_LINK, open_controller, take_key
from devicebridge.errors import BridgeError, RestartNeededError
from devicebridge.keyboards import Keyboards
from devicebridge.presence import Presence
from devicebridge.rig import Pins, open_camera_on, open_pins
from devicebridge.station import Station
from devicebridge.wiring import Wiring

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_STARTS = 10


def pair(options: Namespace) -> int:
    # A code works once, so the file is tried first.
    with replacing(options.config) as draft:
        config = link.pair(options.server, options.code, options.pin)
        config.write(draft)
    print(f"Paired as {config.station}. Next, hold up a wrist and run: carpus-bridge check")
    return 0


def run(options: Namespace) -> int:
    wiring, journal_file = _wiring(options), options.config.with_suffix(".events.json")
    cv2.setNumThreads(1)
    try:
        with (
            open_pins(options.camera, wiring) as pins,
            pins.door.monitored(journal_file),
            open_controller(options.camera, wiring, options.config) as pins.door.controller,
        ):
            while True:
                try:
                    _serve(options, wiring, pins)
                except BridgeError as error:
                    # A station that is revoked or unpaired must still let people out.
                    if isinstance(error, RestartNeededError) or not pins.door.inputs.wired:
                        raise
                    logger.error("%s The door's own inputs go on working.", error)
                    time.sleep(_SECONDS_BETWEEN_STARTS)
    except RestartNeededError:
        logger.warning("Restarting, to open the camera again")
        # A failed camera cannot be closed, and the new process would inherit its descriptors.
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
        os.execv(sys.executable, sys.orig_argv)


def _serve(options: Namespace, wiring: Wiring, pins: Pins) -> NoReturn:
    server = link.Link(Config.load(options.config))
    with (
        open_camera_on(pins, options.camera, wiring) as camera,
        closing(Keyboards(wiring.card_reader, wiring.keypad)) as keyboards,
    ):
        # This outlives each link, so a wrist that stays through a reconnection is not new.
        presence = Presence(camera, pins)
        server.stay_connected(
            lambda socket: Station(
                camera, pins, presence, socket, server.has_rival, keyboards
            ).serve(),
            pins.door.note_outage,
        )


def check(options: Namespace) -> int:
    return 0 if run_checks(options.camera, _wiring(options), options.config) else 2


def link_controller(options: Namespace) -> int:
    if not (osdp := _wiring(options).osdp):
        raise BridgeError("The wiring file has no `[osdp]` section. Add one.")
    print(f"Have the controller set this reader's key within {SECONDS_TO_LINK} s.", flush=True)
    take_key(osdp, options.config)
    print("The controller has set a key, and the Secure Channel works with it.")
    return 0


def off(options: Namespace) -> int:
    with open_pins("pi", _wiring(options)):
        return 0


def _wiring(options: Namespace) -> Wiring:
    beside_config = options.config.with_name("wiring.toml")
    if options.wiring or beside_config.exists():
        return Wiring.load(options.wiring or beside_config)
    return Wiring()
