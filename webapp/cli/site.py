"""What the commands that work on a site share."""

import os

import django
from django.core.management import call_command


def open_database() -> None:
    # Every file that the site creates is for its owner alone.
    os.umask(0o077)
    django.setup()
    call_command("migrate", verbosity=0)
