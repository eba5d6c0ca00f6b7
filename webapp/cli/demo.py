import os
import subprocess
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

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

        def start_station() -> None:
            command = [sys.executable, "-m", "devicebridge", "run", "--camera", camera, "--verbose"]
            bridge = subprocess.Popen([*command, "--config", folder / "station.json"])
            clean_up.callback(bridge.wait)
            clean_up.callback(bridge.terminate)
            print(f"Sign in to the demo with this one-time link:\n\n  {link}\n")
            print("Ctrl-C stops it, and deletes all its data.", flush=True)

        server.run(when_ready=start_station)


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
    from webapp.stations import pairing
    from webapp.stations.services import add_station

    code = pairing.issue_code(station=add_station(name="Demo station", actor=SYSTEM), actor=SYSTEM)
    paired = pairing.redeem_code(code=code)
    assert paired
    Config(address, paired.station, paired.credential).save(station_file)
    admin = add_staff(username="demo", password=None, role=Role.ADMIN, actor=SYSTEM)
    return sign_in_path(staff=admin)
