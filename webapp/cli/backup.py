from argparse import ArgumentParser, Namespace
from pathlib import Path

from webapp.backups.archive import is_archive
from webapp.cli.site import open_database, passphrase, require_site
from webapp.site import SiteError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.epilog = "The passphrase is asked for, or read from CARPUS_BACKUP_PASSPHRASE."


def run(options: Namespace) -> None:
    require_site()
    options.file.parent.resolve(strict=True)
    if options.file.exists() and options.file.stat().st_size and not is_archive(options.file):
        raise SiteError(f"{options.file} exists, and is no backup. Choose another name.")
    # The prompt may wait for hours, so the key is read after it.
    typed = passphrase(is_new=True)
    open_database()
    from webapp.backups.backup import back_up

    back_up(path=options.file, passphrase=typed)
    print(f"Wrote {options.file}, {options.file.stat().st_size / 1e6:,.1f} MB, with the keys.")
