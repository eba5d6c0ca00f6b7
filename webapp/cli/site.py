"""What the commands that work on a site share."""

import os
from getpass import getpass

import django

from webapp.site import SiteError, data_folder, has_site

_SHORTEST_PASSPHRASE = 8


def set_up_django() -> None:
    # Every file that the site creates is for its owner alone.
    os.umask(0o077)
    django.setup()


def open_database(may_be_outdated: bool = False) -> None:
    set_up_django()
    from webapp.startup import prepare_database, require_latest

    prepare_database()
    if not may_be_outdated:
        require_latest()


def open_existing(may_be_outdated: bool = False) -> None:
    """Open the site's database, or fail if there is no site yet."""
    require_site()
    open_database(may_be_outdated)


def require_site() -> None:
    if not has_site():
        raise SiteError(f"There is no site in {data_folder()}. Set CARPUS_DATA_DIR to its folder.")


def passphrase(is_new: bool) -> str:
    given = os.environ.get("CARPUS_BACKUP_PASSPHRASE")
    try:
        typed = given or getpass("Passphrase: ")
        if is_new and not given and typed != getpass("Passphrase again: "):
            raise SiteError("The two passphrases differ.")
    except EOFError:
        raise SiteError("Type a passphrase, or set CARPUS_BACKUP_PASSPHRASE.") from None
    if is_new and len(typed) < _SHORTEST_PASSPHRASE:
        raise SiteError(f"The passphrase needs {_SHORTEST_PASSPHRASE} characters or more.")
    return typed
