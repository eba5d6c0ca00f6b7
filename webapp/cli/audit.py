from argparse import ArgumentParser, Namespace

from webapp.cli.site import open_existing


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["verify"])
    parser.epilog = "Exits 1 if a row was changed or is missing, or the tail is cut off."


def run(options: Namespace) -> int:
    open_existing(may_be_outdated=True)
    from webapp.audit.verification import verify

    print(verdict := verify())
    return int(bool(verdict.problems))
