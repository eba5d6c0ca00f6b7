import os
import signal
from argparse import ArgumentParser, Namespace

from webapp.cli.site import open_database
from webapp.server import exit_on_signals, tune_interpreter
from webapp.site import SiteError
from webapp.workers import QUEUES, running_workers


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--queue", choices=QUEUES, help="by default, both")


def run(options: Namespace) -> None:
    if not os.environ.get("REDIS_URL"):
        raise SiteError("Set REDIS_URL. Without it, `carpus serve` has its own worker.")
    exit_on_signals()
    open_database()
    from webapp.audit.ledger import catching_up_in_background

    queues = [options.queue] if options.queue else list(QUEUES)
    with catching_up_in_background(), running_workers(queues):
        tune_interpreter()
        print(f"The worker is taking {' and '.join(queues)} jobs.", flush=True)
        while True:
            signal.pause()
