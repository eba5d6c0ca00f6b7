from argparse import ArgumentParser, Namespace

from django.conf import settings

from webapp.cli.site import open_database, require_site, set_up_django
from webapp.site import open_site


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Stop the site first. If this is cut short, run it again."


def run(options: Namespace) -> None:
    require_site()
    (set_up_django if open_site().next_key_file.exists() else open_database)()
    from webapp.backups.key_rotation import rotate_key

    rotate_key()
    print(f"{settings.SITE.key_file} holds the new key. Replace your copies of it.")
