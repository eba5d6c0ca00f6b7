"""The `carpus` command.

Each command is a module with `add_arguments` and `run`, imported only when it is called, so that
those which only read images start quickly and never open a site.
"""

import argparse
import gc
import os
import sys
from importlib import import_module

from ml.errors import EngineError
from webapp import __version__
from webapp.core.errors import Refusal
from webapp.site import SiteError

_COMMANDS = {
    "demo": "try Carpus, with a simulated station and throwaway data",
    "serve": "run the site and its worker",
    "worker": "run a worker beside the servers of a scaled-out site",
    "api-key": "create a key for the REST API",
    "compare": "say whether two images show the same wrist",
    "extract": "write an image's template to a file",
    "evaluate": "measure the error rates on a folder of labelled images",
    "train": "train a model, or fine-tune the shipped one",
    "calibrate": "refit the scores on this site's own enrolments",
    "audit": "verify the audit log",
    "backup": "write the site and its keys to one encrypted file",
    "restore": "make a copy of a site from a backup",
    "promote": "make a restored copy, or an old data folder, the real site",
    "rotate-key": "put the site under a new master key",
    "move-to-postgres": "move an embedded site to DATABASE_URL",
    "migrate": "bring the database up to date",
    "reset-staff": "let someone who is locked out sign in again",
}
_DJANGO_COMMANDS = {
    "check": "check the settings",
    "makemigrations": "write migrations (for developers)",
    "shell": "open a Python prompt on the site (for developers)",
}


def main() -> int:
    # At the default of 700, a quarter of a start goes on looking for garbage among the imports.
    gc.set_threshold(20_000)
    parser = argparse.ArgumentParser("carpus", description="Contactless wrist-vein recognition.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    parsers = {
        name: commands.add_parser(name, help=summary, description=summary)
        for name, summary in (_COMMANDS | _DJANGO_COMMANDS).items()
    }
    name = "".join(sys.argv[1:2])
    os.environ["DJANGO_SETTINGS_MODULE"] = "webapp.settings"
    try:
        if name in _DJANGO_COMMANDS:
            import_module("django.core.management").execute_from_command_line()
            return 0
        if name in _COMMANDS:
            command = import_module(f"{__name__}.{name.replace('-', '_')}")
            command.add_arguments(parsers[name])
        options = parser.parse_args()
        return int(command.run(options) or 0)
    except (EngineError, SiteError, Refusal, OSError) as error:
        print(f"carpus: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        # Imported late, so that the commands which only read images do not wait for Django.
        if not isinstance(error, import_module("django.db").DatabaseError):
            raise
        print(f"carpus: The database is full, damaged or out of reach: {error}", file=sys.stderr)
        return 2
