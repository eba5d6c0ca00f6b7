from argparse import ArgumentParser, Namespace

from webapp.cli.site import open_existing


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "It may run while the site is up. It takes up to 20 minutes on two cores."


def run(options: Namespace) -> None:
    open_existing()
    from webapp.enrolments.calibration import calibrate_site

    print(*calibrate_site(), sep="\n")
