from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from webapp import site as sites
from webapp.attempts.apps import AttemptsConfig
from webapp.backups.archive import Archive
from webapp.cli.site import passphrase, set_up_django
from webapp.notifications.apps import NotificationsConfig
from webapp.site import SiteError

# Django cannot be asked yet, since its settings need the key that the backup holds.
_PACKAGE_OF_LABEL = {
    config.label: config.name.removeprefix("webapp.")
    for config in (AttemptsConfig, NotificationsConfig)
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.epilog = "It restores into an empty CARPUS_DATA_DIR, and DATABASE_URL if that is set."


def run(options: Namespace) -> None:
    folder = sites.data_folder()
    if folder.exists() and any(path.name != "lost+found" for path in folder.iterdir()):
        raise SiteError(f"{folder} is not empty. Set CARPUS_DATA_DIR to a new folder.")
    if sites.postgres_tables():
        raise SiteError("The database in DATABASE_URL is not empty. Create a new one.")
    options.file.resolve(strict=True)
    archive = Archive(options.file, passphrase(is_new=False))
    archive.check()
    header = next(records := archive.records())
    site = _prepare(header)
    set_up_django()
    from webapp.backups.restore import restore

    print(*restore(header=header, batches=records), f"Key: {site.key_file}", sep="\n")
    site.restore_marker.unlink()


def _prepare(header: dict[str, Any]) -> sites.Site:
    """Write the key, the certificate and the data folder for a restore.

    A key that is there already stays, also if it is newer than the backup's.
    """
    named = [(_PACKAGE_OF_LABEL.get(label, label), name) for label, name in header["migrations"]]
    own = [(app, name) for app, name in named if find_spec(f"webapp.{app}")]
    if not all(find_spec(f"webapp.{app}.migrations.{name}") for app, name in own):
        raise SiteError("A later release of Carpus made this backup. Upgrade Carpus.")
    key_file = sites.key_file_of(header["site"])
    sites.write_key(key_file, header["site"], header["master_key"])
    site = sites.read_key(key_file)
    if site.id != header["site"]:
        raise SiteError(f"{key_file} is another site's key. Set CARPUS_KEY_FILE to a new file.")
    if header["certificate"]:
        sites.create_private(site.certificate, header["certificate"])
    site.next_key_file.unlink(missing_ok=True)
    sites.create_private(site.restore_marker, "")
    sites.create_data_folder(site)
    return site
