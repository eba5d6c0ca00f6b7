from argparse import ArgumentParser, Namespace
from pathlib import Path

from ml.evaluation import evaluate
from ml.evaluation.datasets import read_data_set
from ml.evaluation.scores import write_scores
from webapp.cli.method import DEFAULT, add_method_arguments, chosen_method


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="one folder of images per hand")
    add_method_arguments(parser, several=True)
    parser.add_argument("--scores", type=Path, metavar="F.csv", help="write every comparison")
    parser.add_argument("--report", type=Path, metavar="F.html", help="write charts and figures")


def run(options: Namespace) -> None:
    for output in filter(None, (options.scores, options.report)):
        # A bad path should fail now, and not after the comparisons.
        output.parent.resolve(strict=True)
    images = read_data_set(options.folder)
    names = dict.fromkeys(",".join(options.method or [DEFAULT]).split(","))
    evaluations = []
    for method in [chosen_method(name, options.weights) for name in names]:
        evaluations.append(evaluation := evaluate(method, images))
        print(f"\n{method.name}", *evaluation.summary(), sep="\n")
        print(f"{'':27} {'Rate':>8}   95% interval")
        for name, rate in evaluation.rates.items():
            print(f"{name:27} {rate.value:8.3%}   {rate.interval}")
    if options.scores:
        with options.scores.open("w", newline="", encoding="utf-8", errors="replace") as file:
            write_scores(evaluations, file)
    if options.report:
        from ml.evaluation.report import render_report

        report = render_report(evaluations, str(options.folder))
        options.report.write_text(report, encoding="utf-8", errors="replace")
