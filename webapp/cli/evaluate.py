import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from ml.evaluation import Failure, evaluate_each
from ml.evaluation.datasets import DataSet, read_folder
from ml.evaluation.metrics import Evaluation
from ml.evaluation.scores import write_scores
from ml.evaluation.wording import MEANINGS
from webapp.cli.method import DEFAULT, add_method_arguments, chosen_method


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="one folder of images per hand")
    add_method_arguments(parser, several=True)
    parser.add_argument("--scores", type=Path, metavar="F.csv", help="write every comparison")
    parser.add_argument("--report", type=Path, metavar="F.html", help="write charts and figures")
    parser.epilog = "Exits 2 if a method fails, after writing the other methods' results."


def run(options: Namespace) -> int:
    for output in filter(None, (options.scores, options.report)):
        # A bad path should fail now, and not after the comparisons.
        output.parent.resolve(strict=True)
    data_set = read_folder(options.folder)
    _print_contents(data_set)
    names = ",".join(options.method or [DEFAULT]).split(",")
    loaders = {name: partial(chosen_method, name, options.weights) for name in names}
    evaluations, failures = [], []
    for result in evaluate_each(loaders, data_set.images):
        if isinstance(result, Failure):
            failures.append(result)
            print(f"carpus: {result}", file=sys.stderr)
        else:
            evaluations.append(result)
            _print_rates(result)
    if evaluations:
        print("", *(f"{name:27} {meaning}" for name, meaning in MEANINGS.items()), sep="\n")
    if evaluations and options.scores:
        with options.scores.open("w", newline="", encoding="utf-8", errors="replace") as file:
            write_scores(evaluations, file, names_methods=len(loaders) > 1)
    if evaluations and options.report:
        from ml.evaluation.report import render_report

        report = render_report(evaluations, str(options.folder), data_set, failures)
        options.report.write_text(report, encoding="utf-8", errors="replace")
    return 2 if failures else 0


def _print_contents(data_set: DataSet) -> None:
    rows = [("Person", "Hand", "Images"), *data_set.listing()]
    people, hands = (max(len(row[column]) for row in rows) for column in (0, 1))
    lines = [f"{person:{people}}  {hand:{hands}}  {images}" for person, hand, images in rows]
    _print(*data_set.overview(), *lines)


def _print_rates(evaluation: Evaluation) -> None:
    rates = [f"{name:27} {r.figure:>12}   {r.remark}" for name, r in evaluation.rates.items()]
    heading = f"{'':27} {'Rate':>12}   95% interval"
    _print("", evaluation.method.name, *evaluation.warnings, *evaluation.summary(), heading, *rates)


def _print(*lines: str) -> None:
    # A file's name need not be valid text.
    print("\n".join(lines).encode(errors="replace").decode(), flush=True)
