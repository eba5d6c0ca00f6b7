from argparse import ArgumentParser, Namespace

from webapp.cli.site import open_database


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "`serve` and `worker` do this by themselves."


def run(options: Namespace) -> None:
    open_database()
    print("The database is up to date.")
