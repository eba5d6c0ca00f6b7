"""A site's data folder, and its master key, which lives outside that folder."""

import json
import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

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

    def ledger(self, name: str = "") -> Path:
        return self.key_file.with_name(f"{name or self.id}.ledger")

    @property
    def ledgers(self) -> list[Path]:
        return sorted(self.key_file.parent.glob(f"{self.id}.*ledger"))

    @property
    def related_ledgers(self) -> list[Path]:
        """The ledgers of the site that was founded, and of all that were restored from it."""
        return sorted(self.key_file.parent.glob(f"{_founder_of(self.id)}*.ledger"))

    @property
    def location_file(self) -> Path:
        """The file beside the key that says where the data folder was last seen."""
        return self.key_file.with_name(f"{self.id}.location")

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


def new_restored_id(site_id: str) -> str:
    """Make the id of a site that is restored from this one's backup."""
    return f"{_founder_of(site_id)}-{secrets.token_hex(4)}"


def is_restored(site_id: str) -> bool:
    return "-" in site_id


def _founder_of(site_id: str) -> str:
    return site_id.partition("-")[0]


def data_folder() -> Path:
    folder = Path(os.environ.get("CARPUS_DATA_DIR") or user_data_path("carpus") / "site")
    return folder.expanduser().resolve()


def database_url() -> str:
    return os.environ.get("DATABASE_URL", "")


def public_url() -> str:
    """The address of a proxy in front of the site, spelt as a browser spells its origin."""
    if not (given := os.environ.get("CARPUS_PUBLIC_URL", "").strip()):
        return ""
    try:
        parts = urlsplit(given)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        if parts.scheme != "https" or not host or parts.username is not None:
            raise ValueError(given)
    except ValueError:
        raise SiteError("CARPUS_PUBLIC_URL must look like https://carpus.example.") from None
    if parts.path.strip("/") or parts.query or parts.fragment:
        raise SiteError(
            "CARPUS_PUBLIC_URL cannot have a path, because the site's pages and sockets start at "
            "the root. Give the site a host name or a port of its own."
        )
    host = f"[{host}]" if ":" in host else host
    return f"https://{host}" if port in (None, 443) else f"https://{host}:{port}"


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
    if database_url():
        site = _restored_into_postgres(site) or site
    elif site.id != site_id:
        raise wrong_key(site)
    elif not site.database.exists():
        raise SiteError(f"The database, {site.database}, is lost. {RESTORE_HINT}")
    _note_location(site)
    return site


def _restored_into_postgres(site: Site) -> Site | None:
    """Find, beside this site's key, the key of a restored site that DATABASE_URL holds.

    Only the data folder of the process that restored it names that site.
    """
    keys = sorted(site.key_file.parent.glob(f"{_founder_of(site.id)}-*.key"))
    if set(keys) <= {site.key_file} or not postgres_tables("core_siterecord"):
        return None
    held = _ask_postgres("SELECT key_fingerprint FROM core_siterecord")
    return next((each for each in map(read_key, keys) if (each.fingerprint,) in held), None)


def _note_location(site: Site) -> None:
    """Note where the data folder is, and refuse a second one that would share the key's ledger."""
    keys, last = str(site.key_file.parent), _read_location(site.location_file)
    if last == (here := {"data": str(site.folder), "keys": keys}):
        return
    original = Path(last.get("data", ""))
    if not database_url() and last.get("keys") == keys and _holds_database_of(original, site):
        raise SiteError(
            f"{site.folder} is a copy of {original}, and would write to its ledger. If the site "
            "has moved, rename or delete the old folder. To try a copy out, restore a backup."
        )
    # A full disk must not keep the doors shut.
    with suppress(OSError):
        site.location_file.unlink(missing_ok=True)
        create_private(site.location_file, json.dumps(here))


def _read_location(path: Path) -> dict[str, str]:
    try:
        return dict(json.loads(path.read_text()))
    except (FileNotFoundError, ValueError):
        return {}


def _holds_database_of(folder: Path, site: Site) -> bool:
    marker = folder / _MARKER
    has_database = marker.exists() and (folder / site.database.name).exists()
    return has_database and json.loads(marker.read_text()).get("id") == site.id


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
        _check_had_no_site(folder, key_file)
        write_key(key_file, site_id)
    site = read_key(key_file)
    if not database_url() and site.ledgers:
        raise SiteError(
            f"{key_file} belongs to a site whose database is not in {folder}. {RESTORE_HINT} "
            "For a new site, set CARPUS_KEY_FILE to a new file."
        )
    create_data_folder(site)


def _check_had_no_site(folder: Path, key_file: Path) -> None:
    """Refuse to found a site where one has gone missing, as on a disk that is not mounted."""
    # Naming a new key file is the way to ask for a new site.
    if os.environ.get("CARPUS_KEY_FILE"):
        return
    for location in key_file.parent.glob("*.location"):
        if _read_location(location).get("data") == str(folder):
            raise SiteError(
                f"The site that was in {folder} is lost. {RESTORE_HINT} For a new site there, "
                f"delete {location}."
            )


def create_data_folder(site: Site) -> None:
    """Make the data folder this site's."""
    if not database_url():
        create_private(site.database, "")
    create_private(site.folder / _MARKER, json.dumps({"id": site.id}))


def postgres_tables(named_like: str = "%") -> int:
    """Count the tables in DATABASE_URL's database."""
    query = "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename LIKE %s"
    return len(_ask_postgres(query, named_like)) if database_url() else 0


def _ask_postgres(query: str, *values: str) -> list[tuple[object, ...]]:
    """Run a query without Django, whose settings need the key."""
    import psycopg

    try:
        with psycopg.connect(database_url(), connect_timeout=5) as database:
            return database.execute(query, values).fetchall()
    except psycopg.OperationalError as error:
        raise SiteError(f"Cannot reach the database in DATABASE_URL: {error}") from None
    except psycopg.Error:
        raise SiteError("DATABASE_URL must look like postgresql://USER@HOST/NAME.") from None


def key_file_of(site_id: str) -> Path:
    default = user_config_path("carpus") / "keys" / f"{site_id}.key"
    key_file = Path(os.environ.get("CARPUS_KEY_FILE") or default).expanduser().resolve()
    if key_file.is_relative_to(folder := data_folder()):
        raise SiteError(f"The key must lie outside {folder}. Set CARPUS_KEY_FILE to another place.")
    # Where CARPUS_KEY_FILE was already taken, a restore put its own key beside that one.
    beside = key_file.with_name(default.name)
    return beside if is_restored(site_id) and beside.exists() else key_file


def write_key(key_file: Path, site_id: str) -> None:
    master_key = secrets.token_bytes(_KEY_BYTES)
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
