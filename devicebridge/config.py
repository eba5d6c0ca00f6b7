"""What pairing leaves on the station: the server's address and the station's own credential."""

import os
from pathlib import Path

import msgspec
from platformdirs import user_config_path

from devicebridge.errors import BridgeError

DEFAULT_PATH = user_config_path("carpus-bridge") / "station.json"


class Config(msgspec.Struct, frozen=True):
    server: str
    station: str
    credential: str
    # The server's pinned certificate. Empty on loopback, and where the system trusts the server.
    certificate: str = ""

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(msgspec.json.encode(self))

    @classmethod
    def load(cls, path: Path) -> "Config":
        try:
            return msgspec.json.decode(path.read_bytes(), type=cls)
        except (OSError, msgspec.DecodeError) as error:
            raise BridgeError(
                f"This station is not paired: {path} is missing or damaged. Add it on the "
                "server's Stations page, and run the command shown there."
            ) from error
