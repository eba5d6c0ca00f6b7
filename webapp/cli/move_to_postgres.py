from argparse import ArgumentParser, Namespace

from webapp.cli.site import set_up_django
from webapp.site import SiteError, data_folder, database_url


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Stop the site first, and set DATABASE_URL to an empty database."


def run(options: Namespace) -> None:
    if not database_url():
        raise SiteError("Set DATABASE_URL to the empty database that the site should move to.")
    if not any(data_folder().glob("*.sqlite3")):
        raise SiteError(f"There is no embedded site in {data_folder()}.")
    set_up_django()
    from webapp.backups.move_to_postgres import move_to_postgres

    old_file = move_to_postgres()
    print(
        f"The site is in PostgreSQL. Once it runs there, delete {old_file}: no erasure reaches it."
    )
