"""Open the line to an OSDP controller, check it, and let the controller set its key."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from devicebridge.errors import BridgeError
from devicebridge.rig import has_real_pins
from devicebridge.wiring import OsdpWiring, Wiring

if TYPE_CHECKING:
    from devicebridge.controller import Controller

SECONDS_TO_LINK = 120
_SECONDS_TO_CHECK = 15


@contextmanager
def open_controller(source: str, wiring: Wiring, config: Path) -> Iterator["Controller | None"]:
    """As with the relay, only a camera that the station's LEDs light can open a real door."""
    if wiring.osdp is None:
        yield None
        return
    is_simulated = os.path.realpath(wiring.osdp.port).startswith("/dev/pts/")
    if not (has_real_pins(source, wiring) or is_simulated):
        raise BridgeError(
            "A camera that replays images, or has its own lamp, cannot be a controller's reader. "
            "Take `[osdp]` out of the wiring file."
        )
    with closing(_controller(wiring.osdp, config)) as controller:
        yield controller


def check_controller(wiring: OsdpWiring, config: Path) -> str:
    with closing(_controller(wiring, config)) as controller:
        if not _comes_true(lambda: not controller.fault, _SECONDS_TO_CHECK):
            raise BridgeError(controller.fault)
        return f"polls this station {'securely' if controller.is_secure else 'in plain text'}."


def take_key(wiring: OsdpWiring, config: Path) -> None:
    """Accept OSDP's published installation key, until the controller has set a secret one."""
    with closing(_controller(wiring, config, is_installing=True)) as controller:
        if not _comes_true(lambda: controller.is_secure, SECONDS_TO_LINK):
            raise BridgeError(f"The controller has not set a key and used it. {controller.fault}")


def _controller(wiring: OsdpWiring, config: Path, *, is_installing: bool = False) -> "Controller":
    try:
        from devicebridge.controller import Controller
    except ImportError as error:
        cure = "Install the bridge again, as `pip install './devicebridge[osdp]'`."
        raise BridgeError(f"OSDP needs libosdp and pyserial ({error}). {cure}") from error
    return Controller(wiring, config.with_suffix(".osdp-key"), is_installing=is_installing)


def _comes_true(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)
    return condition()
