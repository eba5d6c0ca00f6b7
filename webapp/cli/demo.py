import os
import subprocess
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from devicebridge.cameras import is_physical
from devicebridge.config import Config
from devicebridge.errors import BridgeError
from devicebridge.rig import open_rig
from devicebridge.wiring import Wiring
from ml.images import encode_png
from ml.synthetic import synthetic_frame
from webapp.cli.site import open_database
from webapp.core.errors import Refusal
from webapp.server import Server

if TYPE_CHECKING:
    from webapp.stations.models import Station

_WRISTS = {
    "Ada's left wrist": 12,
    "Ada's right wrist": 16,
    "Ben's left wrist": 13,
    "Ben's right wrist": 17,
    "Cleo's left wrist": 15,
    "Cleo's right wrist": 18,
    "Stranger's wrist": 14,
}
_FRAMES_A_WRIST = 7
_MOCK_WIRING = "relay = 26\nbanks = { 860 = 17, 740 = 22, 770 = 23, 880 = 27 }"
_DOOR_WIRING = f"""{_MOCK_WIRING}
door_contact = 19
exit_button = 21
fire_input = 12
held_open_seconds = 10
"""
_DOOR_GROUP = "Demo door users"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument(
        "--camera", metavar="SOURCE", help="pi, usb:N or folder:DIR, in place of the simulator"
    )


def run(options: Namespace) -> None:
    with ExitStack() as clean_up:
        # The demo must never reach a real site's servers.
        for variable in ("DATABASE_URL", "REDIS_URL", "CARPUS_PUBLIC_URL"):
            os.environ.pop(variable, None)
        server = Server("127.0.0.1", options.port)
        folder = Path(clean_up.enter_context(tempfile.TemporaryDirectory(prefix="carpus-demo-")))
        os.environ["CARPUS_DATA_DIR"] = str(folder / "site")
        os.environ["CARPUS_KEY_FILE"] = str(folder / "key")
        os.environ["CARPUS_DEMO"] = "yes"
        camera = options.camera or _simulator(folder / "wrists")
        _check(camera)
        if not is_physical(camera):
            (folder / "wiring.toml").write_text(_MOCK_WIRING)
        open_database()
        link = server.address + _add_admin_and_station(server.address, folder / "station.json")
        kiosk = (
            None if options.camera else server.address + _add_door(server.address, folder / "door")
        )

        def start_bridge(*arguments: str | Path) -> None:
            command = [sys.executable, "-m", "devicebridge", "run", "--camera", camera]
            bridge = subprocess.Popen([*command, *arguments])
            clean_up.callback(bridge.wait)
            clean_up.callback(bridge.terminate)

        def start_stations() -> None:
            start_bridge("--config", folder / "station.json", "--verbose")
            print(f"Sign in to the demo with this one-time link:\n\n  {link}\n")
            if kiosk:
                start_bridge("--config", folder / "door/station.json")
                print(
                    f"Work the simulated door under Stations, Demo door. It lets in those of the\n"
                    f"group {_DOOR_GROUP}, on their wrist and a card or PIN. Open its kiosk in a\n"
                    f"second window:\n\n  {kiosk}\n"
                )
            print("Ctrl-C stops it, and deletes all its data.", flush=True)

        server.run(when_ready=start_stations)


def _simulator(folder: Path) -> str:
    for name, wrist in _WRISTS.items():
        (folder / name).mkdir(parents=True)
        for capture in range(_FRAMES_A_WRIST):
            (folder / name / f"{capture}.png").write_bytes(
                encode_png(synthetic_frame(wrist, capture))
            )
    return f"simulator:{folder}"


def _check(camera: str) -> None:
    try:
        with open_rig(camera, Wiring()):
            pass
    except BridgeError as error:
        raise Refusal("camera", str(error)) from error


def _add_admin_and_station(address: str, station_file: Path) -> str:
    """Add an admin and a paired station, and return the admin's sign-in link."""
    from webapp.accounts.roles import Role
    from webapp.accounts.services import add_staff, sign_in_path
    from webapp.audit.trail import SYSTEM

    _add_paired_station("Demo station", address, station_file)
    admin = add_staff(username="demo", password=None, role=Role.ADMIN, actor=SYSTEM)
    return sign_in_path(staff=admin)


def _add_door(address: str, folder: Path) -> str:
    """Add an unattended station with every input of a door, and return its kiosk's link."""
    from webapp.audit.trail import SYSTEM
    from webapp.people.services import add_group
    from webapp.stations.pairing import issue_kiosk_path
    from webapp.stations.services import change_station

    door = _add_paired_station("Demo door", address, folder / "station.json")
    (folder / "wiring.toml").write_text(_DOOR_WIRING)
    group = add_group(name=_DOOR_GROUP, actor=SYSTEM)
    wanted: dict[str, Any] = door.settings | {"is_unattended": True, "allowed_groups": [group]}
    change_station(station=door, actor=SYSTEM, **wanted)
    return issue_kiosk_path(station=door, actor=SYSTEM)


def _add_paired_station(name: str, address: str, station_file: Path) -> "Station":
    from webapp.audit.trail import SYSTEM
    from webapp.stations import pairing
    from webapp.stations.services import add_station

    station = add_station(name=name, actor=SYSTEM)
    paired = pairing.redeem_code(code=pairing.issue_code(station=station, actor=SYSTEM))
    assert paired
    Config(address, paired.station, paired.credential).save(station_file)
    return station
