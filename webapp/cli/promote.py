from argparse import ArgumentParser, Namespace

from webapp.cli.site import open_existing


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Stop the site that was the real one first. This one may be running."


def run(options: Namespace) -> None:
    open_existing(may_be_outdated=True)
    from webapp.backups.restore import promote

    print(*promote(), sep="\n")
