"""What pairing leaves on the station: the server's address and the station's own credential."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import msgspec
from platformdirs import user_config_path

from devicebridge.errors import BridgeError

DEFAULT_PATH = user_config_path("carpus-bridge") / "station.json"
_BYTES_RESERVED = 16_384


class Config(msgspec.Struct, frozen=True):
    server: str
    station: str
    credential: str
    # The server's pinned certificate. Empty on loopback, and where the system trusts the server.
    certificate: str = ""

    def save(self, path: Path) -> None:
        with replacing(path) as draft:
            self.write(draft)

    def write(self, file: IO[bytes]) -> None:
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


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yield a private file, with room on the disk, that replaces `path` if all goes well."""
    with ExitStack() as clean_up:
        try:
            if path.is_dir():
                raise IsADirectoryError("it is a folder")
            path.parent.mkdir(parents=True, exist_ok=True)
            descriptor, name = tempfile.mkstemp(dir=path.parent)
            clean_up.callback(Path(name).unlink, missing_ok=True)
            draft = clean_up.enter_context(open(descriptor, "wb", buffering=0))
            draft.write(bytes(_BYTES_RESERVED))
            draft.seek(0)
        except OSError as error:
            raise BridgeError(
                f"Cannot write {path} ({error}). Correct that, or name another file with --config. "
                "The pairing code has not been used."
            ) from error
        yield draft
        draft.truncate()
        os.fsync(descriptor)
        os.replace(name, path)
