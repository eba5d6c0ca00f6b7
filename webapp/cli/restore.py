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

    lines = restore(header=header, batches=records)
    site.restore_marker.unlink()
    print(*lines, f"It has a new key, {site.key_file}. Keep a copy of that.", sep="\n")


def _prepare(header: dict[str, Any]) -> sites.Site:
    """Make a site with a new id and key, so that it shares no file with the one backed up."""
    named = [(_PACKAGE_OF_LABEL.get(label, label), name) for label, name in header["migrations"]]
    own = [(app, name) for app, name in named if find_spec(f"webapp.{app}")]
    if not all(find_spec(f"webapp.{app}.migrations.{name}") for app, name in own):
        raise SiteError("A later release of Carpus made this backup. Upgrade Carpus.")
    site_id = sites.new_restored_id(header["site"])
    if (key_file := sites.key_file_of(site_id)).exists():
        key_file = key_file.with_name(f"{site_id}.key")
    sites.write_key(key_file, site_id)
    site = sites.read_key(key_file)
    if header["certificate"]:
        sites.create_private(site.certificate, header["certificate"])
    sites.create_private(site.restore_marker, "")
    sites.create_data_folder(site)
    return site
