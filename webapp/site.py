"""A site's data folder, and its master key, which lives outside that folder."""

import json
import os
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from platformdirs import user_config_path, user_data_path

_KEY_BYTES = 32


class SiteError(Exception):
    """The site cannot be opened. The message names the cure."""


@dataclass(frozen=True)
class Site:
    id: str
    folder: Path
    key_file: Path
    master_key: bytes = field(repr=False)

    def key_for(self, purpose: str) -> bytes:
        return HKDF(SHA256(), _KEY_BYTES, None, f"carpus {purpose}".encode()).derive(
            self.master_key
        )

    @property
    def fingerprint(self) -> str:
        return self.key_for("fingerprint").hex()


def open_site() -> Site:
    """Open the site in `CARPUS_DATA_DIR`, or found one there."""
    folder = Path(os.environ.get("CARPUS_DATA_DIR") or user_data_path("carpus") / "site")
    folder = folder.expanduser().resolve()
    marker = folder / "site.json"
    try:
        if not marker.exists():
            _found(folder, marker)
        recorded = json.loads(marker.read_text())
        site_id, fingerprint = recorded["id"], recorded["key_fingerprint"]
    except (OSError, ValueError, KeyError) as error:
        raise SiteError(f"Cannot open the site in {folder}: {error}") from error
    site = _with_key(site_id, folder)
    if site.fingerprint != fingerprint:
        raise SiteError(
            f"{site.key_file} is not the key of the site in {folder}. "
            "Set CARPUS_KEY_FILE to the right one."
        )
    return site


def _found(folder: Path, marker: Path) -> None:
    if any(folder.glob("*.sqlite3")):
        raise SiteError(f"{folder} holds a database, but {marker.name} is missing. Put it back.")
    site_id = secrets.token_hex(6)
    key_file = _key_file(site_id, folder)
    if not key_file.exists():
        create_private(key_file, secrets.token_hex(_KEY_BYTES))
    fingerprint = _with_key(site_id, folder).fingerprint
    create_private(marker, json.dumps({"id": site_id, "key_fingerprint": fingerprint}))


def _key_file(site_id: str, folder: Path) -> Path:
    default = user_config_path("carpus") / "keys" / f"{site_id}.key"
    key_file = Path(os.environ.get("CARPUS_KEY_FILE") or default).expanduser().resolve()
    if key_file.is_relative_to(folder):
        raise SiteError(f"The key must lie outside {folder}. Set CARPUS_KEY_FILE to another place.")
    return key_file


def _with_key(site_id: str, folder: Path) -> Site:
    key_file = _key_file(site_id, folder)
    try:
        master_key = bytes.fromhex(key_file.read_text())
    except (OSError, ValueError) as error:
        raise SiteError(
            f"Cannot read the site's key, {key_file}. Put it back, or set CARPUS_KEY_FILE to "
            "where it is. No enrolment can be opened without it."
        ) from error
    if len(master_key) != _KEY_BYTES:
        raise SiteError(f"The key in {key_file} must be {2 * _KEY_BYTES} hexadecimal digits.")
    return Site(site_id, folder, key_file, master_key)


def create_private(path: Path, text: str) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text + "\n")
        file.flush()
        os.fsync(file.fileno())
