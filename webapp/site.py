"""A site's data folder, and its master key, which lives outside that folder."""

import json
import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from platformdirs import user_config_path, user_data_path

_KEY_BYTES = 32
_MARKER = "site.json"
RESTORE_HINT = "Put it back, or run `carpus restore` into an empty place."


class SiteError(Exception):
    """The site cannot be opened. The message names the cure."""


@dataclass(frozen=True)
class Site:
    id: str
    folder: Path
    key_file: Path
    master_key: bytes = field(repr=False)

    @cache  # noqa: B019
    def key_for(self, purpose: str) -> bytes:
        derivation = HKDF(SHA256(), _KEY_BYTES, None, f"carpus {purpose}".encode())
        return derivation.derive(self.master_key)

    @property
    def fingerprint(self) -> str:
        return self.key_for("fingerprint").hex()

    @property
    def database(self) -> Path:
        return self.folder / "carpus.sqlite3"

    def ledger(self, suffix: str = "") -> Path:
        return self.key_file.with_name(f"{self.id}{suffix}.ledger")

    @property
    def ledgers(self) -> list[Path]:
        return sorted(self.key_file.parent.glob(f"{self.id}*.ledger"))

    @property
    def certificate(self) -> Path:
        return self.key_file.with_name(f"{self.id}.tls.pem")

    @property
    def next_key_file(self) -> Path:
        """The new key's file, which exists only during a rotation."""
        return self.key_file.with_name(f"{self.id}.next-key")

    @property
    def restore_marker(self) -> Path:
        """The file that exists only during a restore."""
        return self.folder / "restore-unfinished"


def data_folder() -> Path:
    folder = Path(os.environ.get("CARPUS_DATA_DIR") or user_data_path("carpus") / "site")
    return folder.expanduser().resolve()


def database_url() -> str:
    return os.environ.get("DATABASE_URL", "")


def has_site() -> bool:
    return bool(database_url()) or (data_folder() / _MARKER).exists()


def open_site() -> Site:
    """Open the site in `CARPUS_DATA_DIR`, or found one there."""
    folder = data_folder()
    try:
        if not (folder / _MARKER).exists():
            _create_site(folder)
        site_id = json.loads((folder / _MARKER).read_text())["id"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise SiteError(f"Cannot open the site in {folder}: {error}") from error
    site = read_key(key_file_of(site_id))
    if site.id != site_id:
        raise wrong_key(site)
    if not database_url() and not site.database.exists():
        raise SiteError(f"The database, {site.database}, is lost. {RESTORE_HINT}")
    return site


def wrong_key(site: Site) -> SiteError:
    return SiteError(
        f"{site.key_file} is not the key of this site. Set CARPUS_KEY_FILE to the right one."
    )


def _create_site(folder: Path) -> None:
    if any(path.stat().st_size for path in folder.glob("*.sqlite3")):
        raise SiteError(f"{folder} holds a database, but {_MARKER} is missing. Put it back.")
    site_id = secrets.token_hex(6)
    key_file = key_file_of(site_id)
    if not key_file.exists():
        if postgres_tables():
            raise SiteError(
                "DATABASE_URL is not empty, and this machine has no key for it. Set "
                "CARPUS_KEY_FILE to a copy of the site's key."
            )
        write_key(key_file, site_id)
    site = read_key(key_file)
    if not database_url() and site.ledgers:
        raise SiteError(
            f"{key_file} belongs to a site whose database is not in {folder}. {RESTORE_HINT} "
            "For a new site, set CARPUS_KEY_FILE to a new file."
        )
    create_data_folder(site)


def create_data_folder(site: Site) -> None:
    """Make the data folder this site's."""
    if not database_url():
        create_private(site.database, "")
    create_private(site.folder / _MARKER, json.dumps({"id": site.id}))


def postgres_tables() -> int:
    """Count the tables in DATABASE_URL's database.

    It does without Django, whose settings need the key.
    """
    if not database_url():
        return 0
    import psycopg

    try:
        with psycopg.connect(database_url(), connect_timeout=5) as database:
            query = "SELECT 1 FROM pg_tables WHERE schemaname = current_schema()"
            return database.execute(query).rowcount
    except psycopg.OperationalError as error:
        raise SiteError(f"Cannot reach the database in DATABASE_URL: {error}") from None
    except psycopg.Error:
        raise SiteError("DATABASE_URL must look like postgresql://USER@HOST/NAME.") from None


def key_file_of(site_id: str) -> Path:
    default = user_config_path("carpus") / "keys" / f"{site_id}.key"
    key_file = Path(os.environ.get("CARPUS_KEY_FILE") or default).expanduser().resolve()
    if key_file.is_relative_to(folder := data_folder()):
        raise SiteError(f"The key must lie outside {folder}. Set CARPUS_KEY_FILE to another place.")
    return key_file


def write_key(key_file: Path, site_id: str, master_key: bytes | None = None) -> None:
    master_key = master_key or secrets.token_bytes(_KEY_BYTES)
    create_private(key_file, json.dumps({"site": site_id, "key": master_key.hex()}))


def read_key(key_file: Path) -> Site:
    try:
        stored = json.loads(key_file.read_text())
        return Site(stored["site"], data_folder(), key_file, bytes.fromhex(stored["key"]))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise SiteError(
            f"Cannot read the site's key, {key_file}. Put it back, or set CARPUS_KEY_FILE to "
            "where it is. No enrolment can be opened without it."
        ) from error


def create_private(path: Path, text: str) -> None:
    """Create a file that only its owner can read.

    The file appears whole, or not at all. One that is there already stays as it is.
    """
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)
